package protocol

import (
	"fmt"
	"slices"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/beats"
	"github.com/thermocline/thermocline/internal/protocol/clock"
	"github.com/thermocline/thermocline/internal/protocol/lobby"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/rounds"
	"github.com/thermocline/thermocline/internal/protocol/snapshots"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/sim"
)

// tendLobby skips the lobby for a peer that has a journal and nobody to ask.
func (m *Match) tendLobby() {
	m.deadline = m.now + lobby.KnockEvery
	if resume := m.config.Resume; resume != nil && m.contact == wire.Everyone {
		m.leaveLobby(resume.Manifest, lobby.CheckGame(resume.Manifest.Game, m.config.game()))
		return
	}
	m.leaveLobby(m.lobby.Tend(m.now))
}

// leaveLobby acts on what the lobby has returned, which is mostly nothing.
func (m *Match) leaveLobby(manifest *wire.Manifest, err error) {
	m.out.Err = err
	if manifest != nil && err == nil {
		m.enter(manifest)
	}
}

// enter takes up the match of a manifest: from the journal, from its start, or else from a member's snapshot.
func (m *Match) enter(manifest *wire.Manifest) {
	var origin *Origin
	if m.phase == inLobby && m.config.founds() {
		origin = m.config.Founding.Origin
	}
	m.switchTo(manifest)
	resume := m.config.Resume
	m.config.Resume = nil
	switch {
	case resume != nil && resume.Manifest.ID() == manifest.ID():
		m.resume(resume)
	case origin != nil:
		m.start(origin)
	case manifest.World == [32]byte{} && m.seat.In(m.history.Latest()):
		m.start(&Origin{})
	default:
		m.noticef("the match is under way; fetching its world")
	}
	if m.out.Err == nil {
		m.pulse()
	}
}

// switchTo leaves the lobby, or the last match, and makes the parts for a new one.
func (m *Match) switchTo(manifest *wire.Manifest) {
	self := wire.Member{Key: m.config.Signer.Key(), Role: m.config.Role, Name: m.config.Name, FirstBeat: m.config.firstBeat()}
	if m.phase != inLobby {
		self.FirstBeat = m.beats.NextNumber()
	}
	pledged, isFirst := m.Pledges(), m.phase == inLobby
	m.restingTick = m.Tick(m.now)
	if m.phase == playing {
		m.fetcher.Stop() // The verdict on a snapshot that is being checked would not reach it.
		m.crossing = &crossing{left: m.play, beatCount: m.beatCount, carriedBefore: wire.RoundOf(manifest.Tick)}
	} else if m.crossing == nil { // It may have recovered inputs of a match that it has not resumed.
		m.out.Receipts = m.outbox.Reset(m.out.Receipts, 0)
	}
	m.delay.Forget()

	m.phase, m.lobby = fetching, nil
	m.play = play{history: roster.NewHistory(manifest), enteredAt: m.now, lags: map[wire.Key]lag{}}
	m.pledges = rounds.NewPledges(pledged, self.Key, manifest.ID())
	m.config.Pledges = nil
	m.seat = m.pledges.Seat(self.Key, self.FirstBeat)
	if isFirst {
		m.recoverReliable(pledged)
	}
	m.beats = beats.New(beats.Config{Self: self, History: m.history, Send: m.send, Forward: m.forward})
	m.beats.SetBeatCount(m.beatCount)
	m.rounds = rounds.NewLedger(rounds.Config{
		History: m.history,
		Seat:    m.seat,
		Pledges: m.pledges,
		Send:    m.send,
		World:   &m.out.World,
		Proven:  m.reportLiar,
	})
	m.checkpoints = snapshots.NewCheckpoints(m.history)
	m.offers = snapshots.NewOffers(self.Key, m.checkpoints, m.send)
	m.fetcher = snapshots.NewFetcher(m.checkpoints, m.send)
}

// start begins at the manifest's tick, with a new world unless the origin has one. Every member passes the manifest on,
// since another may have no link to the founder.
func (m *Match) start(origin *Origin) {
	manifest := m.manifest()
	for _, member := range manifest.Members {
		if member.Key != m.seat.Key {
			m.send(member.Key, manifest)
		}
	}
	m.founded = manifest.Founder == m.seat.Key && !m.seat.Resumed
	world, first := roster.Snapshot{Manifest: manifest, Tick: manifest.Tick, World: manifest.World, Data: origin.Data}, wire.RoundOf(manifest.Tick)
	m.begin(world, origin.Sequences, m.history, first)
	m.finality.countFrom(first)
	m.noticef("the match starts with %s", listOf(m.beats.Members()))
}

// resume goes on from this peer's own journal.
func (m *Match) resume(stored *roster.Snapshot) {
	audit, err := roster.AuditOwn(stored)
	if err != nil {
		m.out.Err = fmt.Errorf("the journal is damaged: %w", err)
		return
	}
	m.begin(*stored, m.config.Sequences, audit.History(), audit.Next())
	m.noticef("resuming the match at tick %d", m.Tick(m.now))
}

// begin starts a world from a snapshot, given the sequences in that world. The history holds for the rounds before
// firstOpen. If this peer is already further, only the world goes back.
func (m *Match) begin(s roster.Snapshot, sequences sim.Sequences, history *roster.History, firstOpen consensus.Round) {
	m.earliestInput = 0
	if m.phase == fetching {
		m.endCrossing()
		m.clock = clock.New(m.now)
	}
	if m.phase == fetching || firstOpen > m.rounds.First() {
		m.jump(history, firstOpen)
		for _, certificate := range s.Since {
			m.rounds.Keep(certificate)
		}
		m.adoptSequences(sequences, s.Since)
	} else {
		later, _ := m.rounds.Since(firstOpen)
		s.Since = slices.Concat(s.Since, later)
	}
	m.checkpoints.Restart(s.Tick)
	m.offers.Restart(s)
	m.fetcher.Stop()
	m.catchUp.refusals = refusals{}
	m.catchUp.hasSmallWorld = s.Data != nil && len(s.Data) < snapshots.SmallWorldBytes
	m.out.Started = &s
	m.out.World = m.worldSince(s.Since)
	if m.phase == fetching {
		m.phase, m.begunAt = playing, m.now
		m.takeUpPledges()
	}
	m.rounds.ApplyEarly(m.now)
}

// jump goes to a later round without passing those between.
func (m *Match) jump(history *roster.History, firstOpen consensus.Round) {
	m.out.Receipts = m.outbox.Abandon(m.out.Receipts, firstOpen)
	m.outbox.SkipTo(firstOpen)
	m.finality.skip(m.rounds.First(), firstOpen)
	m.finalAt = m.now
	m.history.Adopt(history)
	m.rounds.Jump(firstOpen)
	m.raiseClockLimit()
	m.clock.JumpTo(m.now, wire.StartOf(firstOpen))
	m.setMembers()
}

// worldSince tells a new world of the given final rounds, and of all that is seen beyond them.
func (m *Match) worldSince(finals []wire.Certificate) sim.Update {
	firstOpen := m.rounds.First()
	update := sim.Update{FinalBefore: wire.FirstTick(firstOpen)}
	for _, certificate := range finals {
		update.Final = append(update.Final, m.history.InputsOf(certificate)...)
	}
	for round := firstOpen; round < firstOpen+roster.ChangeDelay; round++ {
		update.Seen = append(update.Seen, m.history.Comings(round)...)
	}
	update.Seen = m.rounds.AppendSeen(update.Seen)
	update.Seen = m.outbox.AppendPending(update.Seen, m.beats.Self().Players())
	return update
}

// takeUpPledges goes on where the journal's beats leave off, and sends the last of them again.
func (m *Match) takeUpPledges() {
	if !m.seat.Resumed {
		return
	}
	m.outbox.SkipTo(m.seat.AbstainBefore)
	for _, beat := range m.pledges.All() {
		if beat.Sender != m.seat.Key || beat.Match != m.manifest().ID() {
			continue
		}
		m.beats.Restore(beat)
		m.signedClock, m.signedOpen = max(m.signedClock, beat.Clock), max(m.signedOpen, beat.Open)
		for i := range beat.Batches {
			m.outbox.SkipTo(beat.Batches[i].Round + 1)
		}
	}
	m.raiseClockLimit()
	m.beats.ResendLast()
}

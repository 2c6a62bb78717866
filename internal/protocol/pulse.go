package protocol

import (
	"slices"

	"github.com/thermocline/thermocline/internal/protocol/lobby"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// pulse does all that is due once a round. It falls on the ends of rounds, so that a batch leaves at once.
func (m *Match) pulse() {
	m.beatCount++
	m.beats.SetBeatCount(m.beatCount)
	m.deadline = m.now + wire.RoundLength
	m.tendFork()
	m.tendFetcher()
	if m.phase == fetching {
		m.tendEntry()
		m.tendUplink()
		return
	}

	beating := m.beating()
	if beating {
		m.repeatManifest()
		m.followMembers()
		m.followDistances()
		m.rounds.RunTimers(m.now, m.clock.At(m.now))
		m.outbox.SetThin(m.pace.Thin())
		m.sendBeat()
		m.beats.FeedGuests(m.now)
		m.withdrawJoin()
	} else {
		m.followFeeder()
		m.followDistances()
		m.rounds.RunTimers(m.now, m.clock.At(m.now))
		m.askForFeed()
	}
	m.finalize()

	m.repair(beating)
	m.tendUplink()
	m.out.Saved = m.offers.Tend(m.now, m.rounds.Since)
	m.startCounting()
	m.tendLeave()
	m.deadline = m.now + m.clock.UntilRoundEnds(m.now)
	m.tendPause()
}

// beating reports whether this peer sends beats: it is a member, is about to be, or waits to see its leave through.
func (m *Match) beating() bool {
	if m.phase != playing {
		return false
	}
	from := m.rounds.First()
	if m.leaving() {
		from -= wire.MaxOpenRounds
	}
	return slices.ContainsFunc(m.history.Since(from), m.seat.In)
}

// repeatManifest makes up for a lost manifest far sooner than the member's next knock would.
func (m *Match) repeatManifest() {
	if !m.founded || m.now == m.begunAt || m.now-m.begunAt > lobby.KnockEvery+wire.RoundLength/2 {
		return
	}
	const everyBeats = 2 // One with each beat would fill a thin line.
	if m.beatCount%everyBeats != 0 {
		return
	}
	for _, member := range m.beats.Members() {
		if !member.EverHeard() {
			m.send(member.Key, m.manifest())
		}
	}
}

// startCounting begins the figures of finality once the peer first runs.
func (m *Match) startCounting() {
	if !m.finality.counting && m.stateAt(m.now) == Running {
		m.clock.ForgetHeld(m.now)
		m.finality.countFrom(max(m.rounds.First(), wire.RoundAt(m.clock.At(m.now))))
	}
}

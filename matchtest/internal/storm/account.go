package storm

import (
	"fmt"
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/sim"
)

// account is what the referee knows of one match. A storm has a further one each time that a world is carried on.
type account struct {
	manifest *wire.Manifest
	rounds   map[consensus.Round]*record
	open     consensus.Round // the first that no honest peer has had final
	rosters  rosters
	changes  []wire.Certificate // of the rounds that changed the roster
	pasts    map[*member]*past
	seats    keptSeats
	// sparingSince is the round from which on the match could have done without a further member.
	sparingSince consensus.Round

	sequences map[sim.Player]uint64 // how many reliable inputs have counted
	counted   []sim.Input           // those that did in this match
}

// record is what honest members have said and seen of one round.
type record struct {
	posted  []sim.Input
	timely  map[int]consensus.Mask // who held each peer's batch before their cutoff
	ballots []ballot
	closed  bool
	final   []sim.Input
}

// past is what a member has done in one match, in all of its processes.
type past struct {
	reached     sim.Tick
	signedClock time.Duration
	nextBatch   consensus.Round
	orders      []*order // that have not counted, oldest first
	hasLeftSeat bool     // It has been in another match since its last batch, and so may have forgotten its votes here.
}

func (r *referee) accountOf(manifest *wire.Manifest) *account {
	for _, known := range r.accounts {
		if known.manifest.ID() == manifest.ID() {
			return known
		}
	}
	a := &account{
		manifest: manifest,
		rounds:   map[consensus.Round]*record{},
		open:     roundOf(manifest.Tick),
		rosters:  newRosters(manifest, r.numbers),
		pasts:    map[*member]*past{},
	}
	r.inheritOrders(a)
	r.inheritSeats(a)
	r.accounts = append(r.accounts, a)
	return a
}

func (a *account) record(round consensus.Round) *record {
	if a.rounds[round] == nil {
		a.rounds[round] = &record{timely: map[int]consensus.Mask{}}
	}
	return a.rounds[round]
}

func (a *account) past(m *member) *past {
	if a.pasts[m] == nil {
		a.pasts[m] = &past{}
	}
	return a.pasts[m]
}

// forget drops what a member's process has taken with it. All that it has signed still binds it.
func (a *account) forget(m *member) {
	a.excuseOrders(m, false)
	unsent := a.past(m).nextBatch
	for round, record := range a.rounds {
		if round >= unsent {
			record.posted = slices.DeleteFunc(record.posted, func(in sim.Input) bool { return a.rosters.peerOf(in.Player) == m.number() })
		}
		for sender := range record.timely {
			record.timely[sender] &^= m.mask()
		}
	}
}

// checkStart lets a peer pass over rounds by a true snapshot, and forget only those that a crash finds unsynced.
func (r *referee) checkStart(m *member, out *protocol.Output) error {
	m.passedFrom = m.open
	if out.Started == nil {
		return nil
	}
	entered := r.accountOf(out.Started.Manifest)
	next := roundOf(out.Started.Tick) + consensus.Round(len(out.Started.Since))
	if m.hasJournal && !r.slowDisks && entered == m.lastAccount && next+unsyncedRounds < m.lastOpen {
		return fmt.Errorf("it resumed before round %d, and had come to round %d before its crash", next, m.lastOpen)
	}
	if entered != m.account {
		if m.account != nil {
			m.account.forget(m)
			m.account.past(m).hasLeftSeat = true
		}
		m.account, m.tick, m.open, m.hasSuccessor = entered, 0, 0, false
	}
	if next < m.open {
		return fmt.Errorf("it started anew before round %d, and had come to round %d", next, m.open)
	}
	m.open, m.hasWorld = next, true
	return entered.checkSnapshot(out.Started)
}

// checkSnapshot holds a snapshot's tick and membership against the account. The cluster's judge sees to its world.
func (a *account) checkSnapshot(s *roster.Snapshot) error {
	round := roundOf(s.Tick)
	if round > a.open {
		return fmt.Errorf("it took a world at round %d, and no honest peer has finalized round %d", round, a.open)
	}
	want := slices.DeleteFunc(slices.Clone(a.changes), func(change wire.Certificate) bool { return change.Round >= round })
	sameRound := func(a, b wire.Certificate) bool { return a.Round == b.Round }
	if !slices.EqualFunc(s.Changes, want, sameRound) {
		return fmt.Errorf("it took a world at round %d with other changes of membership than the %d that are final", round, len(want))
	}
	return nil
}

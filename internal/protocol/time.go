package protocol

import (
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/clock"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// alignTimeout is how long a new member waits to compare its clock with a quorum before it takes inputs anyway.
// That takes an echo, and so a round trip of the furthest member that an input delay can serve.
const alignTimeout = 2*wire.MaxLead + wire.Cutoff

// raiseClockLimit follows finality. It also takes the clock past what is known to be over, so that rounds which this
// peer catches up on are never played again in real time.
func (m *Match) raiseClockLimit() {
	m.clock.RaiseLimit(m.now, m.clockLimit())
	// Input delays let a round be final before its time, but never by as much as the open rounds span.
	longOver := wire.StartOf(m.rounds.First() - wire.MaxOpenRounds)
	m.clock.JumpTo(m.now, max(m.signedClock, longOver))
}

// followMembers steers the clock of a peer that beats.
func (m *Match) followMembers() {
	voters := m.voters()
	clocks := make([]time.Duration, 0, consensus.MaxMembers)
	for _, member := range voters {
		if member == m.beats.Self() {
			clocks = append(clocks, m.clock.At(m.now))
		} else if estimate, known := member.ClockAt(m.now); known {
			clocks = append(clocks, estimate)
		}
	}
	switch {
	case len(clocks) < consensus.Quorum(len(voters)):
		m.clock.Steer(m.now, m.leastMatchTime())
	case m.founded && m.now-m.begunAt < alignTimeout: // The others began only when the manifest reached them.
		m.clock.Yield(m.now, clocks)
	default:
		m.clock.Follow(m.now, clocks)
	}
}

// followFeeder steers the clock of a peer that hears only one member directly.
func (m *Match) followFeeder() {
	if feeder := m.beats.Feeder(); feeder != nil {
		if estimate, known := feeder.ClockAt(m.now); known {
			m.clock.Follow(m.now, []time.Duration{estimate})
			return
		}
	}
	m.clock.Steer(m.now, m.leastMatchTime())
}

// leastMatchTime returns a time that this clock or an honest member's has reached, going by beats that came by any path.
// It keeps up a member with few direct links, and tells the true age of rounds to one that has been cut off.
func (m *Match) leastMatchTime() time.Duration {
	clocks := make([]time.Duration, 0, consensus.MaxMembers)
	for _, member := range m.history.At(m.rounds.First()).Members {
		clocks = append(clocks, m.beats.Member(member.Key).Clock)
	}
	return max(m.clock.At(m.now), clock.Reached(clocks))
}

// aligning reports whether the clock may still be behind by the time that the manifest, or a restart, took. Inputs
// stamped by it could miss the cutoff, so none is taken yet.
func (m *Match) aligning() bool {
	unconfirmed := m.seat.Resumed && m.finalAt == m.begunAt // The match may have gone on without this peer.
	return !m.founded && !m.clock.Compared() && (m.now-m.begunAt < alignTimeout || unconfirmed)
}

// catchingUp reports whether the match is far ahead of this peer, and it is on its way there.
func (m *Match) catchingUp(now time.Duration) bool {
	behind := m.leastMatchTime()-m.clock.At(now) > wire.Horizon || m.rounds.First() < m.signedOpen
	return behind && now-m.finalAt <= stalledAfter || m.leftBehind()
}

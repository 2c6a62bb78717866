package match

import (
	"time"

	"github.com/thermocline/thermocline/internal/wire"
	"github.com/thermocline/thermocline/sim"
)

// State says what a peer is doing.
type State uint8

// The states.
const (
	Waiting State = iota // for the founder to gather its players
	Joining              // with no answer yet
	Running
	Paused // for lack of a quorum
)

func (s State) String() string { return [...]string{"waiting", "joining", "running", "paused"}[s] }

// Status describes a peer at one moment. It shares nothing that a Step changes.
type Status struct {
	State   State
	Match   *[32]byte // nil before the start
	Params  []byte    // nil until known
	Player  sim.Player
	Role    wire.Role
	Tick    sim.Tick
	Members []Member // before the start, those who are in so far

	RoundsDue, RoundsByHorizon uint64
	InputsFinal, InputsDropped uint64
	Finality                   Finality
	Paused                     time.Duration
	Desyncs                    uint64
	Discarded                  uint64 // packets that were well signed, but not by a member or not for this match
}

// Member is one entry of the roster, as this peer sees it.
type Member struct {
	wire.Member
	RTT    time.Duration // 0 for this peer, and where there is no direct link
	Silent time.Duration // since a new beat of its last came, by any path
	Liar   bool          // this peer holds proof of it
}

// Status describes the peer as it is now.
func (m *Match) Status(now time.Duration) Status {
	now = max(now, m.now)
	status := Status{State: Joining, Role: m.config.Role, Discarded: m.discarded}
	if l := m.lobby; l != nil {
		if l.answered() {
			status.State, status.Params = Waiting, l.known.Params
		}
		for _, member := range l.known.Members {
			status.Members = append(status.Members, Member{Member: member})
		}
		return status
	}
	if status.State = Running; m.clock.pausedAt(now) {
		status.State = Paused
	} else if m.aligning() {
		status.State = Joining
	}
	id := [32]byte(m.manifest.ID())
	status.Match, status.Params = &id, m.manifest.Params
	status.Player, status.Tick = m.self.Player, m.Tick(now)
	for _, p := range m.peers {
		status.Members = append(status.Members, Member{Member: p.Member, RTT: p.link.roundTrip(now), Silent: now - p.heardAt, Liar: p.proof != nil})
	}
	status.RoundsDue, status.RoundsByHorizon = m.finality.due(m.clock.at(now))
	status.InputsFinal, status.InputsDropped = m.outbox.kept, m.outbox.dropped
	status.Finality, status.Paused, status.Desyncs = m.finality.summary(), m.clock.heldAt(now), m.checkpoints.desyncs
	return status
}

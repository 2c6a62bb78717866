package storm

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol"
	"github.com/thermocline/thermocline/internal/protocol/inputs"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/matchtest/internal/cluster"
	"github.com/thermocline/thermocline/matchtest/internal/virtual"
	"github.com/thermocline/thermocline/sim"
)

// quiet is a plan in which nothing goes wrong.
func quiet(count int) plan {
	return plan{seed: 1, roles: players(count), founders: count, calm: virtual.Link{Delay: 30 * ms, Jitter: 5 * ms}, stormy: time.Second}
}

func setUp(t *testing.T, p plan) *storm {
	t.Helper()
	s, err := newStorm(small, p)
	must(t, err)
	return s
}

func expectFailure(t *testing.T, s *storm, want string) {
	t.Helper()
	if err := s.play(); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want %q", err, want)
	}
}

// misreport changes what the referee is shown of a peer's steps.
type misreport func(*cluster.Peer, *protocol.Output)

func inBeats(change func(*wire.Beat)) misreport {
	return func(p *cluster.Peer, out *protocol.Output) {
		for i, message := range out.Messages {
			packet, _ := wire.Open(wire.KeyedHashVerifier{}, message.Data)
			if beat, ok := packet.(*wire.Beat); ok {
				change(beat)
				out.Messages[i].Data = beat.Sign(p.Signer()).Bytes()
			}
		}
	}
}

func voting(first, second consensus.Vote) misreport {
	second.Value.Mask = 1
	return inBeats(func(b *wire.Beat) { b.Votes = []wire.Vote{{Round: 999, Vote: first}, {Round: 999, Vote: second}} })
}

func inOutcomes(change func(inputs.Receipt) []inputs.Receipt) misreport {
	return func(_ *cluster.Peer, out *protocol.Output) {
		if len(out.Receipts) > 0 && out.Receipts[0].Outcome != inputs.Pending {
			out.Receipts = append(change(out.Receipts[0]), out.Receipts[1:]...)
		}
	}
}

func TestTheRefereeCatchesEachPlantedFault(t *testing.T) {
	var manifest *wire.Manifest
	for want, change := range map[string]misreport{
		"it gave up": func(_ *cluster.Peer, out *protocol.Output) { out.Err = errors.New("planted") },
		"was next":   func(_ *cluster.Peer, out *protocol.Output) { out.Finals = slices.Repeat(out.Finals, 2) },
		"timely batch": func(_ *cluster.Peer, out *protocol.Output) {
			out.World.Final = slices.DeleteFunc(slices.Clone(out.World.Final), func(in sim.Input) bool { return in.Kind == sim.Act })
		},
		"joins and leaves": func(_ *cluster.Peer, out *protocol.Output) {
			out.World.Final = slices.DeleteFunc(slices.Clone(out.World.Final), func(in sim.Input) bool { return in.Kind == sim.Join })
		},
		"started anew": func(_ *cluster.Peer, out *protocol.Output) {
			if len(out.Finals) > 0 {
				out.Started = &roster.Snapshot{Manifest: manifest}
			}
		},
		"was final": func(_ *cluster.Peer, out *protocol.Output) { out.World.Withdrawn = []sim.Input{{}} },
		"never posted": func(p *cluster.Peer, out *protocol.Output) {
			out.World.Seen = append(slices.Clone(out.World.Seen), sim.Input{Tick: 9999, Player: sim.Player(p.Number()%4 + 1)})
		},
		"after beat":       inBeats(func(b *wire.Beat) { b.Number = 1 }),
		"after one for":    inBeats(func(b *wire.Beat) { b.Batches = []wire.Batch{{}} }),
		"two votes":        voting(consensus.Vote{}, consensus.Vote{}),
		"broke its lock":   voting(consensus.Vote{Kind: consensus.Precommit}, consensus.Vote{View: 1}),
		"after prevoting":  voting(consensus.Vote{View: 1}, consensus.Vote{Kind: consensus.Precommit}),
		"may have decided": voting(consensus.Vote{Value: consensus.Value{Mask: 0b1111}}, consensus.Vote{View: 1}),
		"has no answer":    inOutcomes(func(inputs.Receipt) []inputs.Receipt { return nil }),
		"not pending":      inOutcomes(func(r inputs.Receipt) []inputs.Receipt { return []inputs.Receipt{r, r} }),
		"says unknown": inOutcomes(func(r inputs.Receipt) []inputs.Receipt {
			r.Outcome = inputs.Unknown
			return []inputs.Receipt{r}
		}),
		"no honest peer has finalized": func(_ *cluster.Peer, out *protocol.Output) {
			out.Started = &roster.Snapshot{Manifest: manifest, Tick: 9000}
		},
		"other changes of membership": func(_ *cluster.Peer, out *protocol.Output) {
			out.Started = &roster.Snapshot{Manifest: manifest, Changes: []wire.Certificate{{}}}
		},
		"untrue": inOutcomes(func(r inputs.Receipt) []inputs.Receipt {
			r.Outcome = inputs.Dropped
			return []inputs.Receipt{r}
		}),
	} {
		t.Run(want, func(t *testing.T) {
			s := setUp(t, quiet(4))
			for _, m := range s.referee.honest {
				observe := m.peer.ObserveStored
				m.peer.ObserveStored = func(out *protocol.Output, tick sim.Tick) {
					if out.Started != nil {
						manifest = out.Started.Manifest
					}
					shown := *out
					shown.Messages = slices.Clone(out.Messages)
					change(m.peer, &shown)
					observe(&shown, tick)
				}
			}
			expectFailure(t, s, want)
		})
	}
}

func TestTheRefereeCatchesEachPlantedEvent(t *testing.T) {
	for want, apply := range map[string]func(*storm){
		"ran backwards": func(s *storm) { s.referee.member(1).tick += 1000 },
		"different inputs": func(s *storm) {
			*s.referee.accounts[0].record(40) = record{closed: true, final: []sim.Input{{}}, timely: map[int]consensus.Mask{}}
		},
		"stuck":           func(s *storm) { s.cluster.Peer(1).Freeze(time.Hour); s.referee.member(1).absent = true },
		"which is honest": func(s *storm) { telling(twoFaced{})(newLiar(s, plannedLiar{peer: 1})) },
		"at worst slow":   func(s *storm) { s.cluster.Network.Partition([]virtual.Host{1}) },
		"the batches call for": func(s *storm) {
			s.referee.accounts[0].rosters.list = append(s.referee.accounts[0].rosters.list, peerRoster{100, []int{1, 2, 3}})
		},
		"has not left":     func(s *storm) { s.referee.member(1).leaving = true },
		"reports a desync": func(s *storm) { s.cluster.Peer(1).Corrupt() },
		"plays again":      func(s *storm) { s.referee.accounts[0].past(s.referee.member(1)).signedClock = time.Minute },
		"that a liar made up": func(s *storm) {
			s.referee.forged = append(s.referee.forged, s.cluster.Peer(1).Match())
			s.crash(3)
			s.crash(4)
		},
		"no match has a quorum": func(s *storm) {
			for _, p := range s.peers {
				p.Crash()
			}
		},
		"ran away": func(s *storm) {
			for _, p := range s.peers {
				p.Skew(virtual.MaxSkewPPM)
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			p := quiet(4)
			p.stormy, p.faults = 6*time.Second, []fault{{apply: apply}}
			expectFailure(t, setUp(t, p), want)
		})
	}
}

// twoFaced signs another beat for each member, with no false input for the referee to catch first.
type twoFaced struct{}

func (twoFaced) tell(l *liar, to *cluster.Peer, truth *wire.Beat) {
	beat := draft(truth)
	beat.Clock += time.Duration(to.Number()) * ms
	l.send(to, l.sign(beat))
	l.send(to, truth)
}

func TestTheRefereeCatchesAJournalThatLosesSyncedRounds(t *testing.T) {
	p := script(1, players(1)...)
	p.do(time.Second, func(s *storm) {
		s.crash(1)
		s.referee.member(1).open += 2 * unsyncedRounds
		s.restart(1)
	})
	expectFailure(t, setUp(t, p.plan), "before its crash")
}

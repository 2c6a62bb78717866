package matchtest_test

import (
	"flag"
	"testing"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/matchtest"
)

const (
	ms  = time.Millisecond
	sec = time.Second
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed that each scenario is played with")
	seedCount = flag.Uint64("seeds", 1, "how many seeds each scenario is played with")
)

var ordinary = matchtest.Network{Delay: 40 * ms, Jitter: 10 * ms}

// play runs a scenario with each seed, requires that the peers agree, and hands their summaries to check.
func play(t *testing.T, scenario matchtest.Scenario, check func(peers group)) {
	t.Helper()
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		summary, err := matchtest.Run(arena.Game, scenario, seed)
		if err != nil || !summary.Agree || summary.CheckpointsCompared == 0 {
			t.Errorf("agree is %v on %d checkpoints, and the error %v", summary.Agree, summary.CheckpointsCompared, err)
		} else {
			check(group{t, summary.Peers})
		}
		if t.Failed() {
			for _, peer := range summary.Peers {
				t.Logf("%+v", peer)
			}
			t.Fatalf("go test ./matchtest -run '^%s$' -seed %d", t.Name(), seed)
		}
	}
}

// group is some of the peers of a summary.
type group struct {
	t     *testing.T
	peers []api.PeerSummary
}

func (g group) only(numbers ...int) group {
	chosen := group{t: g.t}
	for _, number := range numbers {
		chosen.peers = append(chosen.peers, g.peers[number-1])
	}
	return chosen
}

// each requires that a claim holds of every peer.
func (g group) each(claim string, holds func(api.PeerSummary) bool) group {
	g.t.Helper()
	for _, peer := range g.peers {
		if !holds(peer) {
			g.t.Errorf("it is not so that peer %d %s", peer.Peer, claim)
		}
	}
	return g
}

// keepUp requires that the peers run, with their Bottom at the horizon.
func (g group) keepUp() group {
	g.t.Helper()
	return g.each("runs with its Bottom at the horizon", func(p api.PeerSummary) bool {
		return p.State == api.Running && p.Tick-p.FinalTick <= 520 && p.Desyncs == 0
	})
}

func (g group) neverPause() group {
	g.t.Helper()
	return g.each("never pauses", func(p api.PeerSummary) bool { return p.PausedMS == 0 })
}

func (g group) onTime(share float64) group {
	g.t.Helper()
	return g.each("has enough rounds final by the horizon", func(p api.PeerSummary) bool {
		return p.Rounds.Due > 0 && float64(p.Rounds.ByHorizon) >= share*float64(p.Rounds.Due)
	})
}

func (g group) dropAtMost(share float64) group {
	g.t.Helper()
	return g.each("has few enough inputs dropped", func(p api.PeerSummary) bool {
		return p.Inputs.Final > 0 && float64(p.Inputs.Dropped) <= share*float64(p.Inputs.Final+p.Inputs.Dropped)
	})
}

// noticeNothing requires all that a healthy match gives.
func (g group) noticeNothing() group {
	g.t.Helper()
	return g.keepUp().neverPause().onTime(0.99).dropAtMost(0)
}

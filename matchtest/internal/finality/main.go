package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/matchtest"
)

const (
	seeds           = 3
	matchLength     = time.Minute
	fixedInputDelay = 100 * ms
)

const heading = "| Players | Round trip | Fault | p50 | p99 | By the horizon | Paused | Dropped | Laggard's dropped " +
	"| Lockstep stalls, 100 ms input delay | Lockstep stalls, fitted delay |\n|--:|--:|---|--:|--:|--:|--:|--:|--:|--:|--:|"

func main() {
	lines := make([]string, len(rows))
	var work errgroup.Group
	work.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range rows {
		work.Go(func() (err error) {
			if lines[i], err = measure(c); err != nil {
				return fmt.Errorf("%+v: %w", c, err)
			}
			return nil
		})
	}
	if err := work.Wait(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Fprintf(os.Stdout, "%s\n%s\n", heading, strings.Join(lines, "\n"))
}

// measure returns one row of the table.
func measure(c conditions) (string, error) {
	var ordinary, laggard figures
	var fixedStall, fittedStall float64
	for seed := uint64(1); seed <= seeds; seed++ {
		summary, err := matchtest.Run(arena.Game, c.scenario(matchLength), seed)
		if err != nil {
			return "", err
		}
		for _, peer := range summary.Peers {
			if c.laggardDelay > 0 && peer.Peer == c.players {
				laggard.add(peer)
			} else {
				ordinary.add(peer)
			}
		}
		fixedStall += lockstepStall(c, fixedInputDelay, matchLength, seed) / seeds
		fittedStall += lockstepStall(c, c.fittedDelay(), matchLength, seed) / seeds
	}
	slices.Sort(ordinary.medians)
	return fmt.Sprintf("| %d | %d | %s | %d | %d | %s | %s | %s | %s | %.1f%% | %.1f%% at %d ms |",
		c.players, c.roundTrip.Milliseconds(), c.fault(), ordinary.medians[len(ordinary.medians)/2], ordinary.worstP99,
		&ordinary.byHorizon, &ordinary.paused, &ordinary.dropped, &laggard.dropped,
		100*fixedStall, 100*fittedStall, c.fittedDelay().Milliseconds()), nil
}

// figures pools the summaries of several peers.
type figures struct {
	medians                    []int64
	worstP99                   int64
	byHorizon, paused, dropped share
}

func (f *figures) add(p api.PeerSummary) {
	f.medians = append(f.medians, p.FinalityMS.P50)
	f.worstP99 = max(f.worstP99, p.FinalityMS.P99)
	f.byHorizon.add(float64(p.Rounds.ByHorizon), float64(p.Rounds.Due))
	f.paused.add(float64(p.PausedMS), float64(matchLength.Milliseconds()))
	f.dropped.add(float64(p.Inputs.Dropped), float64(p.Inputs.Final+p.Inputs.Dropped))
}

type share struct{ part, whole float64 }

func (s *share) add(part, whole float64) { s.part, s.whole = s.part+part, s.whole+whole }

// String keeps 0% and 100% for shares that are exactly so.
func (s *share) String() string {
	switch {
	case s.whole == 0:
		return "–"
	case s.part == 0 || s.part == s.whole:
		return fmt.Sprintf("%.0f%%", 100*s.part/s.whole)
	default:
		return fmt.Sprintf("%.2f%%", min(max(100*s.part/s.whole, 0.01), 99.99))
	}
}

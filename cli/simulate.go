package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/internal/replay"
	"github.com/thermocline/thermocline/matchtest"
)

type simulateFlags struct {
	seed, seeds uint64
	record      string
}

func (a *app) simulateCommand() *cobra.Command {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate FILE",
		Short: "Play a scenario of faults with whole peers in virtual time",
		Long: "Play a scenario: a TOML file that says who plays, over what links, and what goes wrong when. The peers are the real\n" +
			"ones, in virtual time, and one seed prints the same bytes every time. The smallest scenario is\n\n" +
			"  peers = 4\n  duration = \"10s\"\n\nIt exits 1 unless all peers agree in every seed.",
		Example: examples("simulate scenarios/bad-wifi.toml", "simulate scenarios/two-faced.toml --seeds 100", "simulate mine.toml --seed 7 --json"),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("name the scenario's file\n%s", seeHelp(cmd))
			}
			return rejectArguments(cmd, args[1:])
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.simulate(cmd.Context(), args[0], f) },
	}
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "the first `number` that decides the network, the world and the bots")
	cmd.Flags().Uint64Var(&f.seeds, "seeds", 1, "play this `count` of seeds, on all cores")
	cmd.Flags().StringVar(&f.record, "record", "", "write a replay of the one seed to this new `file`")
	return cmd
}

func (a *app) simulate(ctx context.Context, path string, f simulateFlags) error {
	if f.seeds == 0 {
		return a.badSetting("seeds", "0 leaves nothing to play")
	}
	if f.seeds-1 > math.MaxUint64-f.seed {
		return a.badSetting("seeds", "%d seeds from %d pass the highest seed", f.seeds, f.seed)
	}
	if f.record != "" && f.seeds > 1 {
		return a.badSetting("record", "a replay holds one match, and --seeds asks for %d", f.seeds)
	}
	scenario, err := matchtest.ReadScenario(a.game, path)
	if err != nil {
		return usageError{err}
	}
	play := func(seed uint64) (api.Summary, error) { return matchtest.Run(a.game, scenario, seed) }
	if f.record != "" {
		file, err := replay.Create(f.record)
		if err != nil {
			return a.badSetting("record", "%v", err)
		}
		play = func(seed uint64) (api.Summary, error) {
			summary, err := matchtest.Record(a.game, scenario, seed, file)
			return summary, errors.Join(err, file.Close())
		}
	}
	report := seedReport{app: a, path: path, seeds: f.seeds, rows: f.seeds > 1 && !a.json}
	for result := range playSeeds(ctx, f, play) {
		if errors.Is(result.err, matchtest.ErrInvalidScenario) {
			return usageError{result.err}
		}
		if err := report.add(result); err != nil {
			return err
		}
	}
	return report.close()
}

type seedResult struct {
	summary api.Summary
	err     error
}

// playSeeds plays on all cores, and yields the results in the order of their seeds until ctx ends. It does not wait
// for the seeds that are under way then: they hold nothing but memory.
func playSeeds(ctx context.Context, f simulateFlags, play func(seed uint64) (api.Summary, error)) iter.Seq[seedResult] {
	return func(yield func(seedResult) bool) {
		var underWay []chan seedResult
		for started := uint64(0); started < f.seeds || len(underWay) > 0; underWay = underWay[1:] {
			for ; started < f.seeds && len(underWay) < runtime.GOMAXPROCS(0); started++ {
				done := make(chan seedResult, 1)
				underWay = append(underWay, done)
				go func(seed uint64) {
					summary, err := play(seed)
					done <- seedResult{summary, err}
				}(f.seed + started)
			}
			select {
			case <-ctx.Done():
				return
			case result := <-underWay[0]:
				if !yield(result) {
					return
				}
			}
		}
	}
}

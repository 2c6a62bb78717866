package storm

import (
	"flag"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/thermocline/thermocline/sim"
)

var (
	firstSeed  = flag.Uint64("storm.seed", 1, "the first seed")
	seedCount  = flag.Int("storm.seeds", 200/raceCost, "how many seeds to play")
	onlyKind   = flag.Int("storm.kind", -1, "skip all seeds but the short (0), those with churn (1) or the long (2)")
	withLog    = flag.Bool("storm.log", false, "print the faults and the peers' notices as they come")
	stopAtOnce = flag.Bool("storm.stop", false, "stop at the first seed that fails")
)

// tally is a game that costs next to nothing, and whose state depends on every input and on their order.
// A third of its inputs are reliable.
var tally = func() *sim.Game {
	type input struct{ Add int32 }
	type player struct{ Sum int64 }
	game := sim.NewGame("tally", "1")
	inputs := sim.NewInputs(game, sim.InputRules[input]{
		Random:   func(r *rand.Rand) input { return input{r.Int32()} },
		Reliable: func(in input) bool { return in.Add%3 == 0 },
	})
	players := sim.NewKind[player](game, "player", 1)
	players.ForPlayers()
	players.OnWake(func(w sim.Wake, self *player) sim.Next {
		for in := range inputs.In(w) {
			self.Sum = self.Sum*31 + int64(in.Add)
		}
		return sim.Sleep()
	})
	return game
}()

// muster is like tally, and also keeps seats for three seconds and has reliable inputs with lists. One in twenty is long.
var muster = func() *sim.Game {
	type input struct{ Add int32 }
	type roll struct{ Numbers sim.List[int64] }
	type player struct{ Sum int64 }
	game := sim.NewGame("muster", "1")
	game.KeepSeats(3000)
	inputs := sim.NewInputs(game, sim.InputRules[input]{Random: func(r *rand.Rand) input { return input{r.Int32()} }})
	rolls := sim.NewInputType(game, "roll", sim.InputRules[roll]{
		Reliable: func(roll) bool { return true },
		Random: func(r *rand.Rand) roll {
			count := 1 + r.IntN(3)
			if r.IntN(20) == 0 {
				count = 32 + r.IntN(224)
			}
			return roll{slices.Repeat([]int64{r.Int64()}, count)}
		},
	})
	players := sim.NewKind[player](game, "player", 1)
	players.ForPlayers()
	players.OnWake(func(w sim.Wake, self *player) sim.Next {
		for in := range inputs.In(w) {
			self.Sum = self.Sum*31 + int64(in.Add)
		}
		for in := range rolls.In(w) {
			self.Sum = self.Sum*31 + int64(len(in.Numbers))
		}
		if w.Away() || w.Back() || w.Left() {
			self.Sum = self.Sum*31 + int64(w.Tick())
		}
		return sim.Sleep()
	})
	return game
}()

var (
	small    = Config{Game: tally, MinMembers: 2, MaxMembers: 7}
	churning = Config{Game: tally, Kind: Churn, MinMembers: 1, MaxMembers: 7, Corrupt: true}
	long     = Config{Game: tally, Kind: Long, MaxMembers: 5}
)

// mixed returns what the soak plays for a seed. The cost of a match grows with the square of its size, so most are
// small, and one in a hundred has 8 to 16 members.
func mixed(seed uint64) Config {
	config := [...]Config{Short: small, Churn: churning, Long: long}[KindOf(seed)]
	d := newDice(seed, 1<<60)
	switch percentile := d.IntN(100); {
	case percentile == 0:
		config.MinMembers, config.MaxMembers = 8, 16
	case percentile == 1:
		config.MaxMembers, config.Ed25519 = 4, true
	case config.Kind != Long && !d.oneIn(3):
		config.MaxMembers = 4
	}
	config.Lines, config.Delays = d.oneIn(3), d.oneIn(3)
	config.LocalPlayers = d.oneIn(4)
	if d.oneIn(2) {
		config.Game = muster
	}
	if *withLog {
		config.Log = os.Stdout
	}
	return config
}

func TestNoSeedBreaksAnInvariantOrLeavesAPeerStuck(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // A storm's heap is small, and all garbage at its end.
	played, failed := 0, 0
	for seed := *firstSeed; seed < *firstSeed+uint64(*seedCount); seed++ {
		if *onlyKind >= 0 && KindOf(seed) != Kind(*onlyKind) {
			continue
		}
		played++
		_, err := Run(mixed(seed), seed)
		if err == nil {
			continue
		}
		failed++
		t.Errorf("%v\nTo reproduce it: go test ./matchtest/internal/storm -run NoSeed -storm.seed %d -storm.seeds 1 -storm.log", err, seed)
		if *stopAtOnce {
			break
		}
	}
	t.Logf("%d of %d seeds passed, from seed %d", played-failed, played, *firstSeed)
}

func TestOneSeedGivesOneResult(t *testing.T) {
	for seed := range uint64(4) {
		first, err := Run(churning, seed)
		must(t, err)
		if second, err := Run(churning, seed); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("seed %d gave\n%+v\nand then\n%+v", seed, first, second)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// playSeed plays a storm that once failed.
func playSeed(t *testing.T, seed uint64) {
	t.Helper()
	_, err := Run(mixed(seed), seed)
	must(t, err)
}

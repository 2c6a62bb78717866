package matchtest_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/matchtest"
	"github.com/thermocline/thermocline/sim"
)

// A counter outside the entities counts every run of a wake, and so every rollback.
func ExampleSyncTest() {
	type Door struct{ Ticket int32 }
	var tickets int32
	game := sim.NewGame("doors", "1")
	doors := sim.NewKind[Door](game, "door", 0)
	game.OnSetup(func(w sim.Wake) { doors.SpawnSingleton(w, Door{}) })
	doors.OnWake(func(w sim.Wake, self *Door) sim.Next {
		if w.Spawned() {
			return sim.SleepUntil(100)
		}
		tickets++
		self.Ticket = tickets
		return sim.Sleep()
	})
	err := matchtest.SyncTest(game, matchtest.Sync{}, 1)
	if desync, ok := errors.AsType[*matchtest.SyncError](err); ok {
		fmt.Println("doors: tick", desync.Tick, desync.Difference.Kind, desync.Difference.Field)
	}
	fmt.Println("arena:", matchtest.SyncTest(arena.Game, matchtest.Sync{}, 1))
	// Output:
	// doors: tick 100 door Ticket
	// arena: <nil>
}

func TestTheArenaIsDeterministicWithItsBots(t *testing.T) {
	if err := matchtest.SyncTest(arena.Game, matchtest.Sync{Bots: []string{"hunter", "hunter", "wander"}}, 2); err != nil {
		t.Error(err)
	}
}

const plantedTick = 300

// newDice returns a game whose one die takes its roll from a function, once, in plantedTick.
func newDice(roll func(sim.Wake) uint64) *sim.Game {
	type die struct{ Last struct{ Roll uint64 } }
	game := sim.NewGame("dice", "1")
	dice := sim.NewKind[die](game, "die", 0)
	game.OnSetup(func(w sim.Wake) { dice.SpawnSingleton(w, die{}) })
	dice.OnWake(func(w sim.Wake, self *die) sim.Next {
		if w.Spawned() {
			return sim.SleepUntil(plantedTick)
		}
		self.Last.Roll = roll(w)
		return sim.Sleep()
	})
	return game
}

var packageVariable uint64

// Each of these gives two equal results in a row with a chance far below one in a billion.
var impurities = map[string]func() uint64{
	"map order": func() (roll uint64) {
		for range 64 {
			for key := range map[uint64]bool{1: true, 2: true, 3: true, 4: true, 5: true} {
				roll = 31*roll + key
			}
		}
		return roll
	},
	"clock": func() uint64 {
		for start := time.Now().UnixNano(); ; { // some clocks move only once a millisecond
			if now := time.Now().UnixNano(); now != start {
				return uint64(now)
			}
		}
	},
	"global randomness": rand.Uint64,
	"package variable":  func() uint64 { packageVariable++; return packageVariable },
	"goroutine": func() (roll uint64) {
		for range 64 {
			var workers sync.WaitGroup
			a, b := make(chan uint64, 1), make(chan uint64, 1)
			workers.Go(func() { a <- 0 })
			workers.Go(func() { b <- 1 })
			workers.Wait()
			select {
			case bit := <-a:
				roll = roll<<1 | bit
			case bit := <-b:
				roll = roll<<1 | bit
			}
		}
		return roll
	},
}

func expectSyncError(t *testing.T, err error, tick sim.Tick, field string) {
	t.Helper()
	var found *matchtest.SyncError
	if !errors.As(err, &found) || found.Tick != tick || found.Difference.Field != field || found.Difference.A == found.Difference.B {
		t.Errorf("got %v, want a difference in %s in tick %d", err, field, tick)
	}
}

func TestEachKindOfNonDeterminismIsNamedByTickEntityAndField(t *testing.T) {
	for name, impure := range impurities {
		t.Run(name, func(t *testing.T) {
			game := newDice(func(sim.Wake) uint64 { return impure() })
			const want = "die 0000000100000000: Last.Roll is "
			err := matchtest.SyncTest(game, matchtest.Sync{}, 1)
			expectSyncError(t, err, plantedTick, "Last.Roll")
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("SyncTest gave %v", err)
			}
			if found := playAlone(t, game); len(found) != 1 || found[0].Tick != plantedTick || !strings.Contains(found[0].String(), want) {
				t.Errorf("Bottom's own check gave %v", found)
			}
		})
	}
}

// playAlone plays a second on one engine, in ordinary frames.
func playAlone(t *testing.T, game *sim.Game) []sim.Divergence {
	params, _ := game.EncodeParams(nil, 1)
	e, err := sim.NewEngine(game, params)
	for now := sim.Tick(0); now < 1000 && err == nil; now += 16 {
		e.Apply(sim.Update{FinalBefore: now})
		if err = e.Advance(now); err == nil {
			_, err = e.Correct(1000)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return e.TakeDivergences()
}

func TestTheEnginesOwnRandomnessPasses(t *testing.T) {
	game := newDice(func(w sim.Wake) uint64 { return w.Uint64() })
	if err := matchtest.SyncTest(game, matchtest.Sync{Duration: time.Second}, 1); err != nil || len(playAlone(t, game)) > 0 {
		t.Errorf("a sound game was blamed: %v", err)
	}
}

func TestAWakeThatDiffersOnlyInThePresentIsNamed(t *testing.T) {
	cached := uint64(0)
	game := newDice(func(sim.Wake) (roll uint64) {
		roll, cached = cached, 1
		return roll
	})
	expectSyncError(t, matchtest.SyncTest(game, matchtest.Sync{}, 1), plantedTick, "Last.Roll")
}

func TestStateThatOnlyARollbackSpoilsIsNamed(t *testing.T) {
	type input struct{ Add uint8 }
	type player struct{ Sum uint32 }
	game := sim.NewGame("memo", "1")
	inputs := sim.NewInputs(game, sim.InputRules[input]{Random: func(r *rand.Rand) input { return input{uint8(1 + r.IntN(9))} }})
	players := sim.NewKind[player](game, "player", 0)
	players.ForPlayers()
	memo := map[[2]uint64]uint32{} // right as long as each tick only ever runs one way
	players.OnWake(func(w sim.Wake, self *player) sim.Next {
		key := [2]uint64{uint64(w.ID()), uint64(w.Tick())}
		for in := range inputs.In(w) {
			self.Sum += uint32(in.Add)
		}
		before, seen := memo[key]
		if memo[key] = self.Sum; seen {
			self.Sum = before
		}
		return sim.Sleep()
	})
	var found *matchtest.SyncError
	if err := matchtest.SyncTest(game, matchtest.Sync{}, 1); !errors.As(err, &found) || found.Difference.Field != "Sum" {
		t.Errorf("got %v", err)
	}
}

func TestASetupAnEventOrAnEffectThatDiffersIsNamed(t *testing.T) {
	type loud struct{ Volume uint64 }
	for field, tick := range map[string]sim.Tick{
		"(spawn of bell to 0000000100000000).Volume": -1, "(event ring to 0000000000000009).Volume": 0, "(effect dong).Volume": 0,
	} {
		volume := func(where string) (v loud) {
			if strings.Contains(field, where) {
				v.Volume = rand.Uint64()
			}
			return v
		}
		game := sim.NewGame("bells", "1")
		bells, rings, dongs := sim.NewKind[loud](game, "bell", 0), sim.NewEvent[loud](game, "ring"), sim.NewEffect[loud](game, "dong")
		game.OnSetup(func(w sim.Wake) { bells.SpawnSingleton(w, volume("spawn")) })
		bells.OnWake(func(w sim.Wake, _ *loud) sim.Next {
			rings.Send(w, 9, volume("event"))
			dongs.Emit(w, volume("effect"))
			return sim.Sleep()
		})
		expectSyncError(t, matchtest.SyncTest(game, matchtest.Sync{}, 1), tick, field)
	}
}

func TestSyncTestReportsFaultsAndBadOptions(t *testing.T) {
	var kept []sim.Wake
	game := newDice(func(w sim.Wake) uint64 {
		kept = append(kept, w)
		return kept[0].Uint64()
	})
	if err := matchtest.SyncTest(game, matchtest.Sync{}, 1); !strings.Contains(fmt.Sprint(err), "at tick 300 was kept and used") {
		t.Errorf("a wake used in another layer gave %v", err)
	}
	for _, bad := range []matchtest.Sync{
		{Players: -1}, {Duration: math.MinInt64}, {Bots: []string{"nobody"}}, {Players: 2, Bots: []string{"idle"}}, {Set: map[string]string{"no": "1"}},
	} {
		if err := matchtest.SyncTest(arena.Game, bad, 1); !errors.Is(err, matchtest.ErrInvalidScenario) {
			t.Errorf("%+v gave %v", bad, err)
		}
	}
}

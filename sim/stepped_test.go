package sim_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/matchtest"
	"github.com/thermocline/thermocline/sim"
)

func TestASteppedGamePassesSyncTestUnlessItKeepsStateOutside(t *testing.T) {
	type state struct{ Sum int64 }
	type pad struct{ Pull int8 }
	for _, leak := range []int64{0, 1} {
		game, outside := sim.NewGame("tug", "1"), int64(0)
		rules := sim.InputRules[pad]{Random: func(r *rand.Rand) pad { return pad{int8(r.IntN(100))} }}
		sim.NewStepped(game, 16, state{}, rules, func(w sim.Wake, s *state, seats []sim.Seat[pad]) {
			outside += leak
			for _, seat := range seats {
				s.Sum = 3*s.Sum + int64(seat.Input.Pull) + int64(w.IntN(9)) + outside
			}
		})
		err := matchtest.SyncTest(game, matchtest.Sync{}, 1)
		var differs *matchtest.SyncError
		if leak == 0 && err != nil || leak != 0 && !errors.As(err, &differs) {
			t.Errorf("with a leak of %d: %v", leak, err)
		}
	}
}

func TestAStepSeesWhoIsInTheMatchAndTheInputThatEachHolds(t *testing.T) {
	type pad struct{ Pull uint8 }
	game, steps := sim.NewGame("tug", "1"), []string{}
	sim.NewStepped(game, 16, struct{}{}, sim.InputRules[pad]{}, func(w sim.Wake, _ *struct{}, seats []sim.Seat[pad]) {
		steps = append(steps, fmt.Sprint(w.Tick(), seats))
	})
	engine := exampleEngine(game)
	engine.Apply(sim.Update{Seen: []sim.Input{
		{Player: 2, Kind: sim.Join, Data: []byte("bo")},
		{Tick: 3, Player: 2, Data: []byte{4}},
		{Tick: 15, Player: 2, Data: []byte{5}},
		{Tick: 20, Player: 1, Kind: sim.Join, Data: []byte("al")},
		{Tick: 32, Player: 1, Data: []byte{6}},
		{Tick: 40, Player: 2, Kind: sim.Leave},
	}})
	rigExpect(t, "the error", engine.Advance(50), nil)
	rigExpect(t, "steps", strings.Join(steps, "; "), "16 [{2 bo {5}}]; 32 [{1 al {0}} {2 bo {5}}]; 48 [{1 al {6}}]")
	rigExpect(t, "what is sent again if dropped", string(game.HeldPart([]byte{6})), "\x06")
}

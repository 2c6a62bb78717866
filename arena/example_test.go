package arena_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/sim"
)

// Ann runs to the right for half a second.
func Example() {
	params, err := arena.Game.EncodeParams(map[string]string{"player_speed": "100"}, 7)
	if err != nil {
		log.Fatal(err)
	}
	engine, err := sim.NewEngine(arena.Game, params)
	if err != nil {
		log.Fatal(err)
	}
	move, err := arena.Game.EncodeInput([]byte(`{"move":[1,0]}`))
	if err != nil {
		log.Fatal(err)
	}
	engine.Apply(sim.Update{Seen: []sim.Input{
		{Tick: 0, Player: 1, Kind: sim.Join, Data: []byte("ann")},
		{Tick: 100, Player: 1, Kind: sim.Act, Data: move},
	}})

	var state struct {
		Entities []struct {
			Name  string
			X, VX float32
		}
	}
	var xs []float32
	for _, tick := range []sim.Tick{100, 600} {
		if err := engine.Advance(tick); err != nil {
			log.Fatal(err)
		}
		if err := json.Unmarshal(engine.AppendState(nil, sim.PresentSurface, sim.Filter{}), &state); err != nil {
			log.Fatal(err)
		}
		xs = append(xs, state.Entities[0].X)
	}
	fmt.Printf("%s ran %.0f units, at %.0f a second\n", state.Entities[0].Name, xs[1]-xs[0], state.Entities[0].VX)
	// Output: ann ran 50 units, at 100 a second
}

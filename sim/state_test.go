package sim_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

func TestAFilterShowsWhatIsNearAPlayerAndAllPlayersAndSingletons(t *testing.T) {
	type thing struct{ X float32 }
	g := sim.NewGame("g", "1")
	players, rocks := sim.NewKind[thing](g, "player", 0), sim.NewKind[thing](g, "rock", 1)
	players.ForPlayers()
	players.OnWake(func(w sim.Wake, self *thing) sim.Next {
		self.X = 100 * float32(w.Player())
		return sim.Sleep().At(fmath.Vec{X: self.X})
	})
	rocks.OnWake(func(_ sim.Wake, self *thing) sim.Next { return sim.Sleep().At(fmath.Vec{X: self.X}) })
	g.OnSetup(func(w sim.Wake) {
		rocks.SpawnSingleton(w, thing{-1})
		for _, x := range []float32{89, 90, 105, 111} {
			rocks.Spawn(w, thing{x})
		}
	})
	r := &rig{t: t, Engine: exampleEngine(g)}
	r.see(sim.Input{Player: 1, Kind: sim.Join})
	r.see(sim.Input{Player: 2, Kind: sim.Join})
	r.runTo(1500)

	for near, want := range map[sim.Player]string{1: "[-1 90 100 105 200]", 3: "[-1 100 200]", 0: "[-1 89 90 100 105 111 200]"} {
		var state struct{ Entities []thing }
		r.ok(json.Unmarshal(r.AppendState(nil, sim.PresentSurface, sim.Filter{Near: near, Radius: 10}), &state))
		var xs []float32
		for _, e := range state.Entities {
			xs = append(xs, e.X)
		}
		slices.Sort(xs)
		rigExpect(t, fmt.Sprint("near player ", near), fmt.Sprint(xs), want)
	}
	rigExpect(t, "the checkpoint's players", fmt.Sprintf("%s", r.TakeCheckpoints()[0].Players),
		`[{"id":"0000000000000001","kind":"player","x":100} {"id":"0000000000000002","kind":"player","x":200}]`)
}

package sim_test

import (
	"fmt"
	"log"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// A whole game: players reach for a coin, and the coin decides who was first.
// The second player's input arrives late, and the engine corrects the Present.
func Example() {
	type (
		Reach  struct{ At fmath.Vec }
		Player struct{ Coins int32 }
		Coin   struct{ At fmath.Vec }
		Grab   struct{}
		Won    struct{}
	)
	game := sim.NewGame("coins", "1")
	reaches := sim.NewInputs(game, sim.InputRules[Reach]{})
	players := sim.NewKind[Player](game, "player", 0)
	coins := sim.NewKind[Coin](game, "coin", 2)
	grabs, wins := sim.NewEvent[Grab](game, "grab"), sim.NewEvent[Won](game, "won")

	game.OnSetup(func(w sim.Wake) { coins.Spawn(w, Coin{At: fmath.Vec{X: 3, Y: 4}}) })
	players.ForPlayers()
	players.OnWake(func(w sim.Wake, self *Player) sim.Next {
		for reach := range reaches.In(w) {
			for coin := range coins.Near(w, sim.Around(reach.At, 1)) {
				grabs.Send(w, coin, Grab{})
			}
		}
		for range wins.In(w) {
			self.Coins++
		}
		return sim.Sleep()
	})
	coins.OnWake(func(w sim.Wake, self *Coin) sim.Next {
		for player := range grabs.In(w) {
			wins.Send(w, player, Won{})
			return sim.Die()
		}
		return sim.Sleep().At(self.At)
	})

	engine := exampleEngine(game)
	reach, err := game.EncodeInput([]byte(`{"at":[3,4]}`))
	if err != nil {
		log.Fatal(err)
	}
	engine.Apply(sim.Update{Seen: []sim.Input{
		{Player: 1, Kind: sim.Join}, {Player: 2, Kind: sim.Join}, {Tick: 50, Player: 1, Data: reach},
	}})
	exampleFrame(engine, 80)
	engine.Apply(sim.Update{Seen: []sim.Input{{Tick: 40, Player: 2, Data: reach}}})
	exampleFrame(engine, 96)
	// Output:
	// {"tick":80,"entities":[{"id":"0000000000000001","kind":"player","coins":1},{"id":"0000000000000002","kind":"player","coins":0}]}
	// {"tick":96,"entities":[{"id":"0000000000000001","kind":"player","coins":0},{"id":"0000000000000002","kind":"player","coins":1}]}
}

// A stone flies for a second in one sleep. Its position is a function of the tick.
func ExampleShow() {
	type Stone struct {
		Thrown  sim.Tick
		PerTick float32
	}
	game := sim.NewGame("stones", "1")
	stones := sim.NewKind[Stone](game, "stone", 10)
	game.OnSetup(func(w sim.Wake) { stones.SpawnSingleton(w, Stone{PerTick: 0.5}) })
	stones.OnWake(func(w sim.Wake, self *Stone) sim.Next {
		if !w.Spawned() {
			return sim.Die()
		}
		self.Thrown = w.Tick()
		return sim.SleepUntil(w.Tick() + 1000).Within(sim.Span(fmath.Vec{}, fmath.Vec{X: 1000 * self.PerTick}))
	})
	sim.Show(stones, func(self *Stone, at sim.Moment) struct{ X float32 } {
		return struct{ X float32 }{float32(at.Tick-self.Thrown) * self.PerTick}
	})

	engine := exampleEngine(game)
	exampleFrame(engine, 400)
	fmt.Println(engine.Stats().WakesRun, "wake")
	// Output:
	// {"tick":400,"entities":[{"id":"0000000100000000","kind":"stone","x":200}]}
	// 1 wake
}

func exampleEngine(game *sim.Game) *sim.Engine {
	params, err := game.EncodeParams(nil, 7)
	if err != nil {
		log.Fatal(err)
	}
	engine, err := sim.NewEngine(game, params)
	if err != nil {
		log.Fatal(err)
	}
	return engine
}

func exampleFrame(engine *sim.Engine, tick sim.Tick) {
	if err := engine.Advance(tick); err != nil {
		log.Fatal(err)
	}
	if _, err := engine.Correct(10_000); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", engine.AppendState(nil, sim.PresentSurface, sim.Filter{}))
}

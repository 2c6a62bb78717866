package sim_test

import (
	"fmt"
	"io/fs"
	"log"
	"testing/fstest"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// A tug of war, stepped every 16 ms. The player pulls from the fourth step on.
func ExampleNewStepped() {
	type (
		Rope struct{ Frame, Knot int32 }
		Pad  struct{ Pull int8 }
	)
	game := sim.NewGame("tug", "1")
	tug := sim.NewStepped(game, 16, Rope{Knot: 100}, sim.InputRules[Pad]{}, func(_ sim.Wake, rope *Rope, seats []sim.Seat[Pad]) {
		rope.Frame++
		for _, seat := range seats {
			rope.Knot += int32(seat.Input.Pull)
		}
	})

	pull, err := tug.Inputs.Encode(Pad{Pull: 2})
	if err != nil {
		log.Fatal(err)
	}
	engine := exampleEngine(game)
	engine.Apply(sim.Update{Seen: []sim.Input{{Player: 1, Kind: sim.Join}, {Tick: 50, Player: 1, Data: pull}}})
	if err := engine.Advance(170); err != nil {
		log.Fatal(err)
	}
	rope, _ := tug.Of(engine.View(sim.Filter{}))
	fmt.Printf("%+v\n", rope)
	// Output: {Frame:10 Knot:114}
}

// The setup builds the world from a level. A real game would give an embed.FS.
func ExampleGame_SetAssets() {
	type Wall struct{ At fmath.Vec }
	game := sim.NewGame("maze", "1")
	if err := game.SetAssets(fstest.MapFS{"levels/1.txt": {Data: []byte("..#")}}); err != nil {
		log.Fatal(err)
	}
	walls := sim.NewKind[Wall](game, "wall", 0)
	walls.OnWake(func(sim.Wake, *Wall) sim.Next { return sim.Sleep() })
	game.OnSetup(func(w sim.Wake) {
		level, err := fs.ReadFile(w.Assets(), "levels/1.txt")
		if err != nil {
			panic(err) // NewEngine returns it as a Fault
		}
		for x, cell := range level {
			if cell == '#' {
				walls.Spawn(w, Wall{At: fmath.Vec{X: float32(x)}})
			}
		}
	})

	engine := exampleEngine(game)
	if err := engine.Advance(1); err != nil {
		log.Fatal(err)
	}
	for _, wall := range walls.All(engine.View(sim.Filter{})) {
		fmt.Println("build", game.Build(), "has a wall at", wall.At.X)
	}
	// Output: build 1+3c77ed59c941e0bd has a wall at 2
}

package node_test

import (
	"context"
	"fmt"
	"time"

	"github.com/thermocline/thermocline/node"
	"github.com/thermocline/thermocline/sim"
)

// A render loop sends typed inputs and draws typed entities, and never waits for the peer.
func ExampleNode_View() {
	type (
		Step   struct{ By int32 }
		Walker struct{ X int32 }
	)
	game := sim.NewGame("walk", "1")
	steps := sim.NewInputs(game, sim.InputRules[Step]{})
	walkers := sim.NewKind[Walker](game, "walker", 0)
	walkers.ForPlayers()
	walkers.OnWake(func(w sim.Wake, self *Walker) sim.Next {
		for step := range steps.In(w) {
			self.X += step.By
		}
		return sim.Sleep()
	})

	peer, err := node.Start(context.Background(), node.Config{Game: game})
	if err != nil {
		panic(err)
	}
	defer peer.Close()
	step, err := steps.Encode(Step{By: 3})
	if err != nil {
		panic(err)
	}

	sent := false
	for range time.Tick(time.Second / 60) {
		sent = sent || peer.Send(step) == nil // it is refused until the match runs
		for _, walker := range walkers.All(peer.View()) {
			if walker.X != 0 {
				fmt.Println("the walker is at", walker.X)
				return
			}
		}
	}
	// Output: the walker is at 3
}

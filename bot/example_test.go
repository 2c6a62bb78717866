package bot_test

import (
	"context"
	"fmt"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/bot"
	"github.com/thermocline/thermocline/internal/control/controltest"
)

// startPeer stands in for a "peer run" in another terminal.
func startPeer() (address string, stop func()) {
	peer := controltest.NewPeer(arena.Game.Name())
	peer.DecideAll(api.Final)
	peer.Start("{}")
	return peer.Serve()
}

func ExampleClient_Play() {
	address, stop := startPeer()
	defer stop()

	plan, err := bot.ReadScript(arena.Game, "testdata/square.jsonl")
	if err != nil {
		panic(err)
	}
	client, err := bot.NewClient(address)
	if err != nil {
		panic(err)
	}
	tally, err := client.Play(context.Background(), plan, bot.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(tally.Final, "of", tally.Sent, "inputs are final")
	// Output: 5 of 5 inputs are final
}

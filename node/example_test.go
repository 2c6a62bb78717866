package node_test

import (
	"context"
	"fmt"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/node"
)

// Two peers meet on loopback, and one of them makes a move.
func Example() {
	ctx := context.Background()
	ann, err := node.Start(ctx, node.Config{Game: arena.Game, Name: "ann", Players: 2})
	if err != nil {
		panic(err)
	}
	defer ann.Close()
	bob, err := node.Start(ctx, node.Config{Game: arena.Game, Name: "bob", Bootstrap: ann.Addrs()})
	if err != nil {
		panic(err)
	}
	defer bob.Close()

	select {
	case <-bob.Started():
	case <-bob.Done():
		panic(bob.Close())
	}
	receipt, err := bob.Post(ctx, []byte(`{"move":[1,0]}`))
	if err != nil {
		panic(err)
	}
	fmt.Println("at once:", receipt.Outcome)
	if receipt, err = bob.Await(ctx, receipt.ID); err != nil {
		panic(err)
	}
	fmt.Println("once ann has voted:", receipt.Outcome)
	// Output:
	// at once: pending
	// once ann has voted: final
}

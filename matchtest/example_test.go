package matchtest_test

import (
	"fmt"
	"log"
	"time"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/matchtest"
)

// One player's line turns bad for two seconds, and only that player pays for it.
func ExampleRun() {
	summary, err := matchtest.Run(arena.Game, matchtest.Scenario{
		Peers:    4,
		Duration: 6 * time.Second,
		Network:  matchtest.Network{Delay: 40 * time.Millisecond, Jitter: 10 * time.Millisecond},
		Events: []matchtest.Event{
			matchtest.Slow(2*time.Second, 4, 700*time.Millisecond),
			matchtest.Heal(4 * time.Second),
		},
	}, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("agree:", summary.Agree)
	for _, peer := range summary.Peers {
		fmt.Printf("peer %d lost inputs: %v\n", peer.Peer, peer.Inputs.Dropped > 0)
	}
	// Output:
	// agree: true
	// peer 1 lost inputs: false
	// peer 2 lost inputs: false
	// peer 3 lost inputs: false
	// peer 4 lost inputs: true
}

func ExampleReadScenario() {
	scenario, err := matchtest.ReadScenario(arena.Game, "../scenarios/blackout.toml")
	if err != nil {
		log.Fatal(err)
	}
	summary, err := matchtest.Run(arena.Game, scenario, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("agree:", summary.Agree, "paused:", summary.Peers[0].PausedMS > 0)
	// Output: agree: true paused: true
}

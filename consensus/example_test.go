package consensus_test

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/thermocline/thermocline/consensus"
)

// Member 3 of four is down. The others wait for its batch until the cutoff, and then decide without it.
func Example() {
	const cutoff = 200
	live := make([]*consensus.Instance, 3)
	for self := range live {
		live[self] = consensus.New(consensus.Config{Round: 7, Members: 4, Self: consensus.Member(self)})
		for sender, batch := range []string{"left", "fire", ""} {
			live[self].AddBatch(consensus.Member(sender), sha256.Sum256([]byte(batch)))
		}
	}

	for now := consensus.Millis(0); ; now += 20 {
		for self, instance := range live {
			if now >= cutoff {
				instance.PassCutoff()
			}
			for _, vote := range instance.Step(now) {
				for _, receiver := range live { // the network
					receiver.AddVotes(vote, consensus.MaskOf(consensus.Member(self)))
				}
			}
		}
		if decision, ok := live[0].Decision(); ok {
			fmt.Println("decided in view", decision.View, "after", now, "ms")
			fmt.Println("the batches that count:", slices.Collect(decision.Value.Mask.All()))
			return
		}
	}
	// Output:
	// decided in view 0 after 240 ms
	// the batches that count: [0 1 2]
}

package matchtest_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/matchtest"
	"github.com/thermocline/thermocline/sim"
)

// newTally returns a game in which each input adds its number to its player's sum, and a bonus.
func newTally(bonus func() int64) *sim.Game {
	type input struct{ Add int32 }
	type player struct{ Sum int64 }
	game := sim.NewGame("tally", "1")
	inputs := sim.NewInputs(game, sim.InputRules[input]{Random: func(r *rand.Rand) input { return input{r.Int32N(10)} }})
	players := sim.NewKind[player](game, "player", 1)
	players.ForPlayers()
	players.OnWake(func(w sim.Wake, self *player) sim.Next {
		for in := range inputs.In(w) {
			self.Sum += int64(in.Add) + bonus()
		}
		return sim.Sleep()
	})
	return game
}

func TestAnyGamePassesIfItIsDeterministicAndFailsIfNot(t *testing.T) {
	scenario := matchtest.Scenario{Peers: 3, Duration: 3 * sec, Network: ordinary}
	summary, err := matchtest.Run(newTally(func() int64 { return 1 }), scenario, 1)
	if err != nil || summary.CheckpointsCompared != 2 || len(summary.Players) != 3 {
		t.Errorf("the sound game gave the error %v and the summary %+v", err, summary)
	}

	var outsideTheWorld int64
	_, err = matchtest.Run(newTally(func() int64 { outsideTheWorld++; return outsideTheWorld }), scenario, 1)
	if err == nil || !strings.Contains(err.Error(), "not deterministic") {
		t.Errorf("a game that keeps state outside its entities gave the error %v", err)
	}
}

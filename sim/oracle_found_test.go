package sim_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/thermocline/thermocline/sim"
)

// These are the faults that the oracle has found, each cut down to a script. In all three the history has no wake to run again, because
// there the same message woke nobody.

// The commands of the script game, which has players and a singleton lamp.
const (
	scriptCount uint8 = iota + 1 // count on the player's own entity
	scriptPoke                   // send player 2 an event, which it counts
	scriptLight                  // spawn the lamp
	scriptDouse                  // kill the lamp
)

func newScriptGame() *sim.Game {
	type counter struct{ Count int32 }
	game := sim.NewGame("script", "1")
	commands := sim.NewInputs(game, sim.InputRules[genCommand]{})
	players, lamps := sim.NewKind[counter](game, "player", 0), sim.NewKind[counter](game, "lamp", 0)
	pokes := sim.NewEvent[struct{}](game, "poke")
	players.ForPlayers()
	players.OnWake(func(w sim.Wake, self *counter) sim.Next {
		for range pokes.In(w) {
			self.Count++
		}
		for command := range commands.In(w) {
			switch command.Value {
			case scriptCount:
				self.Count++
			case scriptPoke:
				pokes.Send(w, sim.PlayerID(2), struct{}{})
			case scriptLight:
				lamps.SpawnSingleton(w, counter{int32(w.Tick())})
			case scriptDouse:
				pokes.Send(w, lamps.Singleton(), struct{}{})
			}
		}
		return sim.Sleep()
	})
	lamps.OnWake(func(w sim.Wake, _ *counter) sim.Next {
		if w.Spawned() {
			return sim.Sleep()
		}
		return sim.Die()
	})
	return game
}

func scriptCommand(tick sim.Tick, player sim.Player, command uint8) sim.Input {
	return sim.Input{Tick: tick, Player: player, Data: []byte{command}}
}

// checkLateScript has player 1 join, runs the punctual inputs, and only then tells of the late one.
func checkLateScript(t *testing.T, late sim.Input, punctual ...sim.Input) {
	t.Helper()
	const present = 100
	trial, err := newOracleTrial(rand.New(rand.NewPCG(1, 1)), newScriptGame(), nil, false)
	if err != nil {
		t.Fatal(err)
	}
	trial.tell(sim.Update{Seen: append(punctual, sim.Input{Player: 1, Kind: sim.Join})}, 0)
	if err := trial.engine.Advance(present); err != nil {
		t.Fatal(err)
	}
	trial.tell(sim.Update{Seen: []sim.Input{late}}, present)
	if settled, err := trial.engine.Correct(math.MaxInt32); !settled || err != nil {
		t.Fatalf("settled: %v, error: %v", settled, err)
	}
	if err := errors.Join(trial.checkInputs(true), trial.checkLayers()); err != nil {
		t.Error(err)
	}
}

func TestAnInputReachesAPlayerWhoseJoinIsSeenAfterIt(t *testing.T) {
	checkLateScript(t, sim.Input{Tick: 10, Player: 2, Kind: sim.Join}, scriptCommand(20, 2, scriptCount))
}

func TestAnEventReachesAnEntityThatOnlyARisingLayerHas(t *testing.T) {
	checkLateScript(t, sim.Input{Tick: 10, Player: 2, Kind: sim.Join}, scriptCommand(20, 1, scriptPoke))
}

func TestASingletonIsSpawnedAgainInARisingLayerWhereItHasDied(t *testing.T) {
	checkLateScript(t, scriptCommand(20, 1, scriptDouse), scriptCommand(10, 1, scriptLight), scriptCommand(30, 1, scriptLight))
}

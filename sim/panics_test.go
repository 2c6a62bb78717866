package sim_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/thermocline/thermocline/sim"
)

// fuse is a player's state and input. An input can make its wake, alarm or view panic.
type fuse struct{ Wake, Alarm, Show bool }

func newFuses(t *testing.T, seen ...sim.Input) (*sim.Engine, func(to sim.Tick) error) {
	t.Helper()
	game := sim.NewGame("fuses", "1")
	inputs, fuses := sim.NewInputs(game, sim.InputRules[fuse]{}), sim.NewKind[fuse](game, "fuse", 0)
	fuses.ForPlayers()
	fuses.OnWake(func(w sim.Wake, self *fuse) sim.Next {
		for input := range inputs.In(w) {
			*self = input
		}
		if self.Wake || w.Alarm() == w.Tick() {
			w.IntN(0)
		}
		if self.Alarm {
			return sim.SleepUntil(w.Tick() + 10)
		}
		return sim.Sleep()
	})
	sim.Show(fuses, func(self *fuse, _ sim.Moment) struct{ Lit bool } {
		if self.Show {
			panic("boom")
		}
		return struct{ Lit bool }{}
	})
	engine := exampleEngine(game)
	engine.Apply(sim.Update{Final: []sim.Input{{Player: 1, Kind: sim.Join}}, FinalBefore: 1, Seen: seen})
	return engine, func(to sim.Tick) error {
		if err := engine.Advance(to + sim.HorizonTicks); err != nil {
			return err
		}
		_, err := engine.Correct(1000)
		return err
	}
}

func expectFault(t *testing.T, err error, want string) {
	t.Helper()
	var f *sim.Fault
	if !errors.As(err, &f) {
		t.Fatalf("got %v, which is no Fault", err)
	}
	rigExpect(t, "the fault", fmt.Sprintf("%d %s %x: %s", f.Tick, f.Kind, uint64(f.Entity), f.Event), want)
	rigExpectText(t, err, "panic: ", "at panics_test.go:")
	rigExpectText(t, f.Stack, "goroutine", "panics_test.go")
}

func fuseInput(data ...byte) []sim.Input { return []sim.Input{{Tick: 100, Player: 1, Data: data}} }

func TestAPanicIsAFaultWithItsTickEntityAndEvent(t *testing.T) {
	for want, inputs := range map[string][]sim.Input{
		`100 fuse 1: input {"wake":true,"alarm":false,"show":false}`: fuseInput(1),
		"110 fuse 1: its alarm": fuseInput(0, 1),
		"1000 fuse 1: Show":     fuseInput(0, 0, 1), // a checkpoint shows the players
	} {
		engine, bottomTo := newFuses(t)
		engine.Apply(sim.Update{Final: inputs, FinalBefore: 2000})
		expectFault(t, bottomTo(2000), want)
		expectFault(t, engine.Err(), want)
	}
}

func TestAPanicInTheSetupOrTheParametersCheckIsAnError(t *testing.T) {
	game := sim.NewGame("fuses", "1")
	sim.NewParams(game, fuse{}, func(f *fuse) error {
		if f.Wake {
			panic("boom")
		}
		return nil
	})
	game.OnSetup(func(sim.Wake) { panic("boom") })
	_, err := game.EncodeParams(map[string]string{"wake": "true"}, 1)
	rigExpectText(t, err, "check panicked: boom")
	params, _ := game.EncodeParams(nil, 1)
	_, err = sim.NewEngine(game, params)
	expectFault(t, err, "-1  0: setup")
}

func TestAViewThatPanicsStopsTheEngineOnlyIfItDoesInBottom(t *testing.T) {
	for _, final := range [][]sim.Input{nil, fuseInput(0, 0, 1)} {
		engine, bottomTo := newFuses(t, fuseInput(0, 0, 1)...)
		rigExpect(t, "the error", engine.Advance(200), nil)
		rigExpect(t, "the state", string(engine.AppendState(nil, sim.PresentSurface, sim.Filter{})),
			`{"tick":200,"entities":[{"id":"0000000000000001","kind":"fuse"}]}`)
		rigExpect(t, "the error", engine.Err(), nil)
		engine.Apply(sim.Update{Final: final, FinalBefore: 900})
		if err := bottomTo(900); final != nil {
			expectFault(t, err, "200 fuse 1: Show")
		} else {
			rigExpect(t, "the error once the input is withdrawn", err, nil)
		}
	}

	engine, bottomTo := newFuses(t)
	engine.Apply(sim.Update{Final: fuseInput(0, 0, 1), FinalBefore: 300})
	rigExpect(t, "the error", bottomTo(300), nil)
	engine.AppendState(nil, sim.Bottom, sim.Filter{})
	expectFault(t, engine.Err(), "300 fuse 1: Show")
}

package main

import (
	"fmt"
	"math"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/internal/flat"
)

var doors = flat.Access.(flat.Doors[sim.Game, sim.Engine, sim.Input])

// contestant is one way to play a script.
type contestant interface {
	// frame takes the frame's news and brings the world that is shown to the frame's end.
	frame(n int) error
	// finish returns the world that is shown, once every input has reached it.
	finish() (flat.Entities, error)
}

var contestantNames = []string{"floor", "by_hand", "one_copy", "ggpo", "engine"}

func newContestant(name string, w world, s *script) (contestant, error) {
	if name == "by_hand" {
		return &straight{s, w.byHand()}, nil
	}
	params, err := w.game.EncodeParams(w.set, seed)
	if err != nil {
		return nil, err
	}
	if name == "engine" {
		e, err := sim.NewEngine(w.game, params)
		return &layered{script: s, engine: e}, err
	}
	start, err := doors.NewWorld(w.game, params)
	switch {
	case err != nil:
		return nil, err
	case name == "one_copy":
		return &oneCopy{script: s, saved: start, shown: start.Clone()}, nil
	case name == "ggpo":
		return &ggpo{script: s, shown: start}, nil
	}
	return &straight{s, start}, nil
}

type stepper interface {
	Step(inputs []sim.Input) error
	Entities() flat.Entities
}

// run steps a world through some ticks, with the inputs that are known in a frame.
func (s *script) run(w stepper, from, to, frame int) error {
	for tick := from; tick < to; tick++ {
		if err := w.Step(s.known(tick, frame)); err != nil {
			return err
		}
	}
	return nil
}

// straight knows every input in time, and never rolls back.
type straight struct {
	script *script
	world  stepper
}

func (c *straight) frame(n int) error {
	return c.script.run(c.world, (n-1)*frameTicks, n*frameTicks, math.MaxInt)
}

func (c *straight) finish() (flat.Entities, error) { return c.world.Entities(), nil }

// oneCopy keeps one saved state at the thermocline, and runs a copy of it to the
// present. It is told which deep inputs are still to come, and waits below them.
type oneCopy struct {
	script       *script
	saved, shown flat.World[sim.Input]
	savedTick    int
}

func (c *oneCopy) frame(n int) error {
	s, now := c.script, n*frameTicks
	for ; c.savedTick < now-sim.ThermoclineTicks && s.arrivals[c.savedTick] <= n; c.savedTick++ {
		if err := c.saved.Step(s.byTick[c.savedTick]); err != nil {
			return err
		}
	}
	if s.late[n] == nil {
		return s.run(c.shown, now-frameTicks, now, n)
	}
	c.shown.CopyFrom(c.saved)
	return s.run(c.shown, c.savedTick, now, n)
}

func (c *oneCopy) finish() (flat.Entities, error) { return c.shown.Entities(), nil }

// ggpo saves the whole state after each frame, back to the horizon. On a late
// input it restores the last save before that, and runs and saves again from there.
type ggpo struct {
	script *script
	shown  flat.World[sim.Input]
	saves  [sim.HorizonTicks/frameTicks + 1]flat.World[sim.Input]
}

func (c *ggpo) frame(n int) error {
	done := n - 1
	if late := c.script.late[n]; late != nil {
		done = int(late[0].Tick) / frameTicks
		c.shown.CopyFrom(c.saves[done%len(c.saves)])
	}
	for ; done < n; done++ {
		if err := c.script.run(c.shown, done*frameTicks, (done+1)*frameTicks, n); err != nil {
			return err
		}
		if save := &c.saves[(done+1)%len(c.saves)]; *save == nil {
			*save = c.shown.Clone()
		} else {
			(*save).CopyFrom(c.shown)
		}
	}
	return nil
}

func (c *ggpo) finish() (flat.Entities, error) { return c.shown.Entities(), nil }

// layered is the engine as a host drives it, with all the budget that it can use.
type layered struct {
	script      *script
	engine      *sim.Engine
	final       []sim.Input
	finalBefore int
}

func (c *layered) frame(n int) error {
	now := n * frameTicks
	for c.final = c.final[:0]; c.finalBefore < now-finalLag; c.finalBefore++ {
		c.final = append(c.final, c.script.byTick[c.finalBefore]...)
	}
	news := sim.Update{Seen: c.script.late[n], Final: c.final, FinalBefore: sim.Tick(c.finalBefore)}
	if n == 1 {
		news.Seen = c.script.byTick[0]
	}
	c.engine.Apply(news)
	if err := c.engine.Advance(sim.Tick(now)); err != nil {
		return err
	}
	_, err := c.engine.Correct(math.MaxInt)
	c.engine.TakeCheckpoints()
	return err
}

func (c *layered) finish() (flat.Entities, error) {
	// With the Present standing still, a DeepUpwell that is under way rises all the way.
	if _, err := c.engine.Correct(math.MaxInt); err != nil {
		return nil, err
	}
	if stats := c.engine.Stats(); stats.Rebuilds > 0 || stats.DeepUpwells == 0 {
		return nil, fmt.Errorf("the Present was rebuilt, or no DeepUpwell rose: %+v", stats)
	}
	return doors.Present(c.engine), nil
}

package sim_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// herd is a game whose every wake can be foretold. Sheep stand in rows of 1000,
// one unit apart. A player's order wakes one sheep, found by its number.
type herd struct {
	game  *sim.Game
	sheep sim.Kind[herdSheep]
	// during, if set, runs in each sheep's wake.
	during func(w sim.Wake, self *herdSheep)
}

type herdParams struct {
	Sheep int32
	// Period is how often each sheep wakes to add up its neighbours' wool; 0 is never.
	Period sim.Tick
}

type herdSheep struct {
	Number int32
	Wool   uint32
	Seen   uint32
	Weight float32
}

type herdOrder struct {
	Sheep int32
	Wool  uint32
	Nap   int32 // a new alarm, this far ahead
	Kill  bool
}

func herdPlace(number int32) fmath.Vec {
	return fmath.Vec{X: float32(number % 1000), Y: float32(number / 1000)}
}

func newHerd() *herd {
	g := sim.NewGame("herd", "1")
	h := &herd{game: g, sheep: sim.NewKind[herdSheep](g, "sheep", 2)}
	params := sim.NewParams(g, herdParams{}, nil)
	inputs := sim.NewInputs(g, sim.InputRules[herdOrder]{})
	orders := sim.NewEvent[herdOrder](g, "order")
	bleats := sim.NewEffect[struct{ Wool uint32 }](g, "bleat")

	shepherds := sim.NewKind[struct{}](g, "shepherd", 0)
	shepherds.ForPlayers()
	shepherds.OnWake(func(w sim.Wake, _ *struct{}) sim.Next {
		for order := range inputs.In(w) {
			for id := range h.sheep.Near(w, sim.Around(herdPlace(order.Sheep), 0)) {
				orders.Send(w, id, order)
			}
		}
		return sim.Sleep()
	})
	h.sheep.OnWake(func(w sim.Wake, self *herdSheep) sim.Next {
		alarm, period := w.Alarm(), params.Get(w).Period
		if w.Spawned() && period > 0 {
			alarm = 1 + sim.Tick(self.Number)%period
		}
		if alarm == w.Tick() {
			self.Seen = h.woolAround(w, self.Number)
			if alarm += period; period == 0 {
				alarm = sim.Never
			}
		}
		for _, order := range orders.In(w) {
			if order.Kill {
				return sim.Die()
			}
			if self.Wool += order.Wool; order.Wool > 0 {
				bleats.Emit(w, struct{ Wool uint32 }{order.Wool})
			}
			if order.Nap > 0 {
				alarm = w.Tick() + sim.Tick(order.Nap)
			}
		}
		if h.during != nil {
			h.during(w, self)
		}
		return sim.SleepUntil(alarm).At(herdPlace(self.Number))
	})
	g.OnSetup(func(w sim.Wake) {
		for number := range params.Get(w).Sheep {
			h.sheep.Spawn(w, herdSheep{Number: number})
		}
	})
	return h
}

func (h *herd) woolAround(w sim.Wake, number int32) (wool uint32) {
	for _, other := range h.sheep.Near(w, sim.Around(herdPlace(number), 1)) {
		wool += other.Wool
	}
	return wool
}

// rig is an engine on a herd, with player 1 in it.
type rig struct {
	*sim.Engine
	*herd
	t      testing.TB
	params []byte
	now    sim.Tick
	// unsettled is seen, and becomes final as the horizon passes it.
	unsettled []sim.Input
	final     []sim.Input
}

func newRig(t testing.TB, sheep, period int) *rig {
	t.Helper()
	r := &rig{herd: newHerd(), t: t}
	var err error
	r.params, err = r.game.EncodeParams(map[string]string{"sheep": fmt.Sprint(sheep), "period": fmt.Sprint(period)}, 7)
	r.ok(err)
	r.Engine, err = sim.NewEngine(r.game, r.params)
	r.ok(err)
	r.see(sim.Input{Player: 1, Kind: sim.Join})
	return r
}

func (r *rig) ok(err error) {
	if err != nil {
		r.t.Helper()
		r.t.Fatal(err)
	}
}

func (r *rig) input(tick sim.Tick, order string) sim.Input {
	data, err := r.game.EncodeInput([]byte(order))
	r.ok(err)
	return sim.Input{Tick: tick, Player: 1, Data: data}
}

func (r *rig) see(input sim.Input) {
	r.unsettled = append(r.unsettled, input)
	r.Apply(sim.Update{Seen: r.unsettled[len(r.unsettled)-1:]})
}

// withdraw takes back the input that was seen last.
func (r *rig) withdraw() {
	last := len(r.unsettled) - 1
	r.Apply(sim.Update{Withdrawn: r.unsettled[last:]})
	r.unsettled = r.unsettled[:last]
}

func (r *rig) tryFrame(ticks sim.Tick, budgetWakes int) error {
	r.now += ticks
	horizon, known, waiting := max(0, r.now-sim.HorizonTicks), len(r.final), r.unsettled[:0]
	for _, input := range r.unsettled {
		if input.Tick < horizon {
			r.final = append(r.final, input)
		} else {
			waiting = append(waiting, input)
		}
	}
	r.unsettled = waiting
	r.Apply(sim.Update{Final: r.final[known:], FinalBefore: horizon})
	if err := r.Advance(r.now); err != nil {
		return err
	}
	_, err := r.Correct(budgetWakes)
	return err
}

func (r *rig) frame(ticks sim.Tick, budgetWakes int) { r.ok(r.tryFrame(ticks, budgetWakes)) }

func (r *rig) runTo(tick sim.Tick) {
	for r.now < tick {
		r.frame(min(16, tick-r.now), math.MaxInt)
	}
}

// checkPresent holds the Present against a straight replay of all inputs.
func (r *rig) checkPresent() {
	r.t.Helper()
	flat, err := sim.NewFlat(r.game, r.params)
	r.ok(err)
	byTick := map[sim.Tick][]sim.Input{}
	for _, input := range append(slices.Clip(r.final), r.unsettled...) {
		byTick[input.Tick] = append(byTick[input.Tick], input)
	}
	for flat.Tick() < r.now {
		r.ok(flat.Step(byTick[flat.Tick()]))
	}
	if !bytes.Equal(flat.Snapshot(), r.LayerSnapshot(sim.PresentSurface)) {
		r.t.Fatalf("at tick %d the Present is not a replay of the inputs", r.now)
	}
}

func rigExpect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

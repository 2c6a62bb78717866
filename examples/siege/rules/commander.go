package rules

import (
	"errors"
	"math/rand/v2"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// Input is what a player sends.
type Input struct {
	Ready sim.Option[bool] // for the first battle or a rematch
	Order sim.Option[Order]
}

// Order sends the player's soldiers in an area to a place. It names an area because
// an input has at most 255 bytes, which would hold the ids of only 31 soldiers.
type Order struct {
	Area sim.Rect
	To   fmath.Vec
}

func (in Input) check() error {
	order := in.Order.Value
	switch {
	case !in.Ready.Set && !in.Order.Set:
		return errors.New("an input needs ready, order or both")
	case !Field.Contains(order.To):
		return errors.New("order.to: want a place on the field, from [0,0] to [960,540]")
	case !Field.Contains(order.Area.Max) || !(sim.Rect{Max: order.Area.Max}).Contains(order.Area.Min):
		return errors.New("order.area: want min up to max, both from [0,0] to [960,540]")
	}
	return nil
}

func (in Input) held() (Input, bool) { return Input{Ready: in.Ready}, in.Ready.Set }

func randomInput(r *rand.Rand) Input {
	if r.IntN(4) == 0 {
		return Input{Ready: sim.Some(true)}
	}
	place := func() fmath.Vec { return fmath.Vec{X: float32(r.IntN(Width)), Y: float32(r.IntN(Height))} }
	return Input{Order: sim.Some(Order{Area: sim.Span(place(), place()), To: place()})}
}

// Commander is a player's entity. It has no place on the field, and only passes inputs on.
type Commander struct{ Name sim.Name }

func wakeCommander(w sim.Wake, self *Commander) sim.Next {
	referee := Referees.Singleton()
	if name, ok := w.Joined(); ok {
		self.Name = name
		readies.Send(w, referee, ready{Player: w.Player()})
	}
	for in := range Inputs.In(w) {
		if in.Ready.Set {
			readies.Send(w, referee, ready{Player: w.Player(), Ready: in.Ready.Value})
		}
		if in.Order.Set {
			command(w, in.Order.Value)
		}
	}
	if w.Left() {
		resignations.Send(w, referee, resign{Player: w.Player()})
		return sim.Die()
	}
	return sim.Sleep()
}

func command(w sim.Wake, order Order) {
	var rank int32
	for id, soldier := range Soldiers.Near(w, order.Area) {
		if soldier.Obeys(w.Player(), order.Area, w.Tick()) {
			marches.Send(w, id, march{Goal: inFormation(order.To, rank)})
			rank++
		}
	}
}

// inFormation spreads ranks evenly around a center, like the seeds of a sunflower.
func inFormation(center fmath.Vec, rank int32) fmath.Vec {
	const goldenAngle, spacing = 2.399963, 4.5
	offset := fmath.FromAngle(float32(rank) * goldenAngle).Scale(spacing * fmath.Sqrt(float32(rank)))
	return center.Add(offset).Clamp(Field.Min, Field.Max)
}

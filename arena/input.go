package arena

import (
	"errors"
	"math/rand/v2"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// input is what a player sends. Both parts are directions, whose length does not matter.
type input struct {
	Move sim.Option[fmath.Vec]
	Fire sim.Option[fmath.Vec]
}

func (in input) check() error {
	switch {
	case !in.Move.Set && !in.Fire.Set:
		return errors.New("an input needs move, fire or both")
	case in.Fire.Set && in.Fire.Value.IsZero():
		return errors.New("fire: want a direction, not [0,0]")
	}
	return nil
}

func (in input) held() (input, bool) { return input{Move: in.Move}, in.Move.Set }

func randomInput(r *rand.Rand) input {
	direction := func() sim.Option[fmath.Vec] { return sim.Some(fmath.FromAngle(float32(r.Float32() * (2 * fmath.Pi)))) }
	switch r.IntN(10) {
	case 0:
		return input{Move: sim.Some(fmath.Vec{})}
	case 1:
		return input{Move: direction(), Fire: direction()}
	case 2, 3, 4:
		return input{Fire: direction()}
	default:
		return input{Move: direction()}
	}
}

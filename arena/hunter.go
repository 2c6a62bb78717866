package arena

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// reloadSlackTicks allows for the varying time between seeing a state and being stamped, lest a shot fall in the cooldown.
const reloadSlackTicks = 20

// hunter closes in on the nearest rival, circles them, and fires at where they are heading.
type hunter struct {
	bot
	turnAt, fireAt sim.Tick
}

func newHunter(params json.RawMessage, player sim.Player, seed uint64) (sim.Strategy, error) {
	b, err := newBot(params, player, seed)
	if err != nil {
		return nil, err
	}
	return &hunter{bot: b}, nil
}

// Sight is limited only among critters, who would make the state too big to read twenty times a second.
func (h *hunter) Sight() float32 {
	if h.settings.Critters == 0 {
		return 0
	}
	return homeSize
}

func (h *hunter) Act(stateJSON []byte) ([]byte, error) {
	seen, err := h.look(stateJSON)
	if err != nil || seen.self == nil || seen.self.Health == 0 {
		return nil, err
	}
	prey, found := nearest(seen.rivals, seen.self.position())
	offset := prey.position().Sub(seen.self.position())

	var move, fire fmath.Vec
	if seen.tick >= h.turnAt {
		h.turnAt = h.nextTurn(seen.tick)
		if found {
			move = h.stalk(offset)
		} else {
			move = h.towardsHome(seen.self)
		}
	}
	if found && seen.tick >= h.fireAt && offset.Len() <= h.fireballRange() {
		h.fireAt = seen.tick + h.settings.Cooldown + reloadSlackTicks
		fire = lead(offset, prey.velocity(), h.settings.FireballSpeed)
	}
	return encodeOrder(move, fire)
}

func nearest(rivals []playerView, to fmath.Vec) (playerView, bool) {
	if len(rivals) == 0 {
		return playerView{}, false
	}
	return slices.MinFunc(rivals, func(a, b playerView) int {
		return cmp.Compare(a.position().Dist(to), b.position().Dist(to))
	}), true
}

func (h *hunter) fireballRange() float32 {
	return float32(h.settings.FireballSpeed * seconds(h.settings.FireballLife))
}

// stalk goes at a slant towards prey that is far and sideways round prey that is near, so as to be a poor target itself.
func (h *hunter) stalk(offset fmath.Vec) fmath.Vec {
	var slant float32 = fmath.Pi / 2
	if offset.Len() > h.fireballRange()/4 {
		slant = fmath.Pi / 6
	}
	if h.random.IntN(2) == 0 {
		slant = -slant
	}
	return offset.Rotate(slant)
}

// lead returns a velocity that keeps pace with the prey across the line of sight, and spends the rest of the speed along it.
func lead(offset, preyVelocity fmath.Vec, speed float32) fmath.Vec {
	along := offset.Unit()
	if along.IsZero() {
		return fmath.Vec{X: speed} // at no distance, any direction hits
	}
	across := fmath.Clamp(along.Cross(preyVelocity), -speed, speed)
	closing := fmath.Sqrt(float32((speed - across) * (speed + across)))
	return along.Scale(closing).Add(fmath.Vec{X: -along.Y, Y: along.X}.Scale(across))
}

package arena

import (
	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

const (
	critterSight = 64
	// A stroll lasts 10 s on average.
	minStrollTicks = 5_000
	maxStrollTicks = 15_000
	// shunning is how much more a neighbour on the same spot counts than a whim.
	shunning = 4
)

// critter is scenery that thinks: it cannot be hit, and nothing but other critters looks at it.
type critter struct{ course course }

func spawnCritters(w sim.Wake) {
	for range params.Get(w).Critters {
		critters.Spawn(w, critter{})
	}
}

// wakeCritter sets out on a stroll, in a direction that is part whim and part flight from its neighbours.
func wakeCritter(w sim.Wake, self *critter) sim.Next {
	now, s := w.Tick(), params.Get(w)
	at := inField(self.course.at(now), s.FieldSize)
	urge := fmath.FromAngle(float32(w.Float32() * (2 * fmath.Pi)))
	ticks := sim.Tick(minStrollTicks + w.IntN(maxStrollTicks-minStrollTicks+1))
	if w.Spawned() {
		at = fmath.Vec{X: w.Float32(), Y: w.Float32()}.Scale(s.FieldSize)
		// Each starts in mid-stroll, or all would wake in the same few seconds.
		ticks = 1 + sim.Tick(w.IntN(int(ticks)))
	} else {
		urge = urge.Add(unease(w, at).Scale(shunning))
	}
	goal := inField(at.Add(urge.Unit().Scale(float32(s.CritterSpeed*seconds(ticks)))), s.FieldSize)
	self.course = course{From: at, Velocity: goal.Sub(at).Scale(1 / seconds(ticks)), Start: now, End: now + ticks}
	return sim.SleepUntil(self.course.End).Within(self.course.bounds(now))
}

// unease points away from the critters and players in sight, and is longer the nearer they are.
func unease(w sim.Wake, at fmath.Vec) fmath.Vec {
	var sum fmath.Vec
	shun := func(neighbour course) {
		away := at.Sub(neighbour.at(w.Tick()))
		if nearness := critterSight - away.Len(); nearness > 0 {
			sum = sum.Add(away.Unit().Scale(nearness / critterSight))
		}
	}
	sight := sim.Around(at, critterSight)
	for _, other := range critters.Near(w, sight) {
		shun(other.course)
	}
	for _, p := range players.Near(w, sight) {
		shun(p.course)
	}
	return sum
}

package main

import (
	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// course is the arena's straight run, for handArena.
type course struct {
	From, Velocity fmath.Vec
	Start, End     sim.Tick
}

func (c course) at(tick sim.Tick) fmath.Vec {
	return c.From.Add(c.Velocity.Scale(float32(min(tick, c.End)-c.Start) / 1000))
}

func ceilTicks(seconds float32) sim.Tick {
	return sim.Tick(fmath.Int32(fmath.Ceil(float32(seconds * 1000))))
}

func running(from, velocity fmath.Vec, now, ticks sim.Tick) course {
	for _, axis := range [...][2]float32{{from.X, velocity.X}, {from.Y, velocity.Y}} {
		if x, speed := axis[0], axis[1]; speed > 0 {
			ticks = min(ticks, max(1, ceilTicks((arenaSize-x)/speed)))
		} else if speed < 0 {
			ticks = min(ticks, max(1, ceilTicks(-x/speed)))
		}
	}
	return course{from, velocity, now, now + ticks}
}

func (c course) steered(at, velocity fmath.Vec, now sim.Tick) course {
	if at.X <= 0 && velocity.X < 0 || at.X >= arenaSize && velocity.X > 0 {
		velocity.X = 0
	}
	if at.Y <= 0 && velocity.Y < 0 || at.Y >= arenaSize && velocity.Y > 0 {
		velocity.Y = 0
	}
	switch {
	case velocity == c.Velocity && now < c.End:
		return c
	case velocity.IsZero():
		return course{From: at, Start: now, End: sim.Never}
	}
	return running(at, velocity, now, runTicks)
}

// impact is for a fireball and a player, whose velocities always differ.
func impact(a, b course, now sim.Tick) (sim.Tick, bool) {
	start := max(a.Start, b.Start)
	offset, velocity := a.at(start).Sub(b.at(start)), a.Velocity.Sub(b.Velocity)
	heading, speed := velocity.Unit(), velocity.Len()
	miss := offset.Cross(heading)
	if fmath.Abs(miss) > reach {
		return 0, false
	}
	halfChord, closest := fmath.Sqrt(float32((reach-miss)*(reach+miss))), -offset.Dot(heading)
	first := max(now, start, start+ceilTicks((closest-halfChord)/speed))
	return first, first <= min(a.End, b.End, start-ceilTicks(-((closest+halfChord)/speed)))
}

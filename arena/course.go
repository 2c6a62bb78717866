package arena

import (
	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

const ticksPerSecond = 1000

// course is a straight run at a steady speed. It makes a position a function of the tick, so that whatever follows one can sleep.
// Only differences of ticks become floats, and so it is as exact after weeks of play as in the first second.
type course struct {
	From     fmath.Vec // the position at Start
	Velocity fmath.Vec // per second
	Start    sim.Tick
	End      sim.Tick // the last tick that it covers
}

func standing(at fmath.Vec, now sim.Tick) course {
	return course{From: at, Start: now, End: sim.Never}
}

// running returns the course that lasts the given ticks, or until it has met a wall of the field if that comes first.
func running(from, velocity fmath.Vec, now, ticks sim.Tick, fieldSize float32) course {
	ticks = min(ticks, ticksToWall(from.X, velocity.X, fieldSize), ticksToWall(from.Y, velocity.Y, fieldSize))
	return course{From: from, Velocity: velocity, Start: now, End: now + ticks}
}

// ticksToWall is at least 1, since nothing can sleep for less.
func ticksToWall(x, velocity, fieldSize float32) sim.Tick {
	switch {
	case velocity > 0:
		return max(1, ceilTicks((fieldSize-x)/velocity))
	case velocity < 0:
		return max(1, ceilTicks(-x/velocity))
	}
	return sim.Never
}

// alongWalls takes from a velocity the part that pushes into a wall.
func alongWalls(at, velocity fmath.Vec, fieldSize float32) fmath.Vec {
	if at.X <= 0 && velocity.X < 0 || at.X >= fieldSize && velocity.X > 0 {
		velocity.X = 0
	}
	if at.Y <= 0 && velocity.Y < 0 || at.Y >= fieldSize && velocity.Y > 0 {
		velocity.Y = 0
	}
	return velocity
}

// at returns the position at a tick. In its last tick a course may pass a wall by a fraction of a step: see [inField].
func (c course) at(tick sim.Tick) fmath.Vec {
	return c.From.Add(c.Velocity.Scale(seconds(min(tick, c.End) - c.Start)))
}

// bounds holds what is left of the course.
func (c course) bounds(now sim.Tick) sim.Rect { return sim.Span(c.at(now), c.at(c.End)) }

func inField(at fmath.Vec, fieldSize float32) fmath.Vec {
	return at.Clamp(fmath.Vec{}, fmath.Vec{X: fieldSize, Y: fieldSize})
}

// impact returns the first tick, from now on, at which two courses are within reach of each other. It solves from the tick at
// which the later course began and not from now, so that a sleeper who asks again on waking gets the answer that it slept on.
func impact(a, b course, reach float32, now sim.Tick) (sim.Tick, bool) {
	start := max(a.Start, b.Start)
	enter, leave, ok := withinReach(a.at(start).Sub(b.at(start)), a.Velocity.Sub(b.Velocity), reach)
	if !ok {
		return 0, false
	}
	first := max(now, start, start+ceilTicks(enter))
	last := min(a.End, b.End, start-ceilTicks(-leave))
	return first, first <= last
}

// withinReach returns the span of seconds in which a point that starts at offset is within reach of the origin.
func withinReach(offset, velocity fmath.Vec, reach float32) (enter, leave float32, ok bool) {
	const always = 1 << 30
	heading, speed := velocity.Unit(), velocity.Len()
	if speed < 1.0/always {
		return -always, always, offset.Len() <= reach
	}
	// The closest approach is found first: the textbook quadratic subtracts two large squares, and loses grazing shots in float32.
	miss := offset.Cross(heading)
	if fmath.Abs(miss) > reach {
		return 0, 0, false
	}
	halfChord := fmath.Sqrt(float32((reach - miss) * (reach + miss)))
	closest := -offset.Dot(heading)
	return (closest - halfChord) / speed, (closest + halfChord) / speed, true
}

func seconds(ticks sim.Tick) float32 { return float32(ticks) / ticksPerSecond }

// ceilTicks saturates at about 24 days either way, which is longer than any course and safe to add to a tick.
func ceilTicks(seconds float32) sim.Tick {
	return sim.Tick(fmath.Int32(fmath.Ceil(float32(seconds * ticksPerSecond))))
}

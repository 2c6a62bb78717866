package arena

import (
	"math/rand/v2"
	"testing"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

func randomCourse(r *rand.Rand, speed float32) course {
	from := fmath.Vec{X: 400 + 200*r.Float32(), Y: 400 + 200*r.Float32()}
	velocity := fmath.FromAngle(2 * fmath.Pi * r.Float32()).Scale(speed)
	return running(from, velocity, sim.Tick(r.IntN(50)), 1000, 1000)
}

func TestImpactIsTheFirstTickWithinReach(t *testing.T) {
	const reach, rounding = 22, 0.001
	r := rand.New(rand.NewPCG(1, 1))
	impacts := 0
	for range 5000 {
		a, b := randomCourse(r, 600), randomCourse(r, float32(200*r.IntN(2)))
		const now = 50
		tick, ok := impact(a, b, reach, now)
		if ok {
			impacts++
			if gap := a.at(tick).Dist(b.at(tick)); gap > reach+rounding {
				t.Fatalf("%+v and %+v are %v apart at their impact, tick %d", a, b, gap, tick)
			}
		} else {
			tick = min(a.End, b.End) + 1
		}
		for earlier := sim.Tick(now); earlier < tick; earlier++ {
			if a.at(earlier).Dist(b.at(earlier)) < reach-rounding {
				t.Fatalf("%+v and %+v touch at tick %d, but impact gave %d, %v", a, b, earlier, tick, ok)
			}
		}
	}
	if impacts < 100 {
		t.Fatalf("only %d pairs met", impacts)
	}
}

func TestImpactIsTheSameWheneverItIsAskedAndHoweverOldTheMatch(t *testing.T) {
	const weeks = 1 << 32
	r := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		a, b := randomCourse(r, 600), randomCourse(r, 200)
		want, ok := impact(a, b, 22, 50)
		if got, again := impact(a, b, 22, want); ok && (!again || got != want) {
			t.Fatalf("%+v and %+v: slept until %d, and then got %d, %v", a, b, want, got, again)
		}
		a.Start, a.End, b.Start, b.End = a.Start+weeks, a.End+weeks, b.Start+weeks, b.End+weeks
		if got, late := impact(a, b, 22, weeks+50); late != ok || ok && got != weeks+want {
			t.Fatalf("%+v and %+v: got %d, %v; want %d, %v", a, b, got, late, weeks+want, ok)
		}
	}
}

func TestCoursesInStepTouchAtOnceOrNever(t *testing.T) {
	a := running(fmath.Vec{X: 100, Y: 100}, fmath.Vec{X: 200}, 0, 1000, 1000)
	b := running(fmath.Vec{X: 100, Y: 110}, fmath.Vec{X: 200}, 0, 1000, 1000)
	if tick, ok := impact(a, b, 11, 5); !ok || tick != 5 {
		t.Errorf("within reach: got %d, %v", tick, ok)
	}
	if tick, ok := impact(a, b, 9, 5); ok {
		t.Errorf("out of reach: got %d", tick)
	}
}

package sim_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

func rigExpectText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("got %q, which lacks %q", fmt.Sprint(got), part)
		}
	}
}

// runToError returns the error that stops the engine by a tick.
func (r *rig) runToError(tick sim.Tick) error {
	for r.now < tick {
		if err := r.tryFrame(16, math.MaxInt); err != nil {
			return err
		}
	}
	return nil
}

func TestAFaultOnFinalInputsStopsTheEngineAndNamesTheEntity(t *testing.T) {
	nan := float32(math.NaN())
	for want, fault := range map[string]func(h *herd, w sim.Wake, self *herdSheep){
		"herdSheep.Weight is NaN": func(_ *herd, _ sim.Wake, self *herdSheep) { self.Weight = nan },
		"panic: boom":             func(*herd, sim.Wake, *herdSheep) { panic("boom") },
		"given to Near": func(h *herd, w sim.Wake, _ *herdSheep) {
			for range h.sheep.Near(w, sim.Around(fmath.Vec{X: nan}, 1)) {
				t.Error("Near answered")
			}
		},
		"more than 1000 events": func(h *herd, w sim.Wake, _ *herdSheep) {
			for {
				h.sheep.Spawn(w, herdSheep{})
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, 10, 0)
			r.SetLimits(1000, 1000)
			r.runTo(16)
			id := r.sheepID(5)
			r.during = func(w sim.Wake, self *herdSheep) {
				if self.Wool > 0 {
					fault(r.herd, w, self)
				}
			}
			r.see(r.input(100, `{"sheep":5,"wool":1}`))
			r.runTo(601) // Bottom has not run it, so it could still be withdrawn
			err := r.runToError(700)
			rigExpectText(t, err, want, "tick 101", "sheep "+id.String(), "event order")
			rigExpect(t, "the next call", r.Advance(800), err)
		})
	}
}

func TestAGameThatSpawnsWithoutEndIsStopped(t *testing.T) {
	r := newRig(t, 1, 0)
	r.SetLimits(500, 1000)
	r.during = func(w sim.Wake, _ *herdSheep) {
		r.sheep.Spawn(w, herdSheep{})
		r.sheep.Spawn(w, herdSheep{})
	}
	rigExpectText(t, r.runToError(600), "tick 8", "more than 500 entities", "spawn of sheep")
}

func TestAFaultOnAnInputThatIsWithdrawnHarmsNothing(t *testing.T) {
	for _, tick := range []sim.Tick{300, 550, 605} { // met by DeepUpwell, FastSurfacing and the Present
		r := newRig(t, 10, 30)
		r.runTo(600)
		r.during = func(_ sim.Wake, self *herdSheep) {
			if self.Wool > 0 {
				panic("boom")
			}
		}
		r.see(r.input(tick, `{"sheep":5,"wool":1}`))
		r.runTo(650)
		r.withdraw()
		r.runTo(1200)
		rigExpect(t, "rebuilds", r.Stats().Rebuilds, 1)
		r.checkPresent()
	}
}

func TestAWakeThatIsKeptIsCaughtWithBothLayersAndTicks(t *testing.T) {
	r := newRig(t, 1, 0)
	r.runTo(100)
	var kept []sim.Wake
	r.during = func(w sim.Wake, _ *herdSheep) {
		kept = append(kept, w)
		kept[0].Uint64()
	}
	r.see(r.input(110, `{"wool":1}`))
	r.runTo(120)
	r.see(r.input(50, `{"wool":1}`))
	rigExpectText(t, r.runToError(140), "a wake of present_surface at tick 111", "in a wake of fast_surfacing at tick 51")
}

func TestBottomReportsAGameThatIsNotDeterministic(t *testing.T) {
	r := newRig(t, 10, 0)
	r.runTo(600)
	id, calls := r.sheepID(5), uint32(0)
	r.during = func(_ sim.Wake, self *herdSheep) {
		calls++
		self.Seen = calls
	}
	r.see(r.input(700, `{"sheep":5,"wool":1}`))
	r.runTo(2000)
	found := r.TakeDivergences()
	rigExpect(t, "divergences", len(found), 1)
	rigExpectText(t, found[0], "in tick 701, entity "+id.String(), "Seen is 2 in one world and 1 in the other")
	rigExpect(t, "rebuilds", r.Stats().Rebuilds, 1)
}

func TestBottomFindsAMissedReadAndMendsThePresent(t *testing.T) {
	r := newRig(t, 10, 50)
	r.MissReads(false, true)
	r.runTo(600)
	r.see(r.input(500, `{"sheep":5,"wool":1}`))
	r.runTo(1200)
	rigExpect(t, "divergences", r.Stats().Divergences, 1)
	r.checkPresent()
}

func TestStarvedCorrectionsEndInARebuildAndThePresentStaysOnTime(t *testing.T) {
	r := newRig(t, 10, 20)
	r.runTo(600)
	for r.now < 3000 {
		r.see(r.input(r.now-400, `{"sheep":5,"wool":1}`))
		r.frame(16, 0)
		rigExpect(t, "the Present", r.Tick(sim.PresentSurface), r.now)
	}
	if r.Stats().Rebuilds == 0 {
		t.Error("corrections fell ever further behind, and there was no rebuild")
	}
	for range 1000 / 16 {
		r.frame(16, 0)
	}
	r.checkPresent()
}

func TestAMemberWhoseInputsAreAllDeepNeedsNoRebuild(t *testing.T) {
	r := newRig(t, 10, 20)
	r.runTo(600)
	for r.now < 5000 {
		r.see(r.input(r.now-400, `{"sheep":5,"wool":1}`))
		r.frame(16, 1000)
	}
	rigExpect(t, "rebuilds", r.Stats().Rebuilds, 0)
}

func TestThePresentNeverGoesBack(t *testing.T) {
	r := newRig(t, 1, 0)
	r.runTo(10)
	rigExpectText(t, r.Advance(9), "from tick 10 to 9")
	r.runTo(20)
}

func TestEachEffectIsPredictedOnceAndSettledOnce(t *testing.T) {
	r := newRig(t, 10, 0)
	r.WatchEffects()
	r.runTo(600)
	r.see(r.input(600, `{"sheep":5,"wool":1}`))
	r.runTo(650)
	for range 3 { // each reruns tick 601, and has its own effect come and go
		r.see(r.input(560, `{"sheep":5,"wool":2}`))
		r.frame(1, math.MaxInt)
		r.withdraw()
		r.frame(1, math.MaxInt)
	}
	r.see(r.input(r.now-500, `{"sheep":6,"wool":3}`)) // Bottom runs it first
	r.runTo(2000)
	var got []string
	for _, e := range r.TakeEffects() {
		got = append(got, fmt.Sprintf("%d %s %s", e.Tick, e.Status, e.JSON))
	}
	rigExpect(t, "effects", strings.Join(got, "\n"), `601 predicted {"kind":"bleat","wool":1}
561 predicted {"kind":"bleat","wool":2}
157 predicted {"kind":"bleat","wool":3}
157 confirmed {"kind":"bleat","wool":3}
561 cancelled {"kind":"bleat","wool":2}
601 confirmed {"kind":"bleat","wool":1}`)
}

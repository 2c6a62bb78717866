package sim_test

import (
	"testing"

	"github.com/thermocline/thermocline/sim"
)

func TestACaptureIsBottomAtItsTickWhateverTheStride(t *testing.T) {
	want := rigInFlight(t)
	r := newRig(t, 12, 40)
	r.see(r.input(99, `{"sheep":5,"wool":9}`))
	r.CaptureAt(100)
	r.frame(900, 0)
	got, ok := r.TakeCapture()
	if !ok || r.Tick(sim.Bottom) <= 100 {
		t.Fatalf("Bottom is at %d, and whether there is a capture is %v", r.Tick(sim.Bottom), ok)
	}
	rigExpect(t, "the tick", got.Tick, 100)
	rigExpect(t, "the hash", got.Hash, want.Hash())
	rigExpect(t, "the snapshot", string(got.Snapshot), string(want.AppendSnapshot(nil)))
}

func TestOneRequestGivesOneCaptureAndAPastTickNone(t *testing.T) {
	r := rigInFlight(t)
	for _, step := range []struct {
		tick sim.Tick
		want bool
	}{{100, true}, {100, false}, {-1, false}, {99, false}, {101, false}, {100, true}} {
		r.CaptureAt(step.tick)
		if _, ok := r.TakeCapture(); ok != step.want {
			t.Errorf("asked for tick %d with Bottom at 100, whether there is a capture is %v", step.tick, ok)
		}
	}
}

package sim_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/thermocline/thermocline/sim"
)

func TestAForkTouchesNoEntity(t *testing.T) {
	r := newRig(t, herdSize, 10_000)
	r.runTo(600)
	before := r.Counters()
	r.see(r.input(200, `{"sheep":1,"wool":1}`))
	r.see(r.input(500, `{"sheep":2,"wool":1}`))
	r.frame(0, 0)
	rigExpect(t, "layers", fmt.Sprint(r.Layers()),
		"[{bottom 100} {deep_upwell 200} {thermocline 450} {fast_surfacing 500} {present_surface 600}]")
	rigExpect(t, "counters after two forks", r.Counters(), before)
}

func TestALateInputRerunsOnlyTheWakesThatItAffects(t *testing.T) {
	// Sheep n wakes in tick 1+n%1000, so each column wakes together.
	r := newRig(t, herdSize, 1000)
	r.runTo(140)
	before := r.Counters().Visits
	r.see(r.input(10, `{"sheep":5050,"wool":3}`))
	r.frame(0, math.MaxInt)

	// Of the wakes of 139 columns, these run again. The shepherd and the sheep in column 50,
	// for the order. The 3 sheep of column 49 that see its wool, and so differ.
	// The 5 beside those in column 50, and of those again 3 differ; likewise 5 in
	// column 51. The 5 in column 52 look at sheep that differ, and come out equal.
	const want = 2 + 3 + 5 + 5 + 5
	rigExpect(t, "wakes re-run", r.Stats().WakesRerun, want)
	rigExpect(t, "entities visited", r.Counters().Visits-before, want)
	rigExpect(t, "surfacings", r.Stats().FastSurfacings, 1)
	r.checkPresent()
}

func TestAnEqualResultStopsTheSpread(t *testing.T) {
	r := newRig(t, 5000, 1000)
	r.runTo(140)
	r.see(r.input(10, `{"sheep":2050,"wool":0}`))
	r.frame(0, math.MaxInt)
	rigExpect(t, "wakes re-run", r.Stats().WakesRerun, 2)
}

func TestAnIdleTickVisitsNoEntity(t *testing.T) {
	r := newRig(t, herdSize, 0)
	// An alarm that an early wake has moved leaves nothing to visit either.
	r.see(r.input(10, `{"sheep":5,"nap":1000}`))
	r.see(r.input(20, `{"sheep":5,"nap":9000}`))
	r.runTo(600)
	before := r.Counters().Visits
	r.runTo(5000)
	rigExpect(t, "entities visited", r.Counters().Visits, before)
}

func (r *rig) sheepID(number int32) sim.ID {
	var state struct {
		Entities []struct {
			ID     sim.ID
			Kind   string
			Number int32
		}
	}
	r.ok(json.Unmarshal(r.AppendState(nil, sim.PresentSurface, sim.Filter{}), &state))
	for _, e := range state.Entities {
		if e.Kind == "sheep" && e.Number == number {
			return e.ID
		}
	}
	r.t.Fatalf("no sheep %d", number)
	return 0
}

func TestAnEarlyWakeCancelsTheAlarmInThatLayerOnly(t *testing.T) {
	r := newRig(t, herdSize, 0)
	var rang []sim.Tick
	r.see(r.input(10, `{"sheep":5,"nap":689}`))
	r.runTo(600)
	id := r.sheepID(5)
	r.during = func(w sim.Wake, _ *herdSheep) {
		if w.Alarm() == w.Tick() {
			rang = append(rang, w.Tick())
		}
	}

	r.see(r.input(460, `{"sheep":5,"nap":1539}`))
	r.frame(10, 0)
	rigExpect(t, "the alarm in FastSurfacing", r.Alarm(sim.FastSurfacing, id), 2000)
	for _, role := range []sim.Role{sim.Bottom, sim.Thermocline, sim.PresentSurface} {
		rigExpect(t, "the alarm in "+role.String(), r.Alarm(role, id), 700)
	}
	for r.Stats().FastSurfacings == 0 {
		r.frame(10, 0)
	}
	r.runTo(1900)
	rigExpect(t, "alarms that rang, in any layer", fmt.Sprint(rang), "[700]") // in the Present, before it was replaced
	rigExpect(t, "the alarm in Bottom", r.Alarm(sim.Bottom, id), 2000)
}

func TestADeadVersionIsReusedOnceNoLayerCanSeeItAndNeverBefore(t *testing.T) {
	r := newRig(t, herdSize, 0)
	r.runTo(600)
	id, atRest := r.sheepID(5), r.Counters()
	r.see(r.input(600, `{"sheep":5,"kill":true}`)) // it dies in tick 601
	r.runTo(751)
	rigExpect(t, "in the Present", r.Alarm(sim.PresentSurface, id), -1)
	rigExpect(t, "in the Thermocline", r.Alarm(sim.Thermocline, id), sim.Never)

	// A fork could still need it while Bottom is at 601. Beside it is the mark of its death.
	r.runTo(1101)
	rigExpect(t, "versions with Bottom at 601", r.Counters().Versions, atRest.Versions+1)
	r.runTo(1102)
	rigExpect(t, "versions with Bottom at 602", r.Counters().Versions, atRest.Versions-1)

	before := r.Counters().Words
	r.see(r.input(1102, `{"sheep":6,"wool":1}`))
	r.runTo(1110)
	rigExpect(t, "fresh memory for the next sheep's version", r.Counters().Words-before, 0)
	r.see(r.input(1110, `{"sheep":7,"wool":1}`))
	r.runTo(1120)
	if r.Counters().Words == before {
		t.Fatal("one more version took no fresh memory, although none was free")
	}
}

func TestARisingLayerKeepsAliveWhatBottomHasPassed(t *testing.T) {
	r := newRig(t, 100, 7)
	r.runTo(600)
	r.see(r.input(101, `{"sheep":5,"wool":1}`))
	for r.Stats().FastSurfacings == 0 && r.Stats().Rebuilds == 0 {
		r.frame(16, 0)
		if since, _ := r.LayerInputs(sim.PresentSurface); since > 101 && r.Stats().Rebuilds == 0 {
			t.Fatalf("the history begins at %d, above the fork", since)
		}
	}
	r.checkPresent()
}

func TestAbandonedTimelinesLeaveNoVersionBehind(t *testing.T) {
	r := newRig(t, 40, 0)
	r.during = func(w sim.Wake, self *herdSheep) {
		if w.Alarm() == w.Tick() {
			r.sheep.Spawn(w, herdSheep{Number: int32(w.IntN(40))})
		}
	}
	r.runTo(600)
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 400 {
		order := fmt.Sprintf(`{"sheep":%d,"nap":%d,"kill":%t}`, random.IntN(40), random.IntN(300), random.IntN(8) == 0)
		input := r.input(r.now-sim.Tick(random.IntN(300)), order)
		input.Index = uint16(i)
		r.see(input)
		r.frame(8, random.IntN(20))
		if random.IntN(2) == 0 {
			r.withdraw()
		}
	}
	r.runTo(r.now + 1500)
	r.checkPresent()
	rigExpect(t, "rebuilds, which would hide a leak", r.Stats().Rebuilds, 0)
	entities := bytes.Count(r.AppendState(nil, sim.PresentSurface, sim.Filter{}), []byte(`"kind"`))
	rigExpect(t, "versions in use", r.Counters().Versions, entities)
}

func TestSteadyPlayAllocatesNothing(t *testing.T) {
	r := newRig(t, 200, 100)
	order := r.input(0, `{"sheep":150,"wool":1}`)
	r.final = make([]sim.Input, 0, 1000)
	play := func() {
		for frame := range 25 {
			order.Tick = max(0, r.now-60)
			if frame == 0 {
				order.Tick = max(0, r.now-300)
			}
			order.Index++
			r.see(order)
			r.frame(16, math.MaxInt)
		}
	}
	for r.now < 12_000 {
		play()
	}
	before := r.Counters().Words
	fewest := math.Inf(1) // the count is the whole process's, and the runtime may allocate at any time
	for range 5 {
		// Play twice between two checkpoints, which allocate the JSON that they hand out.
		r.runTo(r.now/1000*1000 + 1520)
		fewest = min(fewest, testing.AllocsPerRun(1, play))
	}
	rigExpect(t, "allocations in 25 frames", fewest, 0)
	rigExpect(t, "fresh memory for versions", r.Counters().Words, before)
	rigExpect(t, "rebuilds", r.Stats().Rebuilds, 0)
	r.checkPresent()
}

func TestAHashCostsWhatChanged(t *testing.T) {
	r := newRig(t, herdSize, 0)
	r.runTo(1600)
	before := r.Counters().Hashed
	r.see(r.input(1600, `{"sheep":5,"wool":1}`))
	r.runTo(2600)
	if hashed := r.Counters().Hashed - before; hashed != 2 {
		t.Fatalf("%d entities were hashed for a change to 2", hashed)
	}
}

func TestAnInputWithdrawnBeforeItSurfacesCostsNothing(t *testing.T) {
	r := newRig(t, 100, 50)
	r.runTo(600)
	before := r.LayerSnapshot(sim.PresentSurface)
	r.see(r.input(500, `{"sheep":5,"wool":1}`))
	r.withdraw()
	r.frame(0, math.MaxInt)
	rigExpect(t, "surfacings", r.Stats().FastSurfacings, 0)
	rigExpect(t, "the Present is unchanged", bytes.Equal(before, r.LayerSnapshot(sim.PresentSurface)), true)
}

// BenchmarkFork forks both rising layers, in worlds of very different sizes.
func BenchmarkFork(b *testing.B) {
	for _, sheep := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(sheep), func(b *testing.B) {
			r := newRig(b, sheep, sheep/10)
			r.runTo(600)
			deep, shallow := r.input(200, `{"sheep":1,"wool":1}`), r.input(500, `{"sheep":2,"wool":1}`)
			r.Apply(sim.Update{Seen: []sim.Input{deep, shallow}})
			for b.Loop() {
				r.Refork()
			}
			rigExpect(b, "layers", len(r.Layers()), 5)
		})
	}
}

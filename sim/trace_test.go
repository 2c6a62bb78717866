package sim_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/thermocline/thermocline/sim"
)

func newTracedRig(t *testing.T) *rig {
	t.Helper()
	r := newRig(t, 100, 0)
	r.runTo(1000)
	r.WatchLayers()
	return r
}

func TestALateInputIsTracedWithTheLayerThatCarriesItAndWhatItTouched(t *testing.T) {
	r := newTracedRig(t)
	r.see(r.input(940, `{"sheep":5,"wool":1}`))
	r.frame(10, math.MaxInt)
	got, err := json.Marshal(r.TakeTrace())
	r.ok(err)
	var trace sim.Trace
	r.ok(json.Unmarshal(got, &trace))
	sheep := trace.Climbs[0].Entities[1]
	rigExpect(t, "the trace", string(got), `{"tick":1010,"thermocline":860,"bottom":510,"final_before":510,`+
		`"late":[{"at":1000,"tick":940,"player":1}],"climbs":[`+
		`{"at":1010,"layer":1,"role":"fast_surfacing","from":940,"to":960,"wakes":2,"entities":["0000000000000001","`+sheep.String()+`"]},`+
		`{"at":1010,"layer":1,"role":"fast_surfacing","from":960,"to":1010,"wakes":0}]}`)
	again := r.TakeTrace()
	rigExpect(t, "entries taken twice", len(again.Late)+len(again.Climbs), 0)
}

func TestADeepUpwellIsTracedAsOneLayerFromItsForkToThePresent(t *testing.T) {
	r := newTracedRig(t)
	r.see(r.input(700, `{"sheep":5,"wool":1}`))
	r.runTo(2000)
	trace := r.TakeTrace()
	rigExpect(t, "late inputs, though it also became final", len(trace.Late), 1)
	reached, roles := sim.Tick(700), []string{}
	for _, climb := range trace.Climbs {
		rigExpect(t, "layer", climb.Layer, 1)
		rigExpect(t, "from", climb.From, reached)
		reached, roles = climb.To, append(roles, climb.Role)
	}
	rigExpect(t, "the last climb's end", reached, trace.Climbs[len(trace.Climbs)-1].At)
	if !slices.Equal(slices.Compact(roles), []string{"deep_upwell", "fast_surfacing"}) {
		t.Errorf("its roles were %v", roles)
	}
}

func TestOnlyNewsBehindThePresentIsTracedAsLate(t *testing.T) {
	r := newTracedRig(t)
	r.see(r.input(1000, `{"sheep":5,"wool":1}`))
	late := r.input(900, `{"sheep":6,"wool":1}`)
	r.see(late)
	r.Apply(sim.Update{Seen: []sim.Input{late}})
	r.withdraw()
	want := []sim.LateInput{{At: 1000, Tick: 900, Player: 1}, {At: 1000, Tick: 900, Player: 1, Withdrawn: true}}
	if got := r.TakeTrace().Late; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestATraceIsEmptyUnwatchedAndBoundedWatched(t *testing.T) {
	r := newRig(t, 100, 0)
	r.runTo(100)
	play := func() sim.Trace {
		for range 1100 {
			r.see(r.input(r.now-5, `{"sheep":5,"wool":1}`))
			r.frame(1, math.MaxInt)
		}
		return r.TakeTrace()
	}
	trace := play()
	rigExpect(t, "unwatched entries", len(trace.Late)+len(trace.Climbs), 0)
	r.WatchLayers()
	trace = play()
	rigExpect(t, "late inputs", len(trace.Late), 1024)
	rigExpect(t, "climbs", len(trace.Climbs), 1024)
	rigExpect(t, "the newest", trace.Climbs[1023].To, r.now)
}

func TestWakesThatARisingLayerLeavesAloneCountAsReused(t *testing.T) {
	r := newRig(t, 100, 100) // one sheep wakes in each tick
	r.runTo(1030)
	r.see(r.input(1010, `{"sheep":70,"wool":1}`))
	r.frame(10, math.MaxInt)
	rigExpect(t, "run again", r.Stats().WakesRerun, 2)
	rigExpect(t, "reused", r.Stats().WakesReused, 30)
}

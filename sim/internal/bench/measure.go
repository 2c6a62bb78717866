package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/thermocline/thermocline/sim/internal/flat"
)

// result is how one contestant did in one world.
type result struct {
	name           string
	meanMs, p99Ms  float64
	memoryMB       float64
	allocsPerFrame float64
	memoryOverTime []float64 // MB after each part of the timed frames
	state          uint64
}

// A short run is at the mercy of whatever else the machine does, so a
// contestant runs again until its timed frames have taken this long.
const enoughMs = 3000

// compete plays a world through the contestants in turn, round after round, and
// returns the median run of each. It fails unless all end on the same state.
func compete(w world, names []string, parts, rounds int) ([]result, error) {
	s := newScript(w, w.frames)
	runs, spentMs := make([][]result, len(names)), make([]float64, len(names))
	for range rounds {
		for i, name := range names {
			if spentMs[i] >= enoughMs {
				continue
			}
			r, err := measure(name, w, s, parts)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", w.name, name, err)
			}
			if runs[i] = append(runs[i], r); r.state != runs[0][0].state {
				return nil, fmt.Errorf("%s: %s and %s end on different states", w.name, names[0], name)
			}
			spentMs[i] += r.meanMs * float64(w.frames)
		}
	}
	var medians []result
	for _, own := range runs {
		slices.SortFunc(own, func(a, b result) int { return cmp.Compare(a.meanMs, b.meanMs) })
		medians = append(medians, own[len(own)/2])
	}
	return medians, nil
}

func measure(name string, w world, s *script, parts int) (result, error) {
	times := make([]time.Duration, w.frames)
	r := result{name: name, memoryOverTime: make([]float64, parts)}
	debug.FreeOSMemory() // or the runtime would give back the last contestant's memory on this one's time
	empty := heapAfterCollection()
	c, err := newContestant(name, w, s)
	for n := 1; err == nil && n <= warmupFrames; n++ {
		err = c.frame(n)
	}
	for part := 0; err == nil && part < parts; part++ {
		first, end := part*w.frames/parts, (part+1)*w.frames/parts
		debug.FreeOSMemory()
		pprof.Do(context.Background(), pprof.Labels("timed", name), func(context.Context) {
			before := memoryStats().Mallocs
			err = timeFrames(c, warmupFrames+1+first, times[first:end])
			r.allocsPerFrame += float64(memoryStats().Mallocs-before) / float64(w.frames)
		})
		r.memoryOverTime[part] = (heapAfterCollection() - empty) / 1e6
	}
	if err != nil {
		return r, err
	}
	entities, err := c.finish()
	if err != nil {
		return r, err
	}
	slices.Sort(times)
	for _, t := range times {
		r.meanMs += 1000 * t.Seconds() / float64(len(times))
	}
	r.p99Ms, r.memoryMB, r.state = 1000*times[(len(times)*99+99)/100-1].Seconds(), r.memoryOverTime[parts-1], digest(entities)
	return r, nil
}

// timeFrames takes the lesser of two clocks. The wall's counts time that went to
// other programs, and the thread's counts the system call that reads it.
func timeFrames(c contestant, first int, times []time.Duration) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for i := range times {
		used, start := threadTime(), time.Now()
		if err := c.frame(first + i); err != nil {
			return err
		}
		times[i] = min(time.Since(start), threadTime()-used)
	}
	return nil
}

func memoryStats() (stats runtime.MemStats) {
	runtime.ReadMemStats(&stats)
	return stats
}

func heapAfterCollection() float64 {
	runtime.GC()
	return float64(memoryStats().HeapAlloc)
}

// digest covers every entity's alarm and state, in any order.
func digest(entities flat.Entities) (sum uint64) {
	for alarm, state := range entities {
		h := scramble(uint64(alarm))
		for ; len(state) > 0; state = state[8:] {
			h = scramble(h + binary.LittleEndian.Uint64(state))
		}
		sum += h
	}
	return sum
}

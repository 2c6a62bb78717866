package sim

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/thermocline/thermocline/sim/fmath"
)

func TestTheTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var fast table
	model := map[uint64]ref{}
	for range 20_000 {
		key, r := random.Uint64N(100), ref(random.IntN(3))
		if old := fast.swap(key, r); old != model[key] {
			t.Fatalf("key %d had %d, want %d", key, old, model[key])
		}
		model[key] = r
		first, want := random.Uint64N(8)<<61, 0
		last := first | (1<<61 - 1)
		for key, r := range model {
			if r != 0 && first <= spread(key) && spread(key) <= last {
				want++
			}
		}
		if got := len(fast.appendBucket(nil, first, last)); got != want {
			t.Fatalf("bucket %x has %d keys, want %d", first, got, want)
		}
	}
}

func TestTheGridAgreesWithASearchOfEverything(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	kind := NewKind[struct{}](NewGame("g", "1"), "k", 2).info
	vec := func() fmath.Vec {
		scale := []float32{0, 0.1, 1, 1, 1, 20, 1e9, 1e36}[random.IntN(8)]
		return fmath.Vec{X: float32(random.IntN(21) - 10), Y: float32(random.IntN(21) - 10)}.Scale(scale)
	}
	rect := func() Rect { corner := vec(); return Span(corner, corner.Add(vec())) }
	h := newHistory(emptyFlatWorld(&rules{Game: kind.game}))
	s := h.store
	for tick := range Tick(3000) {
		// Half of the versions keep the place of the one before, and so are carried.
		id, bounds := ID(1+random.IntN(60)), rect()
		if before := h.versionAt(id, tick); before != nil && random.IntN(2) == 0 {
			bounds = before.bounds.Grow(float32(random.IntN(2)) / 8)
		}
		r, _ := s.add(&version{id: id, bounds: bounds, level: kind.levelFor(bounds), from: tick + 1, alarm: Never})
		if h.tick = tick + 1; tick > 100 && random.IntN(4) == 0 {
			s.at(r).from -= Tick(random.IntN(100))
			h.splice(id, s.at(r).from, r)
		} else {
			h.push(id, r)
		}
		l, area := layer{world: &h.world, tick: h.tick - Tick(random.IntN(2)*random.IntN(100))}, rect()
		got := l.appendNear(nil, 0, area, 0)
		want := slices.DeleteFunc(l.all(), func(v *version) bool { return !v.bounds.Overlaps(area) })
		if !slices.Equal(got, want) {
			t.Fatalf("%v at tick %d has %d versions, want %d", area, l.tick, len(got), len(want))
		}
	}
}

func TestTheFootprintsOfAreasThatOverlapMeet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	kind := NewKind[struct{}](NewGame("g", "1"), "k", 2).info
	vec := func() fmath.Vec {
		return fmath.Vec{X: random.Float32() - 0.5, Y: random.Float32() - 0.5}.Scale([]float32{0, 5, 130, 1e36}[random.IntN(4)])
	}
	apart := 0
	for range 20_000 {
		var a, b footprint
		first, second := Span(vec(), vec()), Span(vec(), vec())
		a.addArea(kind, &first)
		b.addArea(kind, &second)
		if !a.meets(b) {
			if apart++; first.Overlaps(second) {
				t.Fatalf("%v and %v overlap, and their footprints do not meet", first, second)
			}
		}
	}
	if apart == 0 {
		t.Fatal("all footprints meet")
	}
}

func TestTheHashSorterSortsAnyKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var sorter hashSorter[uint64]
	for size := range 300 {
		keys, shift := make([]uint64, size), random.IntN(3)*30
		for i := range keys {
			keys[i] = random.Uint64() >> shift
		}
		want := slices.Sorted(slices.Values(keys))
		if sorter.sort(keys); !slices.Equal(keys, want) {
			t.Fatalf("%d keys below 2^%d are out of order", size, 64-shift)
		}
	}
}

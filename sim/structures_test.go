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
	s := newStore([]*kindInfo{kind})
	g := newGrid(s.kinds)
	vec := func() fmath.Vec {
		scale := []float32{0, 0.1, 1, 1, 1, 20, 1e9, 1e36}[random.IntN(8)]
		return fmath.Vec{X: float32(random.IntN(21) - 10), Y: float32(random.IntN(21) - 10)}.Scale(scale)
	}
	rect := func() Rect { corner := vec(); return Span(corner, corner.Add(vec())) }
	var model []*version
	for id := range ID(5000) {
		bounds, from := rect(), Tick(random.IntN(5))
		r, v := s.add(&version{id: id, bounds: bounds, level: kind.levelFor(bounds), from: from})
		v.until = from + 1 + Tick(random.IntN(9))
		g.add(s, r)
		if model = append(model, v); len(model) > 200 {
			i := random.IntN(len(model))
			g.remove(s, model[i])
			model = slices.Delete(model, i, i+1)
		}
		q := query{area: rect(), tick: Tick(random.IntN(10))}
		got := g.appendMatches(nil, s, &q)
		sortByID(got)
		want := slices.DeleteFunc(slices.Clone(model), func(v *version) bool {
			return q.tick < v.from || q.tick >= v.until || !v.bounds.Overlaps(q.area)
		})
		if !slices.Equal(got, want) {
			t.Fatalf("%+v found %d versions, want %d", q, len(got), len(want))
		}
	}
}

package sim

import (
	"crypto/sha256"
	"maps"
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
	}
}

// merkleSum is the tree's definition, with nothing kept from one call to the next.
func merkleSum(leaves map[uint64]hashSum, keys []uint64, fixedBits int) hashSum {
	if len(keys) <= bucketSize {
		text := []byte{tagBucket}
		for _, key := range keys {
			sum := leaves[key]
			text = append(text, sum[:]...)
		}
		return sha256.Sum256(text)
	}
	text := []byte{tagBranch}
	for i := range branches {
		own := slices.DeleteFunc(slices.Clone(keys), func(key uint64) bool { return branchOf(key, fixedBits) != i })
		sum := merkleSum(leaves, own, fixedBits+branchBits)
		text = append(text, sum[:]...)
	}
	return sha256.Sum256(text)
}

func TestTheMerkleTreeAgreesWithItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var tree merkleTree
	leaves := map[uint64]hashSum{}
	for round := range 400 {
		for range random.IntN(100) {
			key := random.Uint64N(64) << (58 * random.UintN(2)) // half differ only in their last bits
			if random.IntN(20) < round%21 {
				tree.remove(key)
				delete(leaves, key)
			} else {
				sum := hashSum{byte(key), byte(round), byte(round >> 8)}
				tree.set(key, &sum)
				leaves[key] = sum
			}
		}
		if tree.update(&tree.root); tree.root.sum != merkleSum(leaves, slices.Sorted(maps.Keys(leaves)), 0) {
			t.Fatalf("round %d, with %d leaves: the sums differ", round, len(leaves))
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

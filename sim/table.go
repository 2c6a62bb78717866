package sim

import "math/bits"

// table maps keys to refs by linear probing. Unlike a Go map it is one flat
// array, which is copied in bulk. The zero table is empty.
type table struct {
	slots []slot
	count int
	shift uint8
}

type slot struct {
	key uint64
	ref ref // zero in an empty slot
}

// spread scatters keys one to one. It is part of the world hash's definition.
func spread(key uint64) uint64 {
	key *= 0x9e3779b97f4a7c15
	return (key ^ key>>32) * 0x9e3779b97f4a7c15
}

func (t *table) home(key uint64) int { return int(spread(key) >> (t.shift & 63)) }

// probe returns the key's slot, or the empty one where it would go.
func (t *table) probe(key uint64) int {
	i := t.home(key)
	for t.slots[i].ref != 0 && t.slots[i].key != key {
		i = (i + 1) & (len(t.slots) - 1)
	}
	return i
}

func (t *table) get(key uint64) ref {
	if t.count == 0 {
		return 0
	}
	return t.slots[t.probe(key)].ref
}

// swap sets a key's ref, or removes the key if r is zero, and returns the old ref.
func (t *table) swap(key uint64, r ref) ref {
	if 2*t.count >= len(t.slots) {
		t.grow()
	}
	i := t.probe(key)
	old := t.slots[i].ref
	t.slots[i] = slot{key, r}
	switch {
	case old == 0 && r != 0:
		t.count++
	case old != 0 && r == 0:
		t.count--
		t.closeGap(i)
	}
	return old
}

// closeGap moves back the keys that a new gap would hide from probe.
func (t *table) closeGap(gap int) {
	mask := len(t.slots) - 1
	for i := (gap + 1) & mask; t.slots[i].ref != 0; i = (i + 1) & mask {
		if (i-t.home(t.slots[i].key))&mask >= (i-gap)&mask {
			t.slots[gap], t.slots[i], gap = t.slots[i], slot{}, i
		}
	}
}

func (t *table) grow() {
	old := t.slots
	t.slots = make([]slot, max(16, 2*len(old)))
	t.shift = uint8(64 - bits.TrailingZeros(uint(len(t.slots))))
	for _, s := range old {
		if s.ref != 0 {
			t.slots[t.probe(s.key)] = s
		}
	}
}

func (t *table) copyFrom(from *table) {
	*t = table{append(t.slots[:0], from.slots...), from.count, from.shift}
}

// prefetch starts loading a key's slot, and returns a number for [store.prefetched].
func (t *table) prefetch(key uint64) uint64 {
	if t.count == 0 {
		return 0
	}
	return t.slots[t.home(key)].key
}

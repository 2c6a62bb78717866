package sim

import "math/bits"

// footprint sums up what a wake depended on, or what differs in a rising layer.
// If two do not meet, the wake read nothing that differs, and its reads need no
// look. Each word is two sets of 32 bits, and words meet if both their sets do.
type footprint struct {
	ids    uint64 // two hashes of each id
	places uint64 // columns and rows of each kind's finest cells, modulo 32
}

func (f *footprint) addID(id ID) {
	h := uint64(id) * 0x9e3779b97f4a7c15
	f.ids |= 1<<(h>>59) | 1<<(32+h>>54%32)
}

func (f *footprint) addArea(kind *kindInfo, area *Rect) {
	b := boxOf(area, kind.stepsPerUnit)
	span := func(first, last int64) uint64 {
		first, last = first>>stepBits, last>>stepBits
		return uint64(bits.RotateLeft32(uint32(uint64(2)<<uint(min(last-first, 31))-1), int(first%32)))
	}
	f.places |= span(b.left, b.right) | span(b.top, b.bottom)<<32
}

func (f footprint) meets(o footprint) bool {
	ids, places := f.ids&o.ids, f.places&o.places
	return (ids>>32)*uint64(uint32(ids))|(places>>32)*uint64(uint32(places)) != 0
}

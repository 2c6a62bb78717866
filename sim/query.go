package sim

import "slices"

// A query goes in stages: cells, then their blocks, then versions. Each stage is
// a short loop whose loads do not depend on each other, so their waits overlap.

// visit is a cell that a query looks into.
type visit struct {
	head ref
	// sieve has, for each side of a mark, the most that can overlap the area, plus 128.
	sieve mark
}

const wideOpen = ^mark(0)

// admits returns 1 if no side of m exceeds the sieve's, and else 0. It has no branch to mispredict.
func (sieve mark) admits(m mark) int {
	const guards = 0x80808080
	return int((uint64(^(sieve-m)&guards) - 1) >> 63)
}

// sieveAlong returns the two sides of a sieve along one axis, for a cell that starts at origin.
func sieveAlong(least, most, origin int64) mark {
	return mark(min(most-origin, maxMark)|(maxMark-min(max(least-origin, 0), maxMark))<<16) | 0x800080
}

// appendNewest appends the newest versions of a kind that overlap an area, in no particular order.
func (g *grid) appendNewest(dst []*version, s *store, kind uint16, area *Rect) []*version {
	g.candidates = g.candidates[:0]
	for i := range g.kinds[kind] {
		if l := &g.kinds[kind][i]; l.cells.heads.count > 0 && l.extent.Overlaps(*area) {
			g.collect(l, &l.cells, area, 0)
		}
	}
	for _, r := range g.candidates {
		s.prefetch(s.at(r))
	}
	for _, r := range g.candidates {
		if v := s.at(r); v.bounds.Overlaps(*area) {
			dst = append(dst, v)
		}
	}
	return dst
}

// appendPast is appendNewest for a tick of a history.
func (g *grid) appendPast(dst []*version, s *store, kind uint16, area *Rect, tick Tick) []*version {
	g.candidates = g.candidates[:0]
	for i := range g.kinds[kind] {
		if l := &g.kinds[kind][i]; l.extent.Overlaps(*area) {
			// A mark says nothing of the versions that its own carries.
			g.collect(l, &l.cells, area, wideOpen)
			g.collect(l, &l.departed, area, wideOpen)
		}
	}
	for _, r := range g.candidates {
		s.prefetched += uint64(s.at(r).id)
	}
	for _, r := range g.candidates {
		v := s.at(r)
		for v.from > tick && v.older != 0 && s.at(v.older).cellBerth == 0 {
			v = s.at(v.older)
		}
		if v.bounds.Overlaps(*area) && v.from <= tick && tick < v.until && v.level != unplaced {
			s.prefetch(v)
			dst = append(dst, v)
		}
	}
	return dst
}

// collect adds to the candidates those on one of a level's shelves whose marks
// may overlap an area. Opened is added to each sieve.
func (g *grid) collect(l *gridLevel, from *shelf, area *Rect, opened mark) {
	if from.heads.count == 0 {
		return
	}
	g.listVisits(l, &from.heads, area)
	found := g.candidates
	for _, v := range g.visits {
		sieve := v.sieve | opened
		for r := v.head; r != 0; r = from.blocks[r].next {
			b, n := &from.blocks[r], len(found)
			found = slices.Grow(found, blockEntries)[:n+blockEntries]
			for i := range b.entries {
				found[n] = b.entries[i].ref
				n += sieve.admits(b.entries[i].mark) & int((uint32(i)-b.count)>>31)
			}
			found = found[:n]
		}
	}
	g.candidates = found
}

func (g *grid) listVisits(l *gridLevel, heads *table, area *Rect) {
	visits, b := g.visits[:0], boxOf(area, l.stepsPerUnit)
	left, right := max(0, b.left-l.width)>>stepBits, b.right>>stepBits
	top, bottom := max(0, b.top-l.height)>>stepBits, b.bottom>>stepBits
	// However large the area, a query costs no more than looking at every cell in use.
	if (right-left+1)*(bottom-top+1) > int64(len(heads.slots)) {
		for _, cell := range heads.slots {
			if x, y := int64(cell.key>>32), int64(uint32(cell.key)); cell.ref != 0 && left <= x && x <= right && top <= y && y <= bottom {
				visits = append(visits, visit{cell.ref, sieveAlong(b.left, b.right, x<<stepBits) | sieveAlong(b.top, b.bottom, y<<stepBits)<<8})
			}
		}
		g.visits = visits
		return
	}
	for x := left; x <= right; x++ {
		across := sieveAlong(b.left, b.right, x<<stepBits)
		for y := top; y <= bottom; y++ {
			head := heads.slots[heads.probe(cellKey(x, y))].ref
			visits = append(visits, visit{head, across | sieveAlong(b.top, b.bottom, y<<stepBits)<<8})
		}
	}
	g.visits = visits
}

package sim

import "math"

const (
	gridLevels      = 24
	unplaced        = math.MaxUint8 // the level of a version that has no bounds
	defaultCellSize = 64
)

// grid finds versions by their bounds. Each kind has levels whose cells double
// in size. A version is in one cell only: that of its least corner, on the first
// level whose cells are as large as it is. So a long flight costs no more to
// file than a point.
type grid struct {
	kinds [][]gridLevel
}

type gridLevel struct {
	cells   table
	perUnit float64 // 1 / the size of a cell
	// These cover every version since the level was last empty.
	extent        Rect
	width, height float64
}

func newGrid(kinds []*kindInfo) grid { return grid{make([][]gridLevel, len(kinds))} }

func (k *kindInfo) finestCell() float64 {
	if k.cellSize == 0 {
		return defaultCellSize
	}
	return float64(k.cellSize)
}

func (k *kindInfo) levelFor(bounds Rect) uint8 {
	width, height := bounds.size()
	level := uint8(0)
	for cell := k.finestCell(); (cell < width || cell < height) && level < gridLevels-1; cell *= 2 {
		level++
	}
	return level
}

// size errs on the large side, so that rounding never hides a version.
func (r Rect) size() (width, height float64) {
	const slack = 1 + 1e-9
	return float64((float64(r.Max.X) - float64(r.Min.X)) * slack), float64((float64(r.Max.Y) - float64(r.Min.Y)) * slack)
}

func (l *gridLevel) cell(x float64) int64 {
	const limit = 1 << 29
	scaled := float64(x*l.perUnit) + limit
	switch {
	case scaled <= 0:
		return 0
	case scaled >= 2*limit:
		return 2 * limit
	}
	return int64(scaled)
}

func cellKey(x, y int64) uint64 { return uint64(x<<32 | y) }

func (l *gridLevel) keyOf(v *version) uint64 {
	return cellKey(l.cell(float64(v.bounds.Min.X)), l.cell(float64(v.bounds.Min.Y)))
}

func (g *grid) add(s *store, r ref) {
	v := s.at(r)
	if v.level == unplaced {
		return
	}
	for n := len(g.kinds[v.kind]); n <= int(v.level); n++ {
		g.kinds[v.kind] = append(g.kinds[v.kind], gridLevel{perUnit: 1 / math.Ldexp(s.kinds[v.kind].finestCell(), n)})
	}
	l := &g.kinds[v.kind][v.level]
	if l.cells.count == 0 {
		l.extent, l.width, l.height = v.bounds, 0, 0
	}
	if e := l.extent; v.bounds.Min.X < e.Min.X || v.bounds.Min.Y < e.Min.Y || v.bounds.Max.X > e.Max.X || v.bounds.Max.Y > e.Max.Y {
		l.extent = Rect{e.Min.Min(v.bounds.Min), e.Max.Max(v.bounds.Max)}
	}
	if width, height := v.bounds.size(); width > l.width || height > l.height {
		l.width, l.height = max(l.width, width), max(l.height, height)
	}
	l.cells.insert(s, cellList, l.keyOf(v), r)
}

func (g *grid) remove(s *store, v *version) {
	if v.level != unplaced {
		l := &g.kinds[v.kind][v.level]
		l.cells.remove(s, cellList, l.keyOf(v), v)
	}
}

// query asks for the versions of a kind that overlap an area at a tick.
type query struct {
	area Rect
	tick Tick
	kind uint16
	one  bool // any one answer is enough
}

// appendMatches appends the answers to q, in no particular order.
func (g *grid) appendMatches(dst []*version, s *store, q *query) []*version {
	levels := g.kinds[q.kind]
	for i := range levels {
		if l := &levels[i]; l.cells.count > 0 && l.extent.Overlaps(q.area) {
			dst = l.appendMatches(dst, s, q)
		}
	}
	return dst
}

func (l *gridLevel) appendMatches(dst []*version, s *store, q *query) []*version {
	left, right := l.cell(float64(q.area.Min.X)-l.width), l.cell(float64(q.area.Max.X))
	top, bottom := l.cell(float64(q.area.Min.Y)-l.height), l.cell(float64(q.area.Max.Y))
	// However large the area, a query costs no more than looking at every cell in use.
	if (right-left+1)*(bottom-top+1) > int64(len(l.cells.slots)) {
		for _, cell := range l.cells.slots {
			dst = q.appendCell(dst, s, cell.ref)
		}
		return dst
	}
	for x := left; x <= right; x++ {
		for y := top; y <= bottom; y++ {
			if first := l.cells.get(cellKey(x, y)); first != 0 {
				dst = q.appendCell(dst, s, first)
			}
		}
	}
	return dst
}

func (q *query) appendCell(dst []*version, s *store, r ref) []*version {
	for r != 0 && (!q.one || len(dst) == 0) {
		v := s.at(r)
		if v.until <= q.tick {
			break
		}
		if v.from <= q.tick && v.bounds.Overlaps(q.area) {
			dst = append(dst, v)
		}
		r = v.links[cellList].next
	}
	return dst
}

func (g *grid) copyFrom(from *grid) {
	for kind, levels := range from.kinds {
		g.kinds[kind] = resized(g.kinds[kind], len(levels))
		for i, level := range levels {
			cells := g.kinds[kind][i].cells
			cells.copyFrom(&level.cells)
			level.cells = cells
			g.kinds[kind][i] = level
		}
	}
}

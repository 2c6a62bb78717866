package sim

import "math"

const (
	gridLevels      = 24
	unplaced        = math.MaxUint8 // the level of a version that has no bounds
	defaultCellSize = 64
	// Places are measured in steps, of which a cell is 64 wide.
	stepBits = 6
)

// grid finds versions by their bounds. Each kind has levels whose cells double
// in size. A version is in one cell only: that of its least corner, on the first
// level whose cells are as large as it is. So a long flight costs no more to
// file than a point.
//
// A history's grid also finds replaced versions. One that has the cell of its
// successor, as most do, is carried: it is in no cell, and is found through that
// successor. The others are among the level's departed.
type grid struct {
	kinds  [][]gridLevel
	visits []visit // scratch for a query
}

type gridLevel struct {
	cells, departed shelf
	reach
}

// reach covers every version that a level has had.
type reach struct {
	stepsPerUnit  float64
	used          bool
	extent        Rect
	width, height int64 // in steps
}

// box is a rectangle in steps.
type box struct{ left, top, right, bottom int64 }

// mark is a version's bounds in steps from its cell's corner, a byte to a side
// and never too small. It spares a query the wait for versions that it misses.
type mark uint32

const maxMark = 127

func newGrid(kinds []*kindInfo) grid { return grid{kinds: make([][]gridLevel, len(kinds))} }

func (k *kindInfo) finestCell() float64 {
	if k.cellSize == 0 {
		return defaultCellSize
	}
	return float64(k.cellSize)
}

func (k *kindInfo) levelFor(bounds Rect) uint8 {
	width, height := float64(bounds.Max.X)-float64(bounds.Min.X), float64(bounds.Max.Y)-float64(bounds.Min.Y)
	level := uint8(0)
	for cell := k.finestCell(); (cell < width || cell < height) && level < gridLevels-1; cell *= 2 {
		level++
	}
	return level
}

// steps never decreases as x grows, which is all that a query relies on.
func steps(x float32, perUnit float64) int64 {
	const limit = 1 << (29 + stepBits)
	scaled := float64(float64(x)*perUnit) + limit
	if scaled <= 0 {
		return 0
	}
	if scaled >= 2*limit {
		return 2 * limit
	}
	return int64(scaled) //lockstep:ignore the cases above bound it
}

func boxOf(r *Rect, stepsPerUnit float64) box {
	return box{steps(r.Min.X, stepsPerUnit), steps(r.Min.Y, stepsPerUnit), steps(r.Max.X, stepsPerUnit), steps(r.Max.Y, stepsPerUnit)}
}

func cellKey(x, y int64) uint64 { return uint64(x<<32 | y) }

func (b box) key() uint64 { return cellKey(b.left>>stepBits, b.top>>stepBits) }

func (b box) mark() mark {
	x, y := b.left>>stepBits<<stepBits, b.top>>stepBits<<stepBits
	return mark(b.left - x | (b.top-y)<<8 | max(0, maxMark-(b.right-x))<<16 | max(0, maxMark-(b.bottom-y))<<24)
}

func (l *gridLevel) keyOf(v *version) uint64 {
	return cellKey(steps(v.bounds.Min.X, l.stepsPerUnit)>>stepBits, steps(v.bounds.Min.Y, l.stepsPerUnit)>>stepBits)
}

// admit returns the level of a version that has bounds, having made it reach them.
func (g *grid) admit(s *store, v *version) (*gridLevel, box) {
	for n := len(g.kinds[v.kind]); n <= int(v.level); n++ {
		perUnit := math.Ldexp(s.kinds[v.kind].stepsPerUnit, -n)
		g.kinds[v.kind] = append(g.kinds[v.kind], gridLevel{reach: reach{stepsPerUnit: perUnit}})
	}
	l := &g.kinds[v.kind][v.level]
	if !l.used {
		l.used, l.extent, l.width, l.height = true, v.bounds, 0, 0
	}
	if e := &l.extent; v.bounds.Min.X < e.Min.X || v.bounds.Min.Y < e.Min.Y || v.bounds.Max.X > e.Max.X || v.bounds.Max.Y > e.Max.Y {
		l.extent = Rect{e.Min.Min(v.bounds.Min), e.Max.Max(v.bounds.Max)}
	}
	b := boxOf(&v.bounds, l.stepsPerUnit)
	l.width, l.height = max(l.width, b.right-b.left), max(l.height, b.bottom-b.top)
	return l, b
}

func (g *grid) add(s *store, r ref, v *version) {
	if v.level != unplaced {
		l, b := g.admit(s, v)
		v.cellBerth = l.cells.add(b.key(), r, b.mark())
	}
}

// remove takes out a version, be it the newest, departed, carried or unplaced.
func (g *grid) remove(s *store, v *version) {
	if v.cellBerth == 0 {
		return
	}
	l := &g.kinds[v.kind][v.level]
	from := &l.cells
	if v.until != Never {
		from = &l.departed
	}
	s.at(from.remove(l.keyOf(v), v.cellBerth)).cellBerth = v.cellBerth
	v.cellBerth = 0
}

// replace gives an old version's berth to its successor of the same kind, if they share a cell, and reports that.
func (g *grid) replace(s *store, old *version, r ref, v *version) (carried bool) {
	if v.level == old.level && v.level != unplaced {
		if l, b := g.admit(s, v); b.key() == l.keyOf(old) {
			v.cellBerth, old.cellBerth = old.cellBerth, 0
			l.cells.put(v.cellBerth, r, b.mark())
			return true
		}
	}
	g.remove(s, old)
	g.add(s, r, v)
	return false
}

// addPast files a version that has been replaced.
func (g *grid) addPast(s *store, r ref, v, successor *version) {
	if v.level == unplaced {
		return
	}
	if l, b := g.admit(s, v); v.level != successor.level || v.kind != successor.kind || b.key() != l.keyOf(successor) {
		v.cellBerth = l.departed.add(b.key(), r, 0)
	}
}

// shrink lets an empty grid forget how far it has reached.
func (g *grid) shrink() {
	for _, levels := range g.kinds {
		for i := range levels {
			levels[i].used = false
		}
	}
}

// copyFrom copies a grid that has no past.
func (g *grid) copyFrom(from *grid) {
	for kind, levels := range from.kinds {
		g.kinds[kind] = resized(g.kinds[kind], len(levels))
		for i := range levels {
			g.kinds[kind][i].reach = levels[i].reach
			g.kinds[kind][i].cells.copyFrom(&levels[i].cells)
		}
	}
}

package sim

import "slices"

// In a large world a wake mostly waits for memory, one load after another. The
// functions here make the loads of many wakes at once. They change no result.

const (
	// A smaller world stays in the cache.
	minLookaheadEntities = 1 << 15
	lookaheadWakes       = 16
	// Past these, what is loaded first would be gone again before its use.
	maxLookaheadReads = 64
	maxLookaheadCells = 16
)

// lookAhead loads what some wakes of another run of this tick have read, from the first on.
// Bottom has the Present's log for that, and nearly always asks the same questions.
func (r *runner) lookAhead(other *tickLog, first int) {
	w := r.layer.world
	if other == nil || first >= len(other.wakes) || w.living < minLookaheadEntities {
		return
	}
	reads := other.reads[other.readsStart(first):other.readsStart(min(first+lookaheadWakes, len(other.wakes)))]
	reads = reads[:min(len(reads), maxLookaheadReads)]
	for i, question := range reads {
		if question.id != 0 {
			w.store.prefetched += w.ids.prefetch(uint64(question.id))
		} else if !slices.ContainsFunc(reads[:i], func(o read) bool { return o.id == 0 && o.kind == question.kind }) {
			r.found = w.grid.prefetch(r.found, w.store, question.kind, reads[i:])
		}
	}
}

// prefetch loads the answers to those reads that ask for a kind. It returns scratch for its next call.
func (g *grid) prefetch(scratch []*version, s *store, kind uint16, reads []read) []*version {
	for i := range g.kinds[kind] {
		l := &g.kinds[kind][i]
		if l.cells.heads.count == 0 {
			continue
		}
		g.visits = g.visits[:0]
		for j := range reads {
			if question := &reads[j]; question.id == 0 && question.kind == kind {
				b := boxOf(&question.area, l.stepsPerUnit)
				if cells := l.cellsFor(b); cells.count() <= maxLookaheadCells {
					g.visits = appendVisits(g.visits, b, cells)
				}
			}
		}
		s.prefetched += l.cells.resolve(g.visits)
		scratch = g.appendSifted(scratch[:0], s, &l.cells, 0)
	}
	return scratch
}

// prefetchAlarms loads the blocks in which the alarms of some wakes are about to be filed.
func (x *index) prefetchAlarms(wakes []wakeRecord) {
	byTick := &x.alarms.byTick
	if x.living < minLookaheadEntities || byTick.heads.count == 0 {
		return
	}
	var loaded uint64
	for i := range wakes {
		home := byTick.heads.home(uint64(x.store.at(wakes[i].after).alarm))
		loaded += uint64(byTick.blocks[byTick.heads.slots[home].ref].next)
	}
	x.store.prefetched += loaded
}

// prefetchEntities loads the newest versions of some entities.
func (x *index) prefetchEntities(ids []ID) {
	if x.living < minLookaheadEntities {
		return
	}
	for _, id := range ids {
		if r := x.ids.slots[x.ids.home(uint64(id))].ref; r != 0 {
			x.store.prefetch(x.store.at(r))
		}
	}
}

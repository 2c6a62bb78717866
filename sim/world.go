package sim

import "slices"

// index finds the newest versions of entities: by id, by place and by alarm.
type index struct {
	store  *store
	ids    table
	grid   grid
	alarms alarms
	living int
	// stateBytes is the packed size of the living.
	stateBytes int64
}

func newIndex(s *store) index { return index{store: s, grid: newGrid(s.kinds)} }

// link files a version by place and by alarm.
func (x *index) link(r ref) {
	if v := x.store.at(r); v.status == alive {
		x.grid.add(x.store, r, v)
		x.alarms.add(r, v)
		x.living++
		x.stateBytes += int64(x.store.kinds[v.kind].packedSize)
	}
}

func (x *index) unlink(v *version) {
	if v.status == alive {
		x.grid.remove(x.store, v)
		x.alarms.remove(x.store, v)
		x.living--
		x.stateBytes -= int64(x.store.kinds[v.kind].packedSize)
	}
}

// relink unlinks a version and links its successor, and reports whether that has its cell.
func (x *index) relink(old *version, r ref) (carried bool) {
	v := x.store.at(r)
	if old.status != alive || v.status != alive || old.kind != v.kind {
		x.unlink(old)
		x.link(r)
		return false
	}
	x.alarms.remove(x.store, old)
	x.alarms.add(r, v)
	return x.grid.replace(x.store, old, r, v)
}

// world is a whole flat world. Bottom has one and the Present another.
type world struct {
	index
	tick Tick
	// named has every player's and singleton's id that a layer of this world has
	// spawned, sorted, so that they are found without a search of all entities.
	named []ID
}

func (w *world) noteSpawn(id ID) {
	if id >= hashedIDs {
		return
	}
	if i, found := slices.BinarySearch(w.named, id); !found {
		w.named = slices.Insert(w.named, i, id)
	}
}

func emptyWorld(kinds []*kindInfo) world { return world{index: newIndex(newStore(kinds))} }

// copyFrom makes w equal to another world, in bulk and in the memory that it has.
func (w *world) copyFrom(from *world) {
	w.store.copyFrom(from.store)
	w.ids.copyFrom(&from.ids)
	w.grid.copyFrom(&from.grid)
	w.alarms.byTick.copyFrom(&from.alarms.byTick)
	w.living, w.stateBytes = from.living, from.stateBytes
	w.tick, w.named = from.tick, append(w.named[:0], from.named...)
}

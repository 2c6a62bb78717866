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
		x.grid.add(x.store, r)
		x.alarms.add(x.store, r)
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

func (w *world) clone() world {
	return world{
		index: index{w.store.clone(), w.ids.clone(), w.grid.clone(), alarms{w.alarms.byTick.clone()}, w.living, w.stateBytes},
		tick:  w.tick, named: slices.Clone(w.named),
	}
}

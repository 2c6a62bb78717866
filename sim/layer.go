package sim

import "slices"

// layer reads a whole world at one tick, whatever its role. It owns nothing.
type layer struct {
	role   Role
	tick   Tick
	world  *world
	clones *index   // the entities that differ from the history, in a rising layer
	mail   *mailbag // the events that arrive in tick
}

// find returns an entity's version in this layer, or nil.
func (l *layer) find(id ID) *version {
	s := l.world.store
	if l.clones != nil {
		if r := l.clones.ids.get(uint64(id)); r != 0 {
			return s.living(r)
		}
	}
	return l.world.versionAt(id, l.tick)
}

func (w *world) versionAt(id ID, tick Tick) *version {
	r := w.ids.get(uint64(id))
	for r != 0 && w.store.at(r).from > tick {
		r = w.store.at(r).older
	}
	return w.store.living(r)
}

// appendNear appends the entities of a kind that overlap an area, but for one, in id order.
func (l *layer) appendNear(dst []*version, kind uint16, area Rect, except ID) []*version {
	s, start := l.world.store, len(dst)
	if l.tick < l.world.tick {
		dst = l.world.grid.appendPast(dst, s, kind, &area, l.tick)
	} else {
		dst = l.world.grid.appendNewest(dst, s, kind, &area)
	}
	if l.clones != nil && l.clones.ids.count > 0 {
		shared := slices.DeleteFunc(dst[start:], func(v *version) bool { return l.clones.ids.get(uint64(v.id)) != 0 })
		dst = l.clones.grid.appendNewest(dst[:start+len(shared)], s, kind, &area)
		dst = dst[:start+len(slices.DeleteFunc(dst[start:], func(v *version) bool { return v.status == shadow }))]
	}
	kept := start
	for _, v := range dst[start:] {
		dst[kept] = v
		if v.id != except {
			kept++
		}
	}
	sortByID(dst[start:kept])
	return dst[:kept]
}

// all returns every entity, in id order.
func (l *layer) all() []*version {
	found := make([]*version, 0, l.world.living)
	add := func(id uint64) {
		if v := l.find(ID(id)); v != nil {
			found = append(found, v)
		}
	}
	for _, s := range l.world.ids.slots {
		if s.ref != 0 {
			add(s.key)
		}
	}
	if l.clones != nil {
		for _, s := range l.clones.ids.slots {
			if s.ref != 0 && l.world.ids.get(s.key) == 0 {
				add(s.key)
			}
		}
	}
	sortByID(found)
	return found
}

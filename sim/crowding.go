package sim

// maxProbeSlots is far beyond what chance gives in a table that is half empty.
// Without it, a forged snapshot whose keys all collide takes quadratic time to
// read, and that is before its hash can be checked.
const maxProbeSlots = 1 << 10

// crowded reports whether finding a linked version by id, alarm or place takes too long.
func (x *index) crowded(v *version) bool {
	if v.level != unplaced {
		if l := &x.grid.kinds[v.kind][v.level]; l.cells.heads.crowded(l.keyOf(v)) {
			return true
		}
	}
	return x.ids.crowded(uint64(v.id)) || v.alarm != Never && x.alarms.byTick.heads.crowded(uint64(v.alarm))
}

func (t *table) crowded(key uint64) bool {
	return (t.probe(key)-t.home(key))&(len(t.slots)-1) > maxProbeSlots
}

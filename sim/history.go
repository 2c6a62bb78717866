package sim

// history is the Present with its past: the versions that its wakes replaced,
// and a log of each tick since the oldest that a layer can still stand at.
type history struct {
	world
	oldest Tick
	// logs is a ring from oldest-1, of which only the mail counts, up to tick.
	logs  []*tickLog
	spare []*tickLog
}

// newHistory returns a copy of a flat world, with no past yet.
func newHistory(f *flatWorld) *history {
	h := &history{world: emptyWorld(f.rules.kinds), oldest: f.tick, logs: make([]*tickLog, 1024)}
	h.copyFrom(&f.world)
	first := h.newLog(f.tick-1, nil)
	first.mail.addExcept(&f.last.mail, nil)
	*h.slot(first.tick) = first
	return h
}

func (h *history) slot(tick Tick) **tickLog { return &h.logs[tick&Tick(len(h.logs)-1)] }

func (h *history) log(tick Tick) *tickLog { return *h.slot(tick) }

func (h *history) newLog(tick Tick, inputs []Input) *tickLog {
	var log *tickLog
	if last := len(h.spare) - 1; last >= 0 {
		log, h.spare = h.spare[last], h.spare[:last]
	} else {
		log = newTickLog()
	}
	log.reset(tick, inputs)
	return log
}

func (h *history) recycle(log *tickLog) {
	if cap(log.wakes) <= maxIdleCapacity && cap(log.mail.envelopes) <= maxIdleCapacity {
		h.spare = append(h.spare, log)
	}
}

// layerAt sees the history at a tick. That is all there is to the Thermocline.
func (h *history) layerAt(role Role, tick Tick) layer {
	return layer{role: role, tick: tick, world: &h.world, mail: &h.log(tick - 1).mail}
}

// step runs one tick of the Present. After an error it can still be read.
func (h *history) step(r *runner, inputs []Input) error {
	out := h.newLog(h.tick, inputs)
	if err := r.runTick(h.layerAt(PresentSurface, h.tick), out, nil); err != nil {
		return err
	}
	h.prefetchAlarms(out.wakes)
	for i := range out.wakes {
		h.push(out.wakes[i].id, out.wakes[i].after)
	}
	if h.tick-h.oldest+1 >= Tick(len(h.logs)) {
		h.growRing()
	}
	*h.slot(h.tick) = out
	h.tick++
	return nil
}

func (h *history) growRing() {
	old := h.logs
	h.logs = make([]*tickLog, 2*len(old))
	for _, log := range old {
		*h.slot(log.tick) = log
	}
}

// push makes own an entity's newest version.
func (h *history) push(id ID, own ref) {
	v := h.store.at(own)
	if v.older = h.ids.swap(uint64(id), own); v.older == 0 {
		h.link(own)
		return
	}
	old := h.store.at(v.older)
	carried := h.relink(old, own)
	if old.until = v.from; !carried {
		h.grid.addPast(h.store, v.older, old, v)
	}
}

// splice makes own the version of an entity that begins at a tick, in place of
// any that did. If own is zero, the version before lasts on through that tick.
func (h *history) splice(id ID, from Tick, own ref) {
	s := h.store
	var newer *version
	older := h.ids.get(uint64(id))
	for older != 0 && s.at(older).from > from {
		newer = s.at(older)
		older = newer.older
	}
	if replaced := older; replaced != 0 && s.at(replaced).from == from {
		older = s.at(replaced).older
		h.discard(replaced)
	}
	next, successor := older, newer
	if own != 0 {
		next, successor = own, s.at(own)
		successor.older = older
	}
	if older != 0 {
		h.unfile(s.at(older))
		h.file(older, successor)
	}
	if own != 0 {
		h.file(own, newer)
	}
	if newer != nil {
		newer.older = next
	} else {
		h.ids.swap(uint64(id), next)
	}
}

// file puts a version in the past, or in the Present if it has no successor.
func (h *history) file(r ref, successor *version) {
	if v := h.store.at(r); successor == nil {
		v.until = Never
		h.link(r)
	} else {
		v.until = successor.from
		h.grid.addPast(h.store, r, v, successor)
	}
}

func (h *history) unfile(v *version) {
	if v.until == Never {
		h.unlink(v)
	} else {
		h.grid.remove(h.store, v)
	}
}

func (h *history) discard(r ref) {
	h.unfile(h.store.at(r))
	h.store.release(r)
}

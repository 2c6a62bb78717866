package sim

// history is the Present with its past: the versions that its wakes replaced,
// and a log of each tick since the oldest that a layer can still stand at.
type history struct {
	world
	past   grid // versions whose until has come
	oldest Tick
	// logs is a ring from oldest-1, of which only the mail counts, up to tick.
	logs  []*tickLog
	spare []*tickLog
}

// newHistory returns a copy of a flat world, with no past yet.
func newHistory(f *flatWorld) *history {
	h := &history{world: emptyWorld(f.rules.kinds), past: newGrid(f.rules.kinds), oldest: f.tick, logs: make([]*tickLog, 1024)}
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
	l := layer{role: role, tick: tick, world: &h.world, mail: &h.log(tick - 1).mail}
	if tick < h.tick {
		l.past = &h.past
	}
	return l
}

// step runs one tick of the Present. After an error it can still be read.
func (h *history) step(r *runner, inputs []Input) error {
	out := h.newLog(h.tick, inputs)
	if err := r.runTick(h.layerAt(PresentSurface, h.tick), out); err != nil {
		return err
	}
	for i := range out.wakes {
		h.splice(out.wakes[i].id, h.tick+1, out.wakes[i].after)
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

// splice makes own the version of an entity that begins at a tick, in place of
// any that did. If own is zero, the version before lasts on through that tick.
func (h *history) splice(id ID, from Tick, own ref) {
	s := h.store
	var newer *version
	until := Never
	older := h.ids.get(uint64(id))
	for older != 0 && s.at(older).from > from {
		newer = s.at(older)
		until, older = newer.from, newer.older
	}
	if replaced := older; replaced != 0 && s.at(replaced).from == from {
		older = s.at(replaced).older
		h.discard(replaced)
	}
	next, olderUntil := older, until
	if own != 0 {
		next, olderUntil = own, from
	}
	if older != 0 && s.at(older).until != olderUntil {
		h.unfile(s.at(older))
		h.file(older, olderUntil)
	}
	if own != 0 {
		s.at(own).older = older
		h.file(own, until)
	}
	if newer != nil {
		newer.older = next
	} else {
		h.ids.swap(uint64(id), next)
	}
}

// file puts a version in the Present or in the past, by when it ends.
func (h *history) file(r ref, until Tick) {
	h.store.at(r).until = until
	if until == Never {
		h.link(r)
	} else {
		h.past.add(h.store, r)
	}
}

func (h *history) unfile(v *version) {
	if v.until == Never {
		h.unlink(v)
	} else {
		h.past.remove(h.store, v)
	}
}

func (h *history) discard(r ref) {
	h.unfile(h.store.at(r))
	h.store.release(r)
}

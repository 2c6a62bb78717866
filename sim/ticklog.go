package sim

// tickLog is all that happened in one tick of one timeline.
type tickLog struct {
	tick    Tick
	inputs  []Input
	wakes   []wakeRecord // in id order
	reads   []read       // in the order of wakes; Bottom records none
	mail    mailbag      // arrives in the next tick
	effects mailbag
}

type wakeRecord struct {
	id       ID
	digest   uint64 // of all that the wake produced, for Bottom's check
	after    ref
	readsEnd uint32
}

// read is one question that a wake asked, whatever the answer was: a Peek at an
// id, or, if that is zero, a Near.
type read struct {
	area Rect
	id   ID
	kind uint16
}

// maxIdleCapacity keeps one huge tick, such as a world's first, from pinning its memory for ever.
const maxIdleCapacity = 1 << 14

// newTickLog leaves room for a quiet tick, so that the first input, event or
// effect to reach each of the many pooled logs does not allocate.
func newTickLog() *tickLog {
	bag := func() mailbag { return mailbag{make([]envelope, 0, 2), make([]uint64, 0, 8)} }
	return &tickLog{
		inputs: make([]Input, 0, 2), wakes: make([]wakeRecord, 0, 8), reads: make([]read, 0, 8),
		mail: bag(), effects: bag(),
	}
}

// trimmed returns items, in a smaller array if theirs is both huge and mostly unused.
func trimmed[T any](items []T) []T {
	if cap(items) > 16*maxIdleCapacity && len(items) < cap(items)/64 {
		return append(make([]T, 0, 2*len(items)), items...)
	}
	return items
}

func (l *tickLog) reset(tick Tick, inputs []Input) {
	if max(cap(l.wakes), cap(l.mail.envelopes)) > maxIdleCapacity && max(len(l.wakes), len(l.mail.envelopes)) < maxIdleCapacity/4 {
		*l = tickLog{}
	}
	l.tick, l.inputs = tick, append(l.inputs[:0], inputs...)
	l.wakes, l.reads = l.wakes[:0], l.reads[:0]
	l.mail.reset()
	l.effects.reset()
}

func (l *tickLog) readsOf(wake int) []read {
	start := uint32(0)
	if wake > 0 {
		start = l.wakes[wake-1].readsEnd
	}
	return l.reads[start:l.wakes[wake].readsEnd]
}

// keep copies a wake's record and reads from another log.
func (l *tickLog) keep(from *tickLog, wake int) {
	l.reads = append(l.reads, from.readsOf(wake)...)
	record := from.wakes[wake]
	record.readsEnd = uint32(len(l.reads))
	l.wakes = append(l.wakes, record)
}

package sim

import (
	"slices"
	"unsafe"
)

// ref locates a version in its store. Zero is none. Versions link by refs and
// not pointers, so the garbage collector has nothing to trace, and a world is
// copied in bulk.
type ref uint32

// version is an entity as one wake left it. Its state follows it in memory.
// Only until, older and the berths change once it is in a layer.
type version struct {
	bounds      Rect
	id          ID
	from, until Tick // layers at from, and on up to but not at until, see it
	alarm       Tick
	cellBerth   berth
	alarmBerth  berth
	older       ref // the version that it replaced; for a clone, its shadow
	kind        uint16
	status      status
	level       uint8 // in the grid, or unplaced
}

type status uint8

const (
	alive  status = iota
	dead          // no state: the entity is gone
	shadow        // no state: where the history has an entity that a riser has changed
)

const (
	headerWords = int(unsafe.Sizeof(version{}) / 8)
	chunkBits   = 13
	chunkWords  = 1 << chunkBits
	lineWords   = 8  // of the processor's cache
	freeBatch   = 16 // freed versions are prefetched so many at a time
)

func (v *version) statePointer() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(v), 8*headerWords) } //nolint:gosec // add made room for it

// store holds versions in chunks that never move, and reuses freed ones first.
type store struct {
	kinds  []*kindInfo
	chunks [][]uint64
	used   int     // words of the last chunk
	free   [][]ref // by kind, then for versions with no state
	inUse  int
	// prefetched sums loads whose only purpose is to fill the cache. For a line or two they cost less than a call.
	prefetched uint64
}

func newStore(kinds []*kindInfo) *store {
	return &store{kinds: kinds, used: chunkWords, free: make([][]ref, len(kinds)+1)}
}

func (s *store) at(r ref) *version {
	return (*version)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s.chunks[r>>chunkBits])), r%chunkWords*8)) //nolint:gosec // a version has no pointers
}

// prefetch starts loading a version and the beginning of its state.
func (s *store) prefetch(v *version) { s.prefetched += uint64(v.id) + *(*uint64)(v.statePointer()) }

func (s *store) state(v *version) []uint64 {
	return unsafe.Slice((*uint64)(v.statePointer()), s.kinds[v.kind].words) //nolint:gosec // add made room for it
}

func (s *store) class(v *version) (class, words int) {
	if v.status != alive {
		return len(s.kinds), headerWords
	}
	return int(v.kind), headerWords + s.kinds[v.kind].words
}

// add returns a version with a copy of header, in no list, and with any state.
func (s *store) add(header *version) (ref, *version) {
	class, words := s.class(header)
	var r ref
	if free := s.free[class]; len(free) == 0 {
		r = s.extend(words)
	} else {
		r, s.free[class] = free[len(free)-1], free[:len(free)-1]
		if len(free)%freeBatch == 0 {
			for _, next := range free[len(free)-freeBatch:] {
				s.prefetch(s.at(next))
			}
		}
	}
	s.inUse++
	v := s.at(r)
	*v = *header
	v.until, v.older, v.cellBerth = Never, 0, 0
	return r, v
}

// extend leaves each chunk's first line unused, so that no ref is zero, and its
// last word, so that an empty state still has an address in the chunk.
func (s *store) extend(words int) ref {
	if s.used+words >= chunkWords {
		if len(s.chunks) == 1<<(32-chunkBits) {
			panic("sim: a layer's versions have outgrown 32 GiB")
		}
		s.chunks, s.used = append(s.chunks, make([]uint64, max(chunkWords, lineWords+words+1))), lineWords
	}
	r := ref(len(s.chunks)-1)<<chunkBits | ref(s.used)
	s.used += words
	return r
}

// successor returns a copy of v that begins at a tick. A nil v gives a dead version.
func (s *store) successor(id ID, v *version, from Tick) (ref, *version) {
	if v == nil {
		return s.add(&version{id: id, from: from, alarm: Never, status: dead, level: unplaced})
	}
	r, next := s.add(v)
	next.from = from
	copy(s.state(next), s.state(v))
	return r, next
}

func (s *store) release(r ref) {
	class, _ := s.class(s.at(r))
	s.free[class] = append(s.free[class], r)
	s.inUse--
}

// same reports whether no game code could tell two versions apart. Nil is an absent entity.
func (s *store) same(a, b *version) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.kind == b.kind && a.alarm == b.alarm && a.level == b.level &&
		a.bounds.bits() == b.bounds.bits() && slices.Equal(s.state(a), s.state(b))
}

// living returns the version at r, or nil if there is none or it is dead.
func (s *store) living(r ref) *version {
	if r != 0 {
		if v := s.at(r); v.status == alive {
			return v
		}
	}
	return nil
}

func (s *store) copyFrom(from *store) {
	s.used, s.inUse = from.used, from.inUse
	for class, free := range from.free {
		s.free[class] = append(s.free[class][:0], free...)
	}
	s.chunks = resized(s.chunks, len(from.chunks))
	for i, chunk := range from.chunks {
		s.chunks[i] = append(s.chunks[i][:0], chunk...)
	}
}

// resized returns n items, keeping those that the array has room for.
func resized[T any](items []T, n int) []T { return slices.Grow(items[:0], n)[:n] }

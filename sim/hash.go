package sim

import (
	"crypto/sha256"
	"slices"
)

// worldHasher keeps a Merkle tree of a flat world's entities. An entity that
// goes to sleep past the next checkpoint is hashed there and then: it is still
// in the cache, and the checkpoint's frame is spared the work.
type worldHasher struct {
	tree    merkleTree
	started bool // until the first hash, changes are not followed

	// Entities that have changed, by when they are to be hashed.
	asleep   []ID // at the end of this tick
	stirred  []ID // at the next hash: an event or input woke them, and may do so in every tick
	restless []ID // only for a hash before the checkpoint, as their alarms will ring again by then

	sorter hashSorter[ID]
	buffer []byte
	hashed uint64 // entities, ever
}

// note follows a change in a tick. Before and after may be nil.
func (h *worldHasher) note(id ID, tick Tick, before, after *version) {
	checkpoint := tick - tick%CheckpointTicks + CheckpointTicks
	switch {
	case after != nil && after.alarm < checkpoint:
		h.restless = append(h.restless, id)
	case after == nil || before == nil || before.alarm == tick:
		h.asleep = append(h.asleep, id)
	default:
		h.stirred = append(h.stirred, id)
	}
}

func (h *worldHasher) endTick(w *world) {
	h.sumEntities(w, h.asleep)
	h.asleep = trimmed(h.asleep)[:0]
}

// sumEntities brings some entities' leaves up to date.
func (h *worldHasher) sumEntities(w *world, ids []ID) {
	for batch := range slices.Chunk(ids, lookaheadWakes) {
		h.tree.prefetch(batch)
		for _, id := range batch {
			h.sumEntity(w.store, id, w.ids.get(uint64(id)))
		}
	}
}

func (h *worldHasher) sumEntity(s *store, id ID, r ref) {
	if r == 0 {
		h.tree.remove(spread(uint64(id)))
		return
	}
	h.buffer = s.appendVersion(append(h.buffer[:0], tagEntity), s.at(r))
	sum := sha256.Sum256(h.buffer)
	h.tree.set(spread(uint64(id)), &sum)
	h.hashed++
}

// root returns the tree's sum for the world as it stands.
func (h *worldHasher) root(w *world) hashSum {
	if !h.started {
		h.started = true
		for _, s := range w.ids.slots {
			if s.ref != 0 {
				h.sumEntity(w.store, ID(s.key), s.ref)
			}
		}
	}
	if w.tick%CheckpointTicks != 0 {
		h.stirred = append(h.stirred, h.restless...)
	}
	h.sorter.sort(h.stirred)
	h.sumEntities(w, slices.Compact(h.stirred))
	h.stirred, h.restless = trimmed(h.stirred)[:0], trimmed(h.restless)[:0]
	h.tree.update(&h.tree.root)
	return h.tree.root.sum
}

// Hash returns Bottom's world hash. It covers all that a snapshot holds, and
// costs in proportion to what has changed since it was last taken.
func (e *Engine) Hash() [32]byte { return e.bottom.hash() }

func (f *flatWorld) hash() [32]byte {
	h := &f.hasher
	root := h.root(&f.world)
	h.buffer = append(f.rules.appendHeader(append(h.buffer[:0], tagWorld), f.tick), root[:]...)
	h.buffer = f.rules.appendMail(h.buffer, &f.last.mail)
	return sha256.Sum256(h.buffer)
}

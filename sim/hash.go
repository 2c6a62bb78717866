package sim

import (
	"cmp"
	"crypto/sha256"
	"math"
	"slices"
)

const (
	branchBits   = 2
	branches     = 1 << branchBits
	bucketSize   = 8   // a node with more entities than this has branches
	prefetchKeys = 128 // few enough that all that they lead to stays in the cache
)

// The first byte of what is hashed keeps one sort of node from passing for another.
const (
	tagBucket = iota
	tagBranch
	tagWorld
)

// hashTree is a Merkle tree over buckets of ids, which split by the leading bits
// of their spread. Its shape depends only on which entities exist, and only the
// buckets that changed are hashed again.
type hashTree struct {
	root     hashNode
	tick     Tick     // of the last update
	computed bool     // there has been one
	touched  []uint64 // the spread of each id that has changed since
	spare    []*[branches]hashNode
	sorter   hashSorter[uint64]
	bucket   []slot
	refs     []ref
	buffer   []byte
	hashed   uint64 // entities, ever
}

type hashNode struct {
	sum      [sha256.Size]byte
	count    int
	children *[branches]hashNode // nil in a bucket
}

func (t *hashTree) touch(id ID) {
	if t.computed {
		t.touched = append(t.touched, spread(uint64(id)))
	}
}

// Hash returns Bottom's world hash. It covers all that a snapshot holds, and
// costs in proportion to what has changed since it was last taken.
func (e *Engine) Hash() [32]byte { return e.bottom.hash() }

func (f *flatWorld) hash() [32]byte {
	t := &f.tree
	if !t.computed || len(t.touched) > 0 {
		t.sorter.sort(t.touched)
		t.update(&f.world, &t.root, 0, 0, t.touched)
	}
	t.tick, t.computed, t.touched = f.tick, true, t.touched[:0]
	t.buffer = append(f.rules.appendHeader(append(t.buffer[:0], tagWorld), f.tick), t.root.sum[:]...)
	t.buffer = f.rules.appendMail(t.buffer, &f.last.mail)
	return sha256.Sum256(t.buffer)
}

// branchOf returns which child has a key, below a node that has fixed its leading bits.
func branchOf(key uint64, fixedBits int) int { return int(key << fixedBits >> (64 - branchBits)) }

// update brings a node up to date, given the touched keys below it. The node
// has the keys that share their leading fixedBits with first.
func (t *hashTree) update(w *world, n *hashNode, first uint64, fixedBits int, touched []uint64) {
	if n.children != nil {
		n.count = 0
		many := len(touched) > prefetchKeys
		for i := range n.children {
			own := 0
			for own < len(touched) && branchOf(touched[own], fixedBits) == i {
				own++
			}
			if own > 0 {
				if own <= prefetchKeys && many {
					t.prefetch(w, &n.children[i], fixedBits+branchBits, touched[:own])
				}
				t.update(w, &n.children[i], first|uint64(i)<<(64-branchBits-fixedBits), fixedBits+branchBits, touched[:own])
			}
			touched = touched[own:]
			n.count += n.children[i].count
		}
		if n.count > bucketSize {
			t.sumBranch(n)
			return
		}
		t.spare = append(t.spare, n.children) // with so few entities they are all buckets
	}
	t.bucket = w.ids.appendBucket(trimmed(t.bucket)[:0], first, first|math.MaxUint64>>fixedBits)
	slices.SortFunc(t.bucket, func(a, b slot) int { return cmp.Compare(a.key, b.key) })
	t.build(w.store, n, fixedBits, t.bucket)
}

// prefetch loads what update will need below a node. It takes all keys down the
// tree in step, so that their waits for memory overlap.
func (t *hashTree) prefetch(w *world, top *hashNode, fixedBits int, touched []uint64) {
	var nodes [prefetchKeys]*hashNode
	var bucketBits [prefetchKeys]uint8
	sum, slots := uint64(0), w.ids.slots
	for i, key := range touched {
		nodes[i], bucketBits[i] = top, uint8(fixedBits)
		sum += slots[key>>w.ids.shift].key
	}
	for deeper := true; deeper; fixedBits += branchBits {
		deeper = false
		for i, key := range touched {
			if children := nodes[i].children; children != nil {
				nodes[i], bucketBits[i], deeper = &children[branchOf(key, fixedBits)], uint8(fixedBits+branchBits), true
				sum += uint64(children[0].count + children[1].count + children[branches-1].count)
			}
		}
	}
	refs := t.refs[:0]
	for i, key := range touched {
		if i == 0 || nodes[i] != nodes[i-1] {
			rest := uint64(math.MaxUint64) >> bucketBits[i]
			for _, s := range slots[key&^rest>>w.ids.shift : (key|rest)>>w.ids.shift+1] {
				refs = append(refs, s.ref)[:len(refs)+int(min(s.ref, 1))]
			}
		}
	}
	for _, r := range refs {
		w.store.prefetch(w.store.at(r))
	}
	t.refs = refs
	w.store.prefetched += sum
}

// build makes a node anew from its entities, sorted by key.
func (t *hashTree) build(s *store, n *hashNode, fixedBits int, entities []slot) {
	*n = hashNode{count: len(entities)}
	if n.count <= bucketSize {
		t.buffer = append(t.buffer[:0], tagBucket)
		for _, entity := range entities {
			t.buffer = s.appendVersion(t.buffer, s.at(entity.ref))
		}
		n.sum = sha256.Sum256(t.buffer)
		t.hashed += uint64(n.count)
		return
	}
	if last := len(t.spare) - 1; last >= 0 {
		n.children, t.spare = t.spare[last], t.spare[:last]
	} else {
		n.children = new([branches]hashNode)
	}
	for i := range n.children {
		own := 0
		for own < len(entities) && branchOf(entities[own].key, fixedBits) == i {
			own++
		}
		t.build(s, &n.children[i], fixedBits+branchBits, entities[:own])
		entities = entities[own:]
	}
	t.sumBranch(n)
}

func (t *hashTree) sumBranch(n *hashNode) {
	t.buffer = append(t.buffer[:0], tagBranch)
	for i := range n.children {
		t.buffer = append(t.buffer, n.children[i].sum[:]...)
	}
	n.sum = sha256.Sum256(t.buffer)
}

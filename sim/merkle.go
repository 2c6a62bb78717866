package sim

import (
	"crypto/sha256"
	"slices"
	"unsafe"
)

const (
	branchBits = 2
	branches   = 1 << branchBits
	bucketSize = 8 // a node with more leaves than this has branches
)

// The first byte of what is hashed keeps one sort of node from passing for another.
const (
	tagBucket = iota
	tagBranch
	tagWorld
	tagEntity
)

type hashSum = [sha256.Size]byte

// merkleTree maps keys to sums, in buckets that split by the keys' leading bits.
// Its shape depends only on which keys it has, and only what changed is hashed again.
type merkleTree struct {
	root          merkleNode
	spareChildren pool[[branches]merkleNode]
	spareBuckets  pool[bucket]
}

type merkleNode struct {
	children *[branches]merkleNode // nil in a bucket
	bucket   *bucket               // nil in a branch, and until there is a leaf
	count    int32                 // of leaves; in a branch, as of sum
	summed   bool
	sum      hashSum
}

// bucket has leaves in the order of their keys.
type bucket struct {
	keys [bucketSize]uint64
	sums [bucketSize]hashSum
}

func (b *bucket) prefetch() { prefetch(unsafe.Pointer(b), unsafe.Sizeof(*b)) } //nolint:gosec // only a hint

type pool[T any] []*T

func (p *pool[T]) get() *T {
	last := len(*p) - 1
	if last < 0 {
		return new(T)
	}
	item := (*p)[last]
	*p = (*p)[:last]
	return item
}

// branchOf returns which child has a key, below a node that has fixed its leading bits.
func branchOf(key uint64, fixedBits int) int {
	return int(key << (fixedBits & 63) >> (64 - branchBits))
}

// reach returns a key's bucket, having marked it and all above it as changed.
func (t *merkleTree) reach(key uint64) (n *merkleNode, fixedBits int) {
	for n = &t.root; n.children != nil; fixedBits += branchBits {
		n.summed, n = false, &n.children[branchOf(key, fixedBits)]
	}
	n.summed = false
	return n, fixedBits
}

func (t *merkleTree) set(key uint64, sum *hashSum) {
	n, fixedBits := t.reach(key)
	for !t.put(n, key, sum) {
		t.split(n, fixedBits)
		n, fixedBits = t.reach(key)
	}
}

// put sets a leaf of a bucket, unless that needs room which it does not have.
func (t *merkleTree) put(n *merkleNode, key uint64, sum *hashSum) bool {
	if n.bucket == nil {
		n.bucket = t.spareBuckets.get()
	}
	b := n.bucket
	i := slices.Index(b.keys[:n.count], key)
	if i < 0 {
		if n.count == bucketSize {
			return false
		}
		for i = int(n.count); i > 0 && b.keys[i-1] > key; i-- {
			b.keys[i], b.sums[i] = b.keys[i-1], b.sums[i-1]
		}
		n.count++
	}
	b.keys[i], b.sums[i] = key, *sum
	return true
}

func (t *merkleTree) remove(key uint64) {
	n, _ := t.reach(key)
	if b := n.bucket; b != nil {
		if i := slices.Index(b.keys[:n.count], key); i >= 0 {
			copy(b.keys[i:], b.keys[i+1:])
			copy(b.sums[i:], b.sums[i+1:])
			n.count--
		}
	}
}

func (t *merkleTree) split(n *merkleNode, fixedBits int) {
	full := n.bucket
	n.children, n.bucket = t.spareChildren.get(), nil
	*n.children = [branches]merkleNode{}
	for i, key := range full.keys {
		t.put(&n.children[branchOf(key, fixedBits)], key, &full.sums[i])
	}
	t.spareBuckets = append(t.spareBuckets, full)
}

// join makes a bucket of a branch that has few enough leaves. Its children are all buckets.
func (t *merkleTree) join(n *merkleNode) {
	children := n.children
	*n = merkleNode{}
	for _, child := range children {
		for i := range child.count {
			t.put(n, child.bucket.keys[i], &child.bucket.sums[i])
		}
		if child.bucket != nil {
			t.spareBuckets = append(t.spareBuckets, child.bucket)
		}
	}
	t.spareChildren = append(t.spareChildren, children)
}

// update brings a node's shape, count and sum up to date.
func (t *merkleTree) update(n *merkleNode) {
	if n.children != nil {
		n.prefetchChildren()
		n.count = 0
		for i := range n.children {
			if !n.children[i].summed {
				t.update(&n.children[i])
			}
			n.count += n.children[i].count
		}
		if n.count <= bucketSize {
			t.join(n)
		}
	}
	var room [1 + bucketSize*sha256.Size]byte
	text := append(room[:0], tagBucket)
	if n.children != nil {
		text[0] = tagBranch
		for i := range n.children {
			text = append(text, n.children[i].sum[:]...)
		}
	} else {
		for i := range n.count {
			text = append(text, n.bucket.sums[i][:]...)
		}
	}
	n.sum, n.summed = sha256.Sum256(text), true
}

func (n *merkleNode) prefetchChildren() {
	for i := range n.children {
		switch child := &n.children[i]; {
		case child.summed:
		case child.children != nil:
			prefetch(unsafe.Pointer(child.children), unsafe.Sizeof(*child.children)) //nolint:gosec // only a hint
		case child.bucket != nil:
			child.bucket.prefetch()
		}
	}
}

// prefetch starts loading the buckets of up to lookaheadWakes ids. It takes all
// down the tree in step, so that their waits for memory overlap.
func (t *merkleTree) prefetch(ids []ID) {
	var nodes [lookaheadWakes]*merkleNode
	var keys [lookaheadWakes]uint64
	for i, id := range ids {
		nodes[i], keys[i] = &t.root, spread(uint64(id))
	}
	for fixedBits, deeper := 0, true; deeper; fixedBits += branchBits {
		deeper = false
		for i, n := range nodes[:len(ids)] {
			if n.children != nil {
				nodes[i], deeper = &n.children[branchOf(keys[i], fixedBits)], true
			}
		}
	}
	for _, n := range nodes[:len(ids)] {
		if n.bucket != nil {
			n.bucket.prefetch()
		}
	}
}

package sim

// shelf files versions under keys: cells of the grid, or ticks of alarms. A key's
// versions lie together in blocks of one cache line, so listing them waits for
// memory once in seven, where a list through the versions would wait for each.
type shelf struct {
	heads  table   // each key's first block, the only one that may have room
	blocks []block // the first is unused, so that zero is none
	free   ref
}

const (
	blockEntries = 7
	berthBits    = 3
)

type block struct {
	next    ref
	count   uint32
	entries [blockEntries]entry
}

type entry struct {
	ref  ref
	mark mark // in the grid only
}

// berth is where on a shelf a version is. Zero is nowhere.
type berth uint32

func (s *shelf) at(b berth) *entry { return &s.blocks[b>>berthBits].entries[b%(1<<berthBits)] }

func (s *shelf) add(key uint64, e entry) berth {
	head := s.heads.get(key)
	if head == 0 || s.blocks[head].count == blockEntries {
		head = s.newBlock(head)
		s.heads.swap(key, head)
	}
	b := &s.blocks[head]
	b.entries[b.count] = e
	b.count++
	return berth(head)<<berthBits | berth(b.count-1)
}

func (s *shelf) newBlock(next ref) ref {
	r := s.free
	if r == 0 {
		r = ref(max(1, len(s.blocks)))
		s.blocks = append(s.blocks, make([]block, int(r)+1-len(s.blocks))...)
	} else {
		s.free = s.blocks[r].next
	}
	s.blocks[r].next = next
	return r
}

// remove fills a berth with the key's last version, and returns that one.
func (s *shelf) remove(key uint64, at berth) (moved ref) {
	head := s.heads.get(key)
	b := &s.blocks[head]
	b.count--
	last := b.entries[b.count]
	*s.at(at) = last
	if b.count == 0 {
		s.heads.swap(key, b.next)
		b.next, s.free = s.free, head
	}
	return last.ref
}

func (s *shelf) copyFrom(from *shelf) {
	s.heads.copyFrom(&from.heads)
	s.blocks, s.free = append(s.blocks[:0], from.blocks...), from.free
}

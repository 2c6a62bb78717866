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
	// sides holds the entries' marks, one side to a word, so that a query tests
	// all at once. The last byte of the last side is the count of entries.
	sides [4][8]uint8
	refs  [blockEntries]ref
	next  ref
}

func (b *block) count() *uint8 { return &b.sides[3][blockEntries] }

// berth is where on a shelf a version is. Zero is nowhere.
type berth uint32

func (s *shelf) put(at berth, r ref, m mark) {
	b, i := &s.blocks[at>>berthBits], at%(1<<berthBits)
	b.refs[i] = r
	b.sides[0][i], b.sides[1][i], b.sides[2][i], b.sides[3][i] = uint8(m), uint8(m>>8), uint8(m>>16), uint8(m>>24)
}

func (s *shelf) add(key uint64, r ref, m mark) berth {
	head := s.heads.get(key)
	if head == 0 || *s.blocks[head].count() == blockEntries {
		head = s.newBlock(head)
		s.heads.swap(key, head)
	}
	count := s.blocks[head].count()
	at := berth(head)<<berthBits | berth(*count)
	*count++
	s.put(at, r, m)
	return at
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
	*b.count()--
	i := *b.count()
	moved = b.refs[i]
	s.put(at, moved, mark(b.sides[0][i])|mark(b.sides[1][i])<<8|mark(b.sides[2][i])<<16|mark(b.sides[3][i])<<24)
	if i == 0 {
		s.heads.swap(key, b.next)
		b.next, s.free = s.free, head
	}
	return moved
}

func (s *shelf) copyFrom(from *shelf) {
	s.heads.copyFrom(&from.heads)
	s.blocks, s.free = append(s.blocks[:0], from.blocks...), from.free
}

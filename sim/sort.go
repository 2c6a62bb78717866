package sim

import (
	"cmp"
	"math/bits"
	"slices"
)

// shortList is how many items an insertion sort is the quickest for.
const shortList = 12

// hashSorter sorts keys that are mostly hashes in linear time, and any others as quickly as usual.
type hashSorter[K ~uint64] struct {
	copied []K
	ends   []uint32
}

func (s *hashSorter[K]) sort(keys []K) {
	if len(keys) <= shortList || len(keys) > 16*maxIdleCapacity {
		slices.Sort(keys)
		return
	}
	width := bits.Len(uint(len(keys))) + 1
	shift := uint(64-width) & 63
	s.copied, s.ends = append(s.copied[:0], keys...), resized(s.ends, 1<<width)
	ends := s.ends
	clear(ends)
	for _, key := range keys {
		ends[key>>shift]++
	}
	var total, fullest uint32
	for i, count := range ends {
		ends[i], total, fullest = total, total+count, max(fullest, count)
	}
	if fullest > 4*shortList {
		slices.Sort(keys)
		return
	}
	for _, key := range s.copied {
		keys[ends[key>>shift]] = key
		ends[key>>shift]++
	}
	for i := 1; i < len(keys); i++ {
		for j := i; j > 0 && keys[j] < keys[j-1]; j-- {
			keys[j], keys[j-1] = keys[j-1], keys[j]
		}
	}
}

// sortByID ranks a short list by counting, since comparisons of hashed ids are branches that cannot be predicted.
func sortByID(versions []*version) {
	if len(versions) < 2 {
		return
	}
	if len(versions) > shortList {
		slices.SortFunc(versions, func(a, b *version) int { return cmp.Compare(a.id, b.id) })
		return
	}
	var copied [shortList]*version
	var ids [shortList]uint64
	var ranks [shortList]uint64
	for i, v := range versions {
		copied[i], ids[i] = v, uint64(v.id)
		var rank uint64
		for j, other := range ids[:i] {
			_, less := bits.Sub64(uint64(v.id), other, 0)
			ranks[j] += less
			rank += 1 - less
		}
		ranks[i] = rank
	}
	for i, v := range copied[:len(versions)] {
		versions[ranks[i]] = v
	}
}

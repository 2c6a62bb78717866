package consensus

import (
	"iter"
	"math/bits"
)

// MaxMembers is the size of the largest roster.
const MaxMembers = 16

// Member is a position in one round's roster, from 0.
type Member int

// Observer stands for a peer that is not in the roster. It learns the decision and casts no vote.
const Observer Member = -1

// Mask is a set of members.
type Mask uint16

// MaskOf returns the set that holds only m.
func MaskOf(m Member) Mask { return 1 << m }

// Has reports whether m is in the set.
func (s Mask) Has(m Member) bool { return m >= 0 && s&MaskOf(m) != 0 }

// Len returns the number of members in the set.
func (s Mask) Len() int { return bits.OnesCount16(uint16(s)) }

// All yields the members in rising order.
func (s Mask) All() iter.Seq[Member] {
	return func(yield func(Member) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(Member(bits.TrailingZeros16(uint16(rest)))) {
				return
			}
		}
	}
}

func (s Mask) covers(other Mask) bool { return other&^s == 0 }

// MaxLiars returns how many of a roster's members may lie without harm.
func MaxLiars(members int) int { return (members - 1) / 3 }

// Quorum returns the least number of members such that any two sets of that size share an honest one.
func Quorum(members int) int { return (members + MaxLiars(members) + 2) / 2 }

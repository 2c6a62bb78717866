package consensus

import (
	"crypto/sha256"
	"encoding/binary"
)

// Round numbers the rounds of a match, from 0.
type Round int64

// View numbers the attempts to decide one round, from 0.
type View uint8

// MaxView is the last view. Its timer runs for many minutes, so only a liar votes beyond it.
const MaxView View = 31

// Millis is a reading of the caller's monotonic clock, or a span of it.
type Millis int64

// Digest is a SHA-256 hash.
type Digest [32]byte

// Value is an outcome that a round can have.
type Value struct {
	Mask   Mask   // whose batches count
	Digest Digest // of the round, its roster and those batches
}

// Kind tells the two votes of a view apart.
type Kind uint8

// The kinds of vote.
const (
	Prevote Kind = iota
	Precommit
)

// Vote is what a member says about a round.
type Vote struct {
	Kind  Kind
	View  View
	Value Value
}

// Batches holds the digest of one batch per member.
type Batches [MaxMembers]Digest

const valueTag = "thermocline value 1\x00"

// ValueOf returns the value in which the batches of the members in mask count.
func ValueOf(round Round, roster Digest, mask Mask, batches *Batches) Value {
	text := make([]byte, 0, len(valueTag)+8+2+(1+MaxMembers)*len(Digest{}))
	text = append(text, valueTag...)
	text = binary.BigEndian.AppendUint64(text, uint64(round))
	text = append(text, roster[:]...)
	text = binary.BigEndian.AppendUint16(text, uint16(mask))
	for member := range mask.All() {
		text = append(text, batches[member][:]...)
	}
	return Value{Mask: mask, Digest: sha256.Sum256(text)}
}

package wire

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/thermocline/thermocline/consensus"
)

// The packets in this file are not signed: they concern only the link that they travel on, whose ends know each other.

const (
	// MaxBeatsPerPacket bounds [Beats].
	MaxBeatsPerPacket = 32
	// MaxVoteBeats bounds [RoundAnswer.Votes], so that the largest answer fits a packet.
	MaxVoteBeats = 96
)

// Beats passes on beats that the receiver may have missed, oldest first.
type Beats []*Beat

// Bytes implements [Packet].
func (b Beats) Bytes() []byte {
	w := begin(kindBeats)
	w.beats(b)
	return w.buf
}

func (w *writer) beats(beats []*Beat) {
	size := 1
	for _, beat := range beats {
		size += binary.MaxVarintLen16 + len(beat.raw)
	}
	w.buf = slices.Grow(w.buf, size)
	w.count(len(beats))
	for _, beat := range beats {
		w.sized(beat.raw)
	}
}

func (r *reader) beat(verifier Verifier) *Beat {
	ahead := *r
	if beat := r.recent.find(ahead.sized("size of an inner packet", MaxBeatBytes)); beat != nil {
		*r = ahead
		return beat
	}
	beat := nested(r, verifier, kindBeat, MaxBeatBytes, readBeat)
	if r.err == nil {
		r.recent.keep(beat)
	}
	return beat
}

func (r *reader) beats(verifier Verifier, limit int) []*Beat {
	beats := make([]*Beat, r.count("number of beats", limit))
	for i := 0; i < len(beats) && r.err == nil; i++ {
		beats[i] = r.beat(verifier)
	}
	return beats
}

// GapRequest asks for some beats of one sender. The answer is [Beats].
type GapRequest struct {
	Sender  Key
	First   uint64
	Missing uint32 // bit i stands for the number First+i
}

// Bytes implements [Packet].
func (q GapRequest) Bytes() []byte {
	w := begin(kindGapRequest)
	w.fixed(q.Sender[:])
	w.uint(q.First)
	w.uint(uint64(q.Missing))
	return w.buf
}

func readGapRequest(r *reader) GapRequest {
	return GapRequest{r.key(), r.beatNumber(), uint32(r.uint("set of numbers", math.MaxUint32))}
}

// ForwardRequest asks the receiver to pass on a sender's beats for a while.
type ForwardRequest struct {
	Sender Key
	After  uint64 // the highest number that the asker has
}

// Bytes implements [Packet].
func (q ForwardRequest) Bytes() []byte {
	w := begin(kindForwardRequest)
	w.fixed(q.Sender[:])
	w.uint(q.After)
	return w.buf
}

func readForwardRequest(r *reader) ForwardRequest { return ForwardRequest{r.key(), r.beatNumber()} }

// RepeatRequest is read and ignored. Repeating beats on a link that loses them is the transport's job.
type RepeatRequest struct{}

// Bytes implements [Packet].
func (RepeatRequest) Bytes() []byte { return begin(kindRepeatRequest).buf }

// RoundRequest asks for a round's batches and votes. The answer is [RoundAnswer].
type RoundRequest struct {
	Round consensus.Round
	Value consensus.Value // whose batches the asker lacks; zero for whichever the receiver holds
	// Only, unless it is empty, names the members whose batches are all that the asker wants of a round that is still
	// open. The answer is then [Beats].
	Only consensus.Mask
}

// Bytes implements [Packet].
func (q RoundRequest) Bytes() []byte {
	w := begin(kindRoundRequest)
	w.uint(uint64(q.Round))
	w.value(q.Value)
	w.uint(uint64(q.Only))
	return w.buf
}

func readRoundRequest(r *reader) RoundRequest { return RoundRequest{r.round(), r.value(), r.mask()} }

// RoundAnswer carries the beats that hold a round's batches and votes. They come together, so that the receiver
// can take a whole value or a whole quorum even when a liar has used up its own share of storage.
type RoundAnswer struct {
	Round   consensus.Round
	Batches []*Beat // at most one per member
	Votes   []*Beat
}

// Bytes implements [Packet].
func (a RoundAnswer) Bytes() []byte {
	w := begin(kindRoundAnswer)
	w.roundAnswer(a)
	return w.buf
}

func (w *writer) roundAnswer(a RoundAnswer) {
	w.uint(uint64(a.Round))
	w.beats(a.Batches)
	w.beats(a.Votes)
}

func readRoundAnswer(r *reader, verifier Verifier) RoundAnswer {
	return RoundAnswer{r.round(), r.beats(verifier, consensus.MaxMembers), r.beats(verifier, MaxVoteBeats)}
}

// Certificate proves that a round is final: it holds the beats with the round's batches, in the roster's order, and
// those with a quorum's precommits for them. It travels, and is stored, as a [RoundAnswer].
type Certificate RoundAnswer

// Bytes implements [Packet].
func (c Certificate) Bytes() []byte { return RoundAnswer(c).Bytes() }

package wire

import (
	"math"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/sim"
)

// Bounds on passing a snapshot.
const (
	MaxSnapshotBytes    = 256 << 20 // packed
	MaxChunkBytes       = 32 << 10
	MaxChanges          = 1 << 14 // of the membership, in one match
	MaxChangesPerPacket = 64
	MaxFinalsPerPacket  = 64
	// MaxSharedFinals is how many rounds back a [Finals] may refer. A beat is seldom in certificates further apart.
	MaxSharedFinals = 25

	maxFinalsBeats = (MaxSharedFinals + MaxFinalsPerPacket) * (consensus.MaxMembers + MaxVoteBeats)
)

// SnapshotRequest asks for a certified snapshot at a tick or later. The answer is an [Offer].
type SnapshotRequest struct{ From sim.Tick }

// Bytes implements [Packet].
func (q SnapshotRequest) Bytes() []byte {
	w := begin(kindSnapshotRequest)
	w.uint(uint64(q.From))
	return w.buf
}

// Offer describes a snapshot that the sender holds. With a Size of 0 it says that the sender is still making one.
type Offer struct {
	Size    int // of the packed world
	Tick    sim.Tick
	World   [32]byte
	Changes int     // how many rounds before Tick changed the membership
	Claims  []*Beat // a quorum's, with the checkpoint of that tick
}

// Bytes implements [Packet].
func (o Offer) Bytes() []byte {
	w := begin(kindOffer)
	w.count(o.Size)
	w.uint(uint64(o.Tick))
	w.fixed(o.World[:])
	w.count(o.Changes)
	w.beats(o.Claims)
	return w.buf
}

func readOffer(r *reader, verifier Verifier) Offer {
	o := Offer{Size: r.count("size of a snapshot", MaxSnapshotBytes), Tick: r.tick()}
	r.fixed(o.World[:])
	o.Changes, o.Claims = r.count("number of changes", MaxChanges), r.beats(verifier, consensus.MaxMembers)
	return o
}

// ChangesRequest asks for the rounds that changed the membership, counted from 0. The answer is [Changes].
type ChangesRequest struct{ From int }

// Bytes implements [Packet].
func (q ChangesRequest) Bytes() []byte {
	w := begin(kindChangesRequest)
	w.count(q.From)
	return w.buf
}

// Changes holds the certificates of some rounds that changed the membership, in order.
type Changes struct {
	From         int
	Certificates []Certificate
}

// Bytes implements [Packet].
func (c Changes) Bytes() []byte {
	w := begin(kindChanges)
	w.count(c.From)
	w.count(len(c.Certificates))
	for _, certificate := range c.Certificates {
		w.roundAnswer(RoundAnswer(certificate))
	}
	return w.buf
}

func readChanges(r *reader, verifier Verifier) Changes {
	c := Changes{From: r.count("number of a change", MaxChanges)}
	for range r.count("number of changes", MaxChangesPerPacket) {
		c.Certificates = append(c.Certificates, Certificate(readRoundAnswer(r, verifier)))
	}
	return c
}

// CaptureRequest asks a member to capture its world at a checkpoint, as the sender will, so that an asker can draw on
// both. It has no answer.
type CaptureRequest struct{ Tick sim.Tick }

// Bytes implements [Packet].
func (q CaptureRequest) Bytes() []byte {
	w := begin(kindCaptureRequest)
	w.uint(uint64(q.Tick))
	return w.buf
}

// ChunkRequest asks for a range of a packed world. The answer is a [Chunk]. One for no bytes is a probe.
type ChunkRequest struct {
	Tick sim.Tick
	// Size is that of the whole. It tells apart the ways in which different builds pack one world.
	Size           int
	Offset, Length int
}

// Bytes implements [Packet].
func (q ChunkRequest) Bytes() []byte {
	w := begin(kindChunkRequest)
	w.chunkRequest(q)
	return w.buf
}

func (w *writer) chunkRequest(q ChunkRequest) {
	w.uint(uint64(q.Tick))
	w.count(q.Size)
	w.count(q.Offset)
	w.count(q.Length)
}

func readChunkRequest(r *reader) ChunkRequest {
	return ChunkRequest{
		Tick:   r.tick(),
		Size:   r.count("size of a snapshot", MaxSnapshotBytes),
		Offset: r.count("offset of a chunk", MaxSnapshotBytes),
		Length: r.count("length of a chunk", MaxChunkBytes),
	}
}

// Chunk is a range of a packed world.
type Chunk struct {
	Of      ChunkRequest
	Lacking bool // the sender does not hold that world
	Data    []byte
}

// Bytes implements [Packet].
func (c Chunk) Bytes() []byte {
	w := begin(kindChunk)
	w.chunkRequest(c.Of)
	w.flags(c.Lacking)
	w.sized(c.Data)
	return w.buf
}

func readChunk(r *reader) Chunk {
	c := Chunk{Of: readChunkRequest(r)}
	r.flags(&c.Lacking)
	c.Data = r.sized("size of a chunk", MaxChunkBytes)
	return c
}

// FinalsRequest asks for the certificates of some final rounds in a row. The answer is [Finals].
type FinalsRequest struct {
	From   consensus.Round
	Count  int // the most that are wanted
	Shared int // how many certificates before From the asker has had, or has asked for
}

// Bytes implements [Packet].
func (q FinalsRequest) Bytes() []byte {
	w := begin(kindFinalsRequest)
	w.finalsRequest(q)
	return w.buf
}

func (w *writer) finalsRequest(q FinalsRequest) {
	w.uint(uint64(q.From))
	w.count(q.Count)
	w.count(q.Shared)
}

func readFinalsRequest(r *reader) FinalsRequest {
	return FinalsRequest{r.round(), r.count("number of rounds", MaxFinalsPerPacket), r.count("number of shared rounds", MaxSharedFinals)}
}

// Finals holds the certificates of some rounds in a row. A beat is in several certificates, and travels once: the
// distinct beats of the shared certificates are numbered from 0 as they first appear, and Beats goes on from there.
type Finals struct {
	Of     FinalsRequest
	Held   int // how many rounds the sender holds, from the first that was asked for
	Beats  []*Beat
	Rounds []NumberedCertificate
}

// NumberedCertificate is a [Certificate] with numbers in place of its beats.
type NumberedCertificate struct{ Batches, Votes []int }

// Bytes implements [Packet].
func (f Finals) Bytes() []byte {
	w := begin(kindFinals)
	w.finalsRequest(f.Of)
	w.count(f.Held)
	w.beats(f.Beats)
	w.count(len(f.Rounds))
	for _, round := range f.Rounds {
		w.beatPlaces(round.Batches)
		w.beatPlaces(round.Votes)
	}
	return w.buf
}

func readFinals(r *reader, verifier Verifier) Finals {
	f := Finals{Of: readFinalsRequest(r), Held: r.count("number of rounds held", math.MaxUint16), Beats: r.beats(verifier, maxFinalsBeats)}
	for range r.count("number of rounds", f.Of.Count) {
		f.Rounds = append(f.Rounds, NumberedCertificate{r.beatPlaces(consensus.MaxMembers), r.beatPlaces(MaxVoteBeats)})
	}
	return f
}

func (w *writer) beatPlaces(places []int) {
	w.count(len(places))
	for _, place := range places {
		w.count(place)
	}
}

func (r *reader) beatPlaces(limit int) []int {
	places := make([]int, r.count("number of beats", limit))
	for i := range places {
		places[i] = r.count("place of a beat", maxFinalsBeats)
	}
	return places
}

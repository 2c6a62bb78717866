package wire_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

var update = flag.Bool("update", false, "write the golden vectors of this protocol version")

func signer(seed byte) wire.Signer {
	return wire.NewEd25519(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
}

func vote(round consensus.Round, kind consensus.Kind, view consensus.View, digest byte) wire.Vote {
	return wire.Vote{Round: round, Vote: consensus.Vote{Kind: kind, View: view, Value: consensus.Value{Mask: 0b1011, Digest: [32]byte{digest}}}}
}

func join() *wire.Join {
	return wire.Join{Match: wire.MatchID{1, 2, 3}, Round: 290, Name: "cy", FirstBeat: 1, Patient: true}.Sign(signer(3))
}

func fullBeat() wire.Beat {
	return wire.Beat{
		Match: wire.MatchID{1, 2, 3}, Number: 301, Clock: 6020 * time.Millisecond, Open: 293,
		Echo:       wire.Echo{Number: 299, Member: [8]byte{9}, Held: 1500 * time.Microsecond},
		Batches:    []wire.Batch{{Round: 299, Joins: []*wire.Join{join()}, Leave: true, Silent: 2, Liars: 4, Kicks: 8, RosterAge: 5}, {Round: 300, Inputs: []wire.Input{{Offset: 3, Data: []byte("go")}, {Offset: 19, Data: []byte("stop")}}}},
		Votes:      []wire.Vote{vote(295, consensus.Precommit, 0, 1), vote(295, consensus.Prevote, 1, 1), vote(298, consensus.Prevote, 0, 2)},
		Checkpoint: wire.Checkpoint{Tick: 5000, Hash: [32]byte{7}},
		Transcript: consensus.Digest{6},
	}
}

// samples holds one packet of each kind.
func samples() map[string]wire.Packet {
	ann, bob := signer(1), signer(2)
	game := wire.Game{Name: "arena", Version: "1"}
	members := []wire.Member{{Key: ann.Key(), Player: 1, Name: "ann"}, {Key: bob.Key(), Role: wire.Witness, Name: "bøb"}}
	beat, other := fullBeat().Sign(ann), fullBeat()
	other.Clock += time.Microsecond
	knock := wire.Knock{Game: game, Role: wire.Witness, Name: "bøb", Types: wire.TypesDigest{3}}.Sign(bob)
	anchor := wire.Anchor{Changes: 2, Roster: consensus.Digest{4}, From: 250}
	successor := wire.Manifest{
		Game: game, Params: []byte{7}, Members: members[:1], Closed: true, Parent: beat.Match, Tick: 5000, World: [32]byte{8},
		Former: members, Numbered: 1, Provisional: true, Origin: anchor,
	}
	return map[string]wire.Packet{
		"standing":         wire.Standing{Match: beat.Match, Open: 293, Anchor: anchor, Paused: true},
		"successor":        successor.Sign(ann),
		"beat":             beat,
		"beats":            wire.Beats{beat, fullBeat().Sign(bob)},
		"proof":            wire.Proof{A: beat, B: other.Sign(ann)},
		"gap-request":      wire.GapRequest{Sender: ann.Key(), First: 280, Missing: 0b101},
		"forward-request":  wire.ForwardRequest{Sender: ann.Key(), After: 300},
		"repeat-request":   wire.RepeatRequest{},
		"round-request":    wire.RoundRequest{Round: 295, Value: beat.Votes[0].Value, Only: 0b10},
		"round-answer":     wire.RoundAnswer{Round: 300, Batches: []*wire.Beat{beat}, Votes: []*wire.Beat{beat}},
		"feed-request":     wire.FeedRequest{SentAt: time.Second, Join: join()},
		"feed":             wire.Feed{Echo: time.Second, Beats: []*wire.Beat{beat}},
		"snapshot-request": wire.SnapshotRequest{From: 4000},
		"offer":            wire.Offer{Size: 70_000, Tick: 5000, World: [32]byte{8}, Changes: 1, Claims: []*wire.Beat{beat}},
		"changes-request":  wire.ChangesRequest{From: 1},
		"changes":          wire.Changes{From: 1, Certificates: []wire.Certificate{{Round: 300, Batches: []*wire.Beat{beat}, Votes: []*wire.Beat{beat}}}},
		"chunk-request":    wire.ChunkRequest{Tick: 5000, Size: 70_000, Offset: 2048, Length: 5},
		"capture-request":  wire.CaptureRequest{Tick: 5000},
		"finals-request":   wire.FinalsRequest{From: 300, Count: 8, Shared: 25},
		"finals":           wire.Finals{Of: wire.FinalsRequest{From: 300, Count: 8}, Beats: []*wire.Beat{beat}, Rounds: []wire.NumberedCertificate{{Batches: []int{0}, Votes: []int{0, 1}}}},
		"chunk":            wire.Chunk{Of: wire.ChunkRequest{Tick: 5000, Size: 70_000, Offset: 2048, Length: 5}, Data: []byte("world")},
		"types":            wire.Types{wire.NewType("kind player", "{X int32}")},
		"knock":            knock,
		"relayed-knock":    wire.RelayedKnock{Hops: 2, Knock: knock},
		"lobby":            wire.Lobby{Pulse: 12, Game: game, Params: []byte{7}, Players: 3, Members: members},
		"manifest":         wire.Manifest{Nonce: [16]byte{5}, Game: game, Params: []byte{7}, Members: members}.Sign(ann),
	}
}

func open(data []byte) (wire.Packet, error) { return wire.Open(wire.Ed25519Verifier{}, data) }

func TestEveryPacketOpensAsItWasMade(t *testing.T) {
	for name, packet := range samples() {
		if got, err := open(packet.Bytes()); err != nil || !reflect.DeepEqual(got, packet) {
			t.Errorf("%s opens as %+v, %v; want %+v", name, got, err, packet)
		}
	}
}

func TestTheLayoutIsFixed(t *testing.T) {
	var got strings.Builder
	packets := samples()
	for _, name := range slices.Sorted(maps.Keys(packets)) {
		fmt.Fprintf(&got, "%s %s\n", name, hex.EncodeToString(packets[name].Bytes()))
	}
	var shorthand wire.Shorthand
	for _, name := range []string{"short-beat", "short-beat-again"} {
		fmt.Fprintf(&got, "%s %x\n", name, shorthand.Shorten(signer(1).Key(), packets["beat"].Bytes()))
	}
	path := fmt.Sprintf("testdata/packets-v%d.golden", wire.Version)
	if *update {
		if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got.String() != string(want) {
		t.Errorf("the packets differ from %s (%v); a new layout needs a new version. They are:\n%s", path, err, &got)
	}
}

func TestChangingAnyByteOfASignedPacketIsCaught(t *testing.T) {
	for _, name := range []string{"beat", "knock", "manifest"} {
		data := samples()[name].Bytes()
		for i := range data {
			changed := slices.Clone(data)
			changed[i] ^= 1
			if _, err := open(changed); err == nil {
				t.Errorf("%s opens with byte %d changed", name, i)
			}
		}
	}
}

func TestAPacketThatIsCutOrPaddedIsRefused(t *testing.T) {
	for name, packet := range samples() {
		data := packet.Bytes()
		for size := range data {
			if _, err := open(data[:size]); err == nil {
				t.Errorf("%s opens when cut to %d bytes", name, size)
			}
		}
		if _, err := open(append(slices.Clone(data), 0)); err == nil {
			t.Errorf("%s opens with a byte after its end", name)
		}
	}
}

// impostor signs with its own key in another's name.
type impostor struct {
	wire.Signer
	victim wire.Key
}

func (i impostor) Key() wire.Key { return i.victim }

func TestAForgedBeatSpoilsAnyPacketThatHoldsIt(t *testing.T) {
	for verifier, signers := range map[wire.Verifier][2]wire.Signer{
		wire.Ed25519Verifier{}:   {signer(1), signer(2)},
		wire.KeyedHashVerifier{}: {wire.NewKeyedHash(wire.Key{1}), wire.NewKeyedHash(wire.Key{2})},
	} {
		honest := wire.Beat{Number: 301, Match: wire.MatchID{1, 2, 3}}.Sign(signers[0])
		forged := fullBeat().Sign(impostor{signers[1], signers[0].Key()})
		if _, err := wire.Open(verifier, honest.Bytes()); err != nil {
			t.Errorf("%T refuses an honest beat: %v", verifier, err)
		}
		for _, packet := range []wire.Packet{
			forged, wire.Beats{honest, forged}, wire.Proof{A: honest, B: forged},
			wire.RoundAnswer{Batches: []*wire.Beat{forged}}, wire.RoundAnswer{Votes: []*wire.Beat{forged}},
		} {
			if _, err := wire.Open(verifier, packet.Bytes()); !errors.Is(err, wire.ErrForged) {
				t.Errorf("%T opens a forged %T with %v", verifier, packet, err)
			}
		}
	}
}

func TestAWellSignedBeatIsRefusedBeyondItsBounds(t *testing.T) {
	inputs := func(offsets ...uint8) (list []wire.Input) {
		for _, offset := range offsets {
			list = append(list, wire.Input{Offset: offset, Data: make([]byte, wire.MaxShortInputBytes)})
		}
		return list
	}
	for cause, beat := range map[string]wire.Beat{
		"number of votes":   {Votes: make([]wire.Vote, wire.MaxVotesPerBeat+1)},
		"number of batches": {Batches: make([]wire.Batch, wire.MaxBatchesPerBeat+1)},
		"size of a batch":   {Batches: []wire.Batch{{Inputs: inputs(make([]uint8, 10)...)}}},
		"an input of":       {Batches: []wire.Batch{{Inputs: []wire.Input{{Data: make([]byte, wire.MaxInputBytes+1)}}}}},
		"place of an input": {Batches: []wire.Batch{{Inputs: []wire.Input{{Local: wire.MaxLocalPlayers}}}}},
		"out of order":      {Batches: []wire.Batch{{Inputs: inputs(2, 1)}}},
		"outside its round": {Batches: []wire.Batch{{Inputs: inputs(wire.TicksPerRound)}}},
		"a beat of":         {Batches: slices.Repeat([]wire.Batch{{Inputs: inputs(0, 0, 0)}}, 11)},
		"view":              {Votes: []wire.Vote{vote(1, consensus.Prevote, consensus.MaxView+1, 1)}},
		"round":             {Open: -1},
		"time":              {Clock: 1<<63 - 1},
	} {
		if _, err := open(beat.Sign(signer(1)).Bytes()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}

func TestOnlyAContradictionIsProof(t *testing.T) {
	first := fullBeat().Sign(signer(1))
	otherBatch := []wire.Batch{{Round: 300}}
	for _, test := range []struct {
		second wire.Beat
		signer byte
		want   string
	}{
		{fullBeat(), 1, ""},
		{wire.Beat{Match: first.Match, Number: 301}, 1, "two beats with one number"},
		{wire.Beat{Match: first.Match, Number: 301}, 2, ""},
		{wire.Beat{Match: wire.MatchID{9}, Number: 301}, 1, ""},
		{wire.Beat{Match: first.Match, Number: 302, Batches: otherBatch}, 1, "two batches for one round"},
		{wire.Beat{Match: first.Match, Number: 302, Batches: fullBeat().Batches}, 1, ""},
		{wire.Beat{Match: first.Match, Number: 302, Votes: []wire.Vote{vote(298, consensus.Prevote, 0, 3)}}, 1, "two votes of one kind in one view"},
		{wire.Beat{Match: first.Match, Number: 302, Votes: []wire.Vote{vote(298, consensus.Precommit, 0, 3), vote(298, consensus.Prevote, 1, 3)}}, 1, ""},
	} {
		proof := wire.Proof{A: first, B: test.second.Sign(signer(test.signer))}
		if _, err := open(proof.Bytes()); proof.Lie() != test.want || (err == nil) != (test.want != "") {
			t.Errorf("%+v: the lie is %q and Open says %v; want %q", test.second, proof.Lie(), err, test.want)
		}
	}
}

// credulous lets the fuzzer past the signatures.
type credulous struct{}

func (credulous) Verify(wire.Key, []byte, wire.Signature) bool { return true }

func FuzzOpen(f *testing.F) {
	for _, packet := range samples() {
		f.Add(packet.Bytes())
	}
	for _, data := range packetsOfVersion1(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		packet, err := wire.Open(credulous{}, data)
		if err != nil {
			return
		}
		if again, err := wire.Open(credulous{}, packet.Bytes()); err != nil || !reflect.DeepEqual(again, packet) {
			t.Errorf("%+v opens again as %+v, %v", packet, again, err)
		}
	})
}

func TestASequenceNumberTravelsWithItsInputAndCountsInItsSize(t *testing.T) {
	sent := []wire.Input{{Offset: 19, Sequence: 300, Data: []byte("go")}, {Offset: 19, Data: []byte("stop")}}
	data := wire.Beat{Batches: []wire.Batch{{Inputs: sent}}}.Sign(signer(1)).Bytes()
	packet, err := open(data)
	if err != nil || !reflect.DeepEqual(packet.(*wire.Beat).Batches[0].Inputs, sent) {
		t.Fatalf("it reads as %+v, %v", packet, err)
	}
	if layout := []byte{0x93, 2, 0xac, 2, 'g', 'o'}; !bytes.Contains(data, layout) || sent[0].Size() != len(layout) {
		t.Errorf("the beat is %x, and the input's size %d", data, sent[0].Size())
	}
}

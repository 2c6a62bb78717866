package replay

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/match"
	"github.com/thermocline/thermocline/internal/record"
	"github.com/thermocline/thermocline/internal/snapshot"
	"github.com/thermocline/thermocline/internal/wire"
	"github.com/thermocline/thermocline/sim"
)

// news is what one step of a match adds to its recording.
type news struct {
	started, saved *match.Snapshot
	final          []wire.RoundAnswer
}

// writer lays news out in records. It is of no use after an error.
type writer struct {
	file *record.Writer

	// The part being written.
	match    wire.MatchID
	lastSeek sim.Tick
	next     consensus.Round

	// The rounds before next that are in no record yet.
	encoder record.Encoder
	held    int
	raw     []byte
	scratch []byte
}

func newWriter(to io.Writer) *writer { return &writer{file: record.NewWriter(to, format)} }

func (w *writer) write(n news) error {
	if n.started != nil {
		w.start(n.started)
		if err := w.addRounds(n.started.Since); err != nil {
			return err
		}
	}
	if err := w.addRounds(n.final); err != nil {
		return err
	}
	if n.saved != nil {
		w.addSeekPoint(n.saved)
	}
	return w.file.Flush()
}

// start begins a new part, unless the one being written already leads to the snapshot, as it does after a heal.
func (w *writer) start(s *match.Snapshot) {
	if w.reaches(s) {
		w.addSeekPoint(s)
		return
	}
	w.closeRounds()
	w.file.Append(kindStart, encodeSnapshot(s))
	w.match, w.lastSeek, w.next = s.Manifest.ID(), s.Tick, roundOf(s.Tick)
}

func (w *writer) reaches(s *match.Snapshot) bool {
	return s.Manifest.ID() == w.match && s.Tick <= firstTick(w.next)
}

func (w *writer) addSeekPoint(s *match.Snapshot) {
	if len(s.Claims) > 0 && w.reaches(s) && s.Tick > w.lastSeek {
		w.closeRounds()
		w.file.Append(kindSeek, encodeSnapshot(s))
		w.lastSeek = s.Tick
	}
}

func (w *writer) addRounds(certificates []wire.RoundAnswer) error {
	for _, certificate := range certificates {
		if certificate.Round < w.next {
			continue // a heal goes over recorded rounds again
		}
		if certificate.Round > w.next || w.match == (wire.MatchID{}) {
			return fmt.Errorf("round %d came where round %d was due", certificate.Round, w.next)
		}
		w.scratch = w.encoder.AppendCertificate(w.scratch[:0], certificate)
		w.raw = record.AppendSized(w.raw, w.scratch)
		w.held++
		w.next++
		if w.held == recordRounds || len(w.raw) >= recordBytes {
			w.closeRounds()
		}
	}
	return nil
}

func (w *writer) closeRounds() {
	if w.held > 0 {
		w.file.Append(kindRounds, rounds{w.next - consensus.Round(w.held), w.held, snapshot.Pack(w.raw)}.encode())
		w.encoder, w.held, w.raw = record.Encoder{}, 0, w.raw[:0]
	}
}

// flush writes the rounds that wait for their record to fill.
func (w *writer) flush() error {
	w.closeRounds()
	return w.file.Flush()
}

func (w *writer) close() error {
	w.closeRounds()
	w.file.Append(kindEnd, binary.AppendUvarint(nil, uint64(firstTick(w.next))))
	return w.file.Flush()
}

// WriteDump writes a file that holds one world, whether or not a quorum has signed it.
func WriteDump(to io.Writer, s *match.Snapshot) error {
	w := newWriter(to)
	w.file.Append(kindDump, encodeSnapshot(s))
	w.next = roundOf(s.Tick)
	return w.close()
}

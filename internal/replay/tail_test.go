package replay

import (
	"errors"
	"io"
	"testing"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/match"
	"github.com/thermocline/thermocline/internal/wire"
)

func TestATailOutlastsUnsignedSnapshotsButNotItsBound(t *testing.T) {
	var tail Tail
	manifest := &wire.Manifest{}
	tail.Record(&match.Output{Started: &match.Snapshot{Manifest: manifest}})
	final := func(round consensus.Round) *match.Output {
		return &match.Output{
			Finals: []match.Final{{Certificate: wire.RoundAnswer{Round: round}}},
			Saved:  &match.Snapshot{Manifest: manifest, Tick: firstTick(round + 1)},
		}
	}
	for round := range consensus.Round(maxTailRounds) {
		tail.Record(final(round))
	}
	if end := firstTick(maxTailRounds); tail.Awaits(end-1) || !tail.Awaits(end) {
		t.Fatalf("it holds %d rounds", len(tail.rounds))
	}
	tail.Record(final(maxTailRounds))
	if err := tail.Write(io.Discard); !errors.Is(err, ErrNoTail) || tail.rounds != nil {
		t.Errorf("past its bound it holds %d rounds, and says %v", len(tail.rounds), err)
	}
}

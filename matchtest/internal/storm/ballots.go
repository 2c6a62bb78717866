package storm

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// keptBeats is how many of each honest member's beats the liars can draw on.
const keptBeats = 32

// ballot is one vote and the honest members who have signed it.
type ballot struct {
	consensus.Vote
	voters consensus.Mask
}

// checkBeats holds each new beat against all that its sender has signed before.
func (r *referee) checkBeats(m *member, out *protocol.Output) error {
	for _, message := range out.Messages {
		if message.To != (wire.Key{}) {
			continue
		}
		packet, _ := r.cluster.Open(message.Data) // the cluster fails if this does
		if beat, ok := packet.(*wire.Beat); ok {
			if err := r.checkBeat(m, beat); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *referee) checkBeat(m *member, beat *wire.Beat) error {
	if last := len(m.beats) - 1; last >= 0 && beat.Number != m.beats[last].Number+1 {
		if slices.ContainsFunc(m.beats, func(sent *wire.Beat) bool { return bytes.Equal(sent.Bytes(), beat.Bytes()) }) {
			return nil // sent again after a restart
		}
		return fmt.Errorf("it signed beat %d after beat %d", beat.Number, m.beats[last].Number)
	}
	m.beats = append(m.beats[max(0, len(m.beats)+1-keptBeats):], beat)
	past := m.account.past(m)
	past.signedClock = max(past.signedClock, beat.Clock)
	for _, batch := range beat.Batches {
		if batch.Round < past.nextBatch {
			return fmt.Errorf("it signed a batch for round %d after one for round %d", batch.Round, past.nextBatch-1)
		}
		past.nextBatch, past.hasLeftSeat = batch.Round+1, false
		m.noteHeld(batch.Round, m.number())
	}
	for _, vote := range beat.Votes {
		if err := r.checkVote(m, vote.Round, vote.Vote); err != nil {
			return fmt.Errorf("in round %d, %w", vote.Round, err)
		}
	}
	return nil
}

// checkVote catches a broken lock at once. It takes far more luck to see one end in a disagreement.
func (r *referee) checkVote(m *member, round consensus.Round, vote consensus.Vote) error {
	record := m.account.record(round)
	for _, own := range record.ballots {
		switch {
		case own.voters&m.mask() == 0 || own.Value == vote.Value:
		case own.Kind == vote.Kind && own.View == vote.View:
			return fmt.Errorf("it cast two votes of one kind in view %d", vote.View)
		case own.Kind == consensus.Prevote && vote.Kind == consensus.Precommit && own.View > vote.View:
			return fmt.Errorf("it precommitted in view %d after prevoting another value in view %d", vote.View, own.View)
		case own.Kind == consensus.Precommit && vote.Kind == consensus.Prevote && own.View < vote.View:
			if !r.mayBeBackedAfter(m.account, round, own.View, vote.Value) {
				return fmt.Errorf("it broke its lock of view %d in view %d", own.View, vote.View)
			}
		case own.Kind == consensus.Prevote && own.View == 0 && vote.Kind == consensus.Prevote:
			if r.mustBeKept(m.account, round, own.Value) {
				return fmt.Errorf("it gave up its prevote for all batches in view %d, though that may have decided the round", vote.View)
			}
		}
	}
	if i := slices.IndexFunc(record.ballots, func(b ballot) bool { return b.Vote == vote }); i >= 0 {
		record.ballots[i].voters |= m.mask()
	} else {
		record.ballots = append(record.ballots, ballot{vote, m.mask()})
	}
	return nil
}

// mustBeKept reports whether a value has all batches, and no honest member has prevoted another in view 0.
// The liars alone are too few to rule it out, or to back another.
func (r *referee) mustBeKept(a *account, round consensus.Round, value consensus.Value) bool {
	differs := func(b ballot) bool { return b.Kind == consensus.Prevote && b.View == 0 && b.Value != value }
	return value.Mask.Len() == len(a.rosters.at(round)) && !slices.ContainsFunc(a.record(round).ballots, differs)
}

func (r *referee) mayBeBackedAfter(a *account, round consensus.Round, view consensus.View, value consensus.Value) bool {
	voters := a.rosters.at(round)
	backing := quorum(len(voters))
	for _, peer := range voters {
		if r.member(peer) == nil {
			backing-- // a liar may have voted for anything
		}
	}
	return slices.ContainsFunc(a.record(round).ballots, func(b ballot) bool {
		return b.Kind == consensus.Prevote && b.View > view && b.Value == value && b.voters.Len() >= backing
	})
}

func (r *referee) beatsOf(peer int) []*wire.Beat {
	if m := r.member(peer); m != nil {
		return m.beats
	}
	return nil
}

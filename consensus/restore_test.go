package consensus_test

import (
	"slices"
	"testing"

	"github.com/thermocline/thermocline/consensus"
)

func TestARestartedMemberKeepsItsVotesAndItsLock(t *testing.T) {
	locked := consensus.Value{Mask: 0b0111, Digest: consensus.Digest{1}}
	other := consensus.Value{Mask: 0b1111, Digest: consensus.Digest{2}}
	in := consensus.New(consensus.Config{Members: 4})
	in.Restore([]consensus.Vote{{Kind: consensus.Prevote, Value: other}, {Kind: consensus.Precommit, Value: locked}})
	for member := range consensus.Member(4) {
		in.AddBatch(member, consensus.Digest{byte(member)})
	}
	if votes := in.Step(0); len(votes) > 0 {
		t.Errorf("it votes %v where it has voted already", votes)
	}
	in.AddVotes(consensus.Vote{Kind: consensus.Prevote, View: 1, Value: other}, 0b0110)
	want := []consensus.Vote{{Kind: consensus.Prevote, View: 1, Value: locked}}
	if votes := in.Step(1); !slices.Equal(votes, want) {
		t.Errorf("in the next view it votes %v, want %v", votes, want)
	}
}

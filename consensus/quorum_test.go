package consensus_test

import (
	"testing"

	"github.com/thermocline/thermocline/consensus"
)

func TestWhatEachSizeOfRosterSurvives(t *testing.T) {
	for _, want := range []struct{ members, liars, down int }{
		{1, 0, 0}, {2, 0, 0}, {3, 0, 1}, {4, 1, 1}, {5, 1, 1}, {6, 1, 2}, {7, 2, 2}, {8, 2, 2}, {9, 2, 3}, {16, 5, 5},
	} {
		liars, down := consensus.MaxLiars(want.members), want.members-consensus.Quorum(want.members)
		if liars != want.liars || down != want.down {
			t.Errorf("%d members survive %d liars and %d down, want %d and %d", want.members, liars, down, want.liars, want.down)
		}
	}
}

func TestAQuorumIsTheLeastOfWhichAnyTwoShareAnHonestMember(t *testing.T) {
	for members := 1; members <= consensus.MaxMembers; members++ {
		shareAnHonestOne := func(size int) bool { return 2*size-members > consensus.MaxLiars(members) }
		if quorum := consensus.Quorum(members); !shareAnHonestOne(quorum) || shareAnHonestOne(quorum-1) {
			t.Errorf("the quorum of %d members is %d", members, quorum)
		}
	}
}

func TestTheHonestMembersAreAQuorumByThemselves(t *testing.T) {
	for members := 1; members <= consensus.MaxMembers; members++ {
		if honest := members - consensus.MaxLiars(members); honest < consensus.Quorum(members) {
			t.Errorf("of %d members, the %d honest ones need a liar's vote", members, honest)
		}
	}
}

func TestAValueBindsItsRoundRosterMembersAndTheirBatchesAlone(t *testing.T) {
	mask, changed, outside := maskOf("abc"), allBatches(), allBatches()
	changed[1][0]++
	outside[3][0]++
	for what, other := range map[string]consensus.Value{
		"round":   consensus.ValueOf(1, consensus.Digest{}, mask, allBatches()),
		"roster":  consensus.ValueOf(0, consensus.Digest{1}, mask, allBatches()),
		"members": valueOf("abd"),
		"batch":   consensus.ValueOf(0, consensus.Digest{}, mask, changed),
	} {
		if other.Digest == valueOf("abc").Digest {
			t.Errorf("the digest does not depend on the %s", what)
		}
	}
	if consensus.ValueOf(0, consensus.Digest{}, mask, outside) != valueOf("abc") {
		t.Error("the value depends on a batch that does not count")
	}
}

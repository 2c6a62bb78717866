package consensus_test

import (
	"maps"
	"testing"

	"github.com/thermocline/thermocline/consensus"
)

func (s *script) counts(voters string, v vote, want string) *script {
	s.t.Helper()
	if got := s.AddVotes(consensus.Vote(v), maskOf(voters)); got != maskOf(want) {
		s.t.Fatalf("%v of %s is counted for the members %04b, want %q", v, voters, got, want)
	}
	return s
}

func TestBothOfALiarsVotesCountEachForItsOwnValue(t *testing.T) {
	s := started(t, "abcd")
	s.MarkLiars(maskOf("d"))
	s.hears("d", precommit(0, "abd")).hears("d", precommit(0, "abcd")).isUndecided()
	s.hears("ab", precommit(0, "abcd")).castsNothing().hasDecided(precommit(0, "abcd"))
}

func TestThoseOutsideTheRosterCountForNothing(t *testing.T) {
	s := newScript(t, 'c', 4).counts("abe", precommit(0, "abcd"), "ab").isUndecided()
	s.PassCutoff()
	s.holds("ace").castsNothing().after(forEver).castsNothing()
}

func TestOneMemberCanOpenOnlyTwoValuesForAVote(t *testing.T) {
	s := newScript(t, 'c', 4).counts("d", prevote(0, "a"), "d").counts("d", prevote(0, "b"), "d")
	s.counts("d", prevote(0, "c"), "")
	s.counts("a", prevote(0, "c"), "a").counts("d", prevote(0, "c"), "ad")
}

func TestOneMembersVotesAreKeptOnlyFourViewsAhead(t *testing.T) {
	newScript(t, 'c', 4).counts("d", prevote(4, "d"), "d").counts("d", prevote(5, "d"), "")
}

func TestAWholeQuorumIsAlwaysTaken(t *testing.T) {
	last := precommit(consensus.MaxView, "abd")
	newScript(t, 'c', 4).counts("abd", last, "abd").castsNothing().hasDecided(last)
}

func TestThereIsNoViewBeyondTheLast(t *testing.T) {
	s := started(t, "abcd").counts("abd", prevote(consensus.MaxView+1, "abd"), "").castsNothing()
	s.skipsTo(consensus.MaxView).after(forEver).casts(prevote(consensus.MaxView, "abcd"))
	s.after(forEver).castsNothing().isInView(consensus.MaxView)
}

func TestOnlyAMembersFirstBatchIsChosen(t *testing.T) {
	s := newScript(t, 'c', 4).holds("abcd")
	s.AddBatch(3, consensus.Digest{2})
	s.casts(prevote(0, "abcd"))
}

func TestALiarsOtherBatchIsTakenOnlyForAValueThatAVoteNames(t *testing.T) {
	s := newScript(t, 'c', 4).holds("abc")
	s.AddBatch(3, consensus.Digest{2})
	if _, taken := s.AddValue(maskOf("abcd"), allBatches()); taken || s.Holds(valueOf("abcd")) {
		t.Fatal("it took a value that nobody has voted for")
	}
	s.hears("a", prevote(0, "abcd"))
	if value, taken := s.AddValue(maskOf("abcd"), allBatches()); !taken || value != valueOf("abcd") || !s.Holds(value) {
		t.Fatal("it did not take the value that a prevoted")
	}
}

func TestAPrevoteForBatchesThatAreNotHeldNamesWhomToAsk(t *testing.T) {
	s := started(t, "abc").hears("ad", prevote(0, "abcd")).hears("b", prevote(0, "abc"))
	want := map[consensus.Value]consensus.Mask{valueOf("abcd"): maskOf("ad")}
	if got := maps.Collect(s.Lacking()); !maps.Equal(got, want) {
		t.Errorf("it lacks %v, want %v", got, want)
	}
	if got := maps.Collect(s.holds("d").Lacking()); len(got) > 0 {
		t.Errorf("with every batch it still lacks %v", got)
	}
}

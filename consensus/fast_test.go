package consensus_test

import (
	"testing"

	"github.com/thermocline/thermocline/consensus"
)

func newFastScript(t *testing.T, self consensus.Member, members int) *script {
	return &script{Instance: consensus.NewFast(consensus.Config{Members: members, Self: self}), t: t}
}

// startedFast returns member c, which has prevoted the given batches in view 0 after the cutoff.
func startedFast(t *testing.T, members int, held string) *script {
	t.Helper()
	s := newFastScript(t, 2, members).holds(held)
	s.PassCutoff()
	s.Step(s.now)
	s.after(60).Step(s.now)
	return s
}

// keeping returns member c of four, which has prevoted all batches and then got proof against d.
func keeping(t *testing.T) *script {
	t.Helper()
	s := startedFast(t, 4, "abcd")
	s.MarkLiars(maskOf("d"))
	return s
}

// Two steps.

func TestEverybodysFirstPrevoteForAllBatchesDecidesAfterThePrecommit(t *testing.T) {
	startedFast(t, 4, "abcd").hears("abd", prevote(0, "abcd")).casts(precommit(0, "abcd")).hasDecided(prevote(0, "abcd"))
	newFastScript(t, consensus.Observer, 4).hears("abcd", prevote(0, "abcd")).castsNothing().hasDecided(prevote(0, "abcd"))
}

func TestNoOtherPrevotesDecide(t *testing.T) {
	newFastScript(t, consensus.Observer, 4).hears("abc", prevote(0, "abcd")).isUndecided()
	newFastScript(t, consensus.Observer, 4).hears("abcd", prevote(0, "abc")).isUndecided()
	newFastScript(t, consensus.Observer, 4).hears("abcd", prevote(1, "abcd")).isUndecided()
}

func TestAnInstanceFromNewNeverDecidesInTwoSteps(t *testing.T) {
	started(t, "abcd").hears("abd", prevote(0, "abcd")).isUndecided()
}

func TestASlowPrevoteBacksAValueButDoesNotDecideIt(t *testing.T) {
	s := startedFast(t, 4, "abcd")
	s.AddSlowVotes(consensus.Vote(prevote(0, "abcd")), maskOf("ad"))
	s.casts(precommit(0, "abcd"), prevote(1, "abcd")).hears("ab", prevote(0, "abcd")).isUndecided()
	s.hears("d", prevote(0, "abcd")).castsNothing().hasDecided(prevote(0, "abcd"))
}

func TestARestoredPrevoteIsSlowUntilItIsKnownToBeFast(t *testing.T) {
	s := newFastScript(t, 2, 4).holds("abcd")
	s.Restore([]consensus.Vote{consensus.Vote(prevote(0, "abcd"))})
	s.hears("abd", prevote(0, "abcd")).isUndecided()
	s.hears("c", prevote(0, "abcd")).castsNothing().hasDecided(prevote(0, "abcd"))
}

// Keeping to a full value.

func TestAFullValueIsKeptDespiteProofWhileOnlyALiarMayHaveDiffered(t *testing.T) {
	keeping(t).hears("a", prevote(0, "abcd")).hears("d", prevote(0, "abc")).casts(prevote(1, "abcd"))
}

func TestAFullValueIsKeptAcrossARestart(t *testing.T) {
	s := newFastScript(t, 2, 4).holds("abc")
	s.Restore([]consensus.Vote{consensus.Vote(prevote(0, "abcd"))})
	s.MarkLiars(maskOf("d"))
	s.hears("ad", prevote(1, "abc")).casts(prevote(1, "abcd"))
}

func TestAFullValueFallsOnceAnHonestMemberHasDiffered(t *testing.T) {
	keeping(t).hears("a", prevote(0, "abc")).hears("b", prevote(0, "abd")).casts(prevote(1, "abc"))
}

func TestWhileAFullValueIsKeptTheLeaderIsCopiedOnlyForItOrABackedOne(t *testing.T) {
	keeping(t).skipsTo(5).hears("b", prevote(5, "abcd")).casts(prevote(5, "abcd"))
	s := keeping(t).skipsTo(5).hears("b", prevote(5, "abc")).castsNothing()
	s.hears("abd", prevote(2, "abc")).casts(prevote(5, "abc"), precommit(2, "abc"))
}

func TestAFullValueThatOthersKeepToIsAdoptedOnlyWithItsBatches(t *testing.T) {
	s := startedFast(t, 4, "abc")
	s.MarkLiars(maskOf("d"))
	s.hears("ab", prevote(0, "abcd")).casts(prevote(1, "abc"))
	s.holds("d").hears("ab", prevote(2, "abcd")).casts(prevote(2, "abcd"), precommit(2, "abcd"))
}

// Late batches.

func TestABatchThatAnHonestMemberLackedAndNoneIsSureToHaveHeldIsLeftOut(t *testing.T) {
	startedFast(t, 7, "abcdef").holds("g").hears("abde", prevote(0, "abcde")).casts(prevote(1, "abcde"))
}

func TestABatchThatOnlyLiarsMayHaveLackedStays(t *testing.T) {
	s := startedFast(t, 7, "abcdef").hears("de", prevote(0, "abcde"))
	s.hears("a", prevote(1, "a")).hears("b", prevote(1, "b")).casts(prevote(1, "abcdef"))
}

func TestALateBatchThatAnHonestMemberHeldStays(t *testing.T) {
	s := startedFast(t, 7, "abcde").holds("f").hears("de", prevote(0, "abcde"))
	s.hears("abf", prevote(0, "abcdef")).casts(prevote(1, "abcdef"))
}

func TestViewsTwoAndThreeTakeLateBatchesToo(t *testing.T) {
	s := startedFast(t, 7, "abcdef").holds("g").hears("abde", prevote(0, "abcde")).casts(prevote(1, "abcde"))
	s.hears("abd", prevote(2, "a")).casts(prevote(2, "abcdefg"))
	s.hears("abd", prevote(3, "a")).casts(prevote(3, "abcdefg"))
}

func TestTheLeaderIsCopiedInLeavingOutALateBatch(t *testing.T) {
	s := startedFast(t, 4, "abcd").skipsTo(5).hears("b", prevote(5, "abc")).castsNothing()
	s.hears("ab", prevote(0, "abc")).casts(prevote(5, "abc"))
}

func TestTheLeaderIsCopiedInLeavingOutABatchThatOnlyThisMemberKnowsToBeHeld(t *testing.T) {
	s := startedFast(t, 4, "abcd").skipsTo(5).hears("d", prevote(0, "abcd")).hears("b", prevote(5, "abc")).castsNothing()
	s.hears("ab", prevote(0, "abc")).casts(prevote(5, "abc"))
}

// Late backing.

func TestUnderALeaderAnEarlierViewIsPrecommittedOnlyForTheValueJustPrevoted(t *testing.T) {
	s := startedFast(t, 4, "abc").holds("d").skipsTo(5).hears("abd", prevote(4, "abcd")).castsNothing()
	s.hears("b", prevote(5, "abcd")).casts(prevote(5, "abcd"), precommit(4, "abcd"))
	s = startedFast(t, 4, "abc").holds("d").skipsTo(5).hears("b", prevote(5, "abc")).casts(prevote(5, "abc"))
	s.hears("abd", prevote(4, "abcd")).castsNothing()
}

// Timeouts.

func TestTheTimeoutDoublesAgainOnlyAfterAsManyLedViewsAsHoldAnHonestLeader(t *testing.T) {
	for view, timeout := range map[consensus.View]consensus.Millis{5: 160, 6: 160, 7: 320, 8: 320, 10: 640, 11: 1280} {
		s := startedFast(t, 7, "abcde")
		for _, voter := range []string{"a", "b", "d"} { // Their votes are too far ahead to be stored, or copied.
			s.hears(voter, prevote(view, voter))
		}
		s.castsNothing().isInView(view).after(timeout - 1).castsNothing().after(1).casts(prevote(view, "abcde"))
	}
}

package consensus_test

import (
	"testing"

	"github.com/thermocline/thermocline/consensus"
)

const forEver consensus.Millis = 1 << 40

func TestAHealthyRoundIsDecidedInViewZero(t *testing.T) {
	s := newScript(t, 'c', 4)
	s.holds("abcd").casts(prevote(0, "abcd"))
	s.hears("ab", prevote(0, "abcd")).casts(precommit(0, "abcd"), prevote(1, "abcd"))
	s.hears("ab", precommit(0, "abcd")).castsNothing().hasDecided(precommit(0, "abcd"))
}

func TestAMemberAloneDecidesAtOnce(t *testing.T) {
	newScript(t, 'a', 1).holds("a").casts(prevote(0, "a"), precommit(0, "a")).hasDecided(precommit(0, "a"))
}

// Decide.

func TestDecidingTakesAQuorumOfPrecommitsForOneValueInOneView(t *testing.T) {
	s := newScript(t, 'c', 4)
	s.hears("ab", precommit(1, "abd")).isUndecided()
	s.hears("b", precommit(1, "abd")).isUndecided()
	s.hears("d", precommit(2, "abd")).isUndecided()
	s.hears("d", precommit(1, "abcd")).isUndecided()
	s.hears("abd", prevote(1, "abd")).isUndecided()
	s.hears("d", precommit(1, "abd")).castsNothing().hasDecided(precommit(1, "abd"))
}

func TestAViewThatWasLeftCanStillDecide(t *testing.T) {
	started(t, "abcd").skipsTo(6).hears("abd", precommit(0, "abd")).castsNothing().hasDecided(precommit(0, "abd"))
}

func TestDecidingEndsTheVoting(t *testing.T) {
	s := started(t, "abcd").hears("abd", precommit(0, "abd")).castsNothing()
	s.hears("abd", prevote(1, "abd")).after(forEver).castsNothing().hasDecided(precommit(0, "abd"))
}

func TestAnObserverDecidesWithoutVoting(t *testing.T) {
	s := &script{Instance: consensus.New(consensus.Config{Members: 4, Self: consensus.Observer}), t: t}
	s.holds("abcd").hears("abd", prevote(0, "abcd")).castsNothing()
	s.hears("abd", precommit(0, "abcd")).castsNothing().hasDecided(precommit(0, "abcd"))
}

// Start.

func TestBeforeTheCutoffVotingWaitsForEveryBatch(t *testing.T) {
	s := newScript(t, 'c', 4).holds("abc").castsNothing().after(forEver).castsNothing()
	s.holds("d").casts(prevote(0, "abcd"))
}

func TestVotingDoesNotWaitForAProvenLiar(t *testing.T) {
	s := newScript(t, 'c', 4).holds("abc").castsNothing()
	s.MarkLiars(maskOf("d"))
	s.casts(prevote(0, "abc"))
}

func TestAtTheCutoffAQuorumOfBatchesHeldFor60msIsEnough(t *testing.T) {
	s := newScript(t, 'c', 4).holds("abc").castsNothing().after(60).castsNothing()
	s.PassCutoff()
	s.casts(prevote(0, "abc"))
}

func TestAfterTheCutoffStragglersStillGet60msFromTheQuorumOfBatches(t *testing.T) {
	s := newScript(t, 'c', 4)
	s.PassCutoff()
	s.holds("ac").castsNothing().after(forEver).castsNothing()
	s.holds("b").castsNothing().after(59).castsNothing().after(1).casts(prevote(0, "abc"))
}

func TestNothingIsPrecommittedBeforeTheStart(t *testing.T) {
	newScript(t, 'c', 4).holds("c").hears("abd", prevote(0, "abd")).castsNothing()
}

// Precommit.

func TestABackedValueIsPrecommittedEvenWithoutItsBatches(t *testing.T) {
	s := started(t, "abc").hears("abd", prevote(0, "abcd")).casts(precommit(0, "abcd"), prevote(1, "abcd"))
	if s.Holds(valueOf("abcd")) {
		t.Error("it claims to hold d's batch")
	}
}

func TestPrevotesOfDifferentViewsDoNotAddUpToBacking(t *testing.T) {
	started(t, "abcd").hears("a", prevote(0, "abcd")).hears("b", prevote(1, "abcd")).casts(prevote(1, "abcd"))
}

func TestAValueIsPrecommittedInAnEarlierViewWhereItTurnsOutBacked(t *testing.T) {
	started(t, "abcd").skipsTo(2).hears("ab", prevote(0, "abcd")).casts(precommit(0, "abcd"))
}

func TestAValueIsNotPrecommittedAfterPrevotingAnotherInALaterView(t *testing.T) {
	started(t, "abcd").skipsTo(1).hears("abd", prevote(0, "abd")).castsNothing()
}

func TestFromViewFourNothingIsPrecommittedInAnEarlierView(t *testing.T) {
	started(t, "abcd").skipsTo(3).hears("ab", prevote(0, "abcd")).casts(precommit(0, "abcd"))
	started(t, "abcd").skipsTo(4).hears("ab", prevote(0, "abcd")).castsNothing()
}

func TestThereIsAtMostOnePrecommitInAView(t *testing.T) {
	s := started(t, "abcd").skipsTo(4)
	s.hears("abd", prevote(4, "abd")).casts(precommit(4, "abd"), prevote(4, "abd"))
	s.AddVotes(consensus.Vote(prevote(4, "abc")), maskOf("abd")) // more liars than four members can bear
	s.castsNothing()
}

// Prevote, views 0 to 3.

func TestWhileNothingIsBackedTheChoiceIsAllBatchesNowHeld(t *testing.T) {
	s := started(t, "abc").holds("d").castsNothing()
	s.hears("a", prevote(0, "abd")).hears("b", prevote(0, "bcd")).casts(prevote(1, "abcd"))
}

func TestTheChoiceLeavesOutProvenLiars(t *testing.T) {
	s := newScript(t, 'c', 4).holds("abcd")
	s.MarkLiars(maskOf("b"))
	s.casts(prevote(0, "acd"))
}

func TestTheChoiceIsTheValueBackedInTheHighestView(t *testing.T) {
	s := started(t, "abcd").skipsTo(2)
	s.hears("abd", prevote(1, "abd")).hears("abd", prevote(0, "abc")).castsNothing()
	s.after(40).casts(prevote(3, "abd"))

	s = started(t, "abcd").skipsTo(2) // the same, heard in the other order
	s.hears("abd", prevote(0, "abc")).hears("abd", prevote(1, "abd")).castsNothing()
	s.after(40).casts(prevote(3, "abd"))
}

// Prevote, views 4 and on, where T is 160 ms and then 320.

func TestTheLeaderPrevotesItsChoiceAQuarterOfTAfterEntering(t *testing.T) {
	started(t, "abcd").skipsTo(6).after(640/4 - 1).castsNothing().after(1).casts(prevote(6, "abcd"))
}

func TestTheLeadRotatesWithTheRoundAndTheView(t *testing.T) {
	for round := range consensus.Round(8) {
		for view := consensus.FirstLedView; view < 8; view++ {
			s := &script{Instance: consensus.New(consensus.Config{Round: round, Members: 4, Self: 2}), t: t}
			s.holds("abcd").skipsTo(view).after(20 << (view - 1) / 4)
			if leads, want := len(s.Step(s.now)) > 0, (int(round)+int(view))%4 == 2; leads != want {
				t.Errorf("in view %d of round %d, that member 2 leads is %v", view, round, leads)
			}
		}
	}
}

func TestWithoutTheLeaderOthersPrevoteTheirChoiceTAfterEntering(t *testing.T) {
	started(t, "abcd").skipsTo(5).after(319).castsNothing().after(1).casts(prevote(5, "abcd"))
}

func TestTheLeaderIsCopiedIfItsBatchesAreHeldAndCoverTheFirstPrevote(t *testing.T) {
	s := started(t, "abc").skipsTo(5)
	s.hears("b", prevote(5, "abcd")).castsNothing()
	s.holds("d").casts(prevote(5, "abcd"))
}

func TestOnlyTheLeaderIsCopied(t *testing.T) {
	started(t, "abcd").skipsTo(5).hears("d", prevote(5, "abcd")).hears("b", prevote(4, "abcd")).castsNothing()
}

func TestTheLeaderIsCopiedInLeavingOutABatchThatCameLate(t *testing.T) {
	started(t, "abc").holds("d").skipsTo(5).hears("b", prevote(5, "abc")).casts(prevote(5, "abc"))
}

func TestTheLeaderIsNotCopiedInLeavingOutATimelyBatchUnlessOfAProvenLiar(t *testing.T) {
	s := started(t, "abcd").skipsTo(5).hears("b", prevote(5, "abc")).castsNothing()
	s.MarkLiars(maskOf("d"))
	s.casts(prevote(5, "abc"))
}

func TestWithNoPrecommitTheLeaderIsCopiedIfItsValueIsBackedInAnyView(t *testing.T) {
	s := started(t, "abc").skipsTo(5).hears("b", prevote(5, "abd")).castsNothing()
	s.hears("abd", prevote(0, "abd")).casts(prevote(5, "abd"))
}

// locked returns member c in view 5, having precommitted abc in view 1.
func locked(t *testing.T) *script {
	t.Helper()
	s := started(t, "abc").holds("d")
	s.hears("abd", prevote(1, "abc")).casts(precommit(1, "abc"), prevote(1, "abc"))
	return s.skipsTo(5)
}

func TestAfterAPrecommitTheLeaderIsNotCopiedForAValueBackedEarlierOrNever(t *testing.T) {
	s := locked(t).hears("b", prevote(5, "abcd")).castsNothing()
	s.hears("abd", prevote(0, "abcd")).castsNothing()
	s.after(320).casts(prevote(5, "abc"))
}

func TestAfterAPrecommitTheLeaderIsCopiedForAValueBackedThenOrLater(t *testing.T) {
	locked(t).hears("b", prevote(5, "abc")).casts(prevote(5, "abc"))
	locked(t).hears("b", prevote(5, "abd")).hears("abd", prevote(2, "abd")).casts(prevote(5, "abd"))
}

// Skip.

func TestSkippingGoesToTheHighestViewThatOneMoreThanTheLiarsHaveReached(t *testing.T) {
	s := newScript(t, 'c', 7).holds("abcdefg").casts(prevote(0, "abcdefg"))
	s.hears("a", prevote(30, "a")).hears("b", prevote(3, "b")).castsNothing().isInView(0)
	s.hears("d", prevote(2, "d")).casts(prevote(2, "abcdefg")).isInView(2)
}

func TestPrecommitsMakeNobodySkip(t *testing.T) {
	started(t, "abcd").hears("ab", precommit(2, "abcd")).castsNothing().isInView(0)
}

// Move on.

func TestAViewEndsTAfterAQuorumHasPrevotedEvenIfNothingIsBacked(t *testing.T) {
	s := started(t, "abcd")
	for view, timeout := range []consensus.Millis{0, 20, 40, 80, 160, 320, 640} {
		view := consensus.View(view)
		s.after(forEver).Step(s.now) // by now it has prevoted, whoever leads
		s.hears("a", prevote(view, "a")).after(forEver).castsNothing().isInView(view)
		s.hears("d", prevote(view, "d")).Step(s.now)
		if timeout > 0 {
			s.after(timeout - 1).castsNothing().isInView(view).after(1).Step(s.now)
		}
		s.isInView(view + 1)
	}
}

func TestAPrevoteInALaterViewCountsTowardsMovingOn(t *testing.T) {
	started(t, "abcd").hears("a", prevote(0, "a")).hears("b", prevote(3, "b")).casts(prevote(1, "abcd"))
}

func TestTheTimeToMoveOnRunsOnlyFromTheOwnPrevote(t *testing.T) {
	s := started(t, "abcd").skipsTo(5).hears("b", prevote(5, "b")).castsNothing()
	s.after(320).casts(prevote(5, "abcd"))
	s.after(319).castsNothing().isInView(5).after(1).castsNothing().isInView(6)
}

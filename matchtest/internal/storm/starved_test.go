package storm

import "testing"

// In these storms the answers that a match needed once waited for the line until it was too late.

func TestJoinersCatchUpThoughThePathsHaveBecomeLonger(t *testing.T) {
	playSeed(t, 2037)
}

func TestAMissingBatchGetsThroughWhileAllRoundsAreHeldUpAndALiarFloods(t *testing.T) {
	playSeed(t, 1146)
}

func TestTheBatchesOfADeadMemberGetThroughWhileAllRoundsGoFromLeaderToLeader(t *testing.T) {
	playSeed(t, 4784)
}

func TestABatchThatALiarHidesIsFetchedPromptlyAfterOthersBeatsWereLate(t *testing.T) {
	playSeed(t, 7493)
}

func TestThoseWhoHaveLeftGiveTheLastMemberItsRoundsAtFullSpeed(t *testing.T) {
	playSeed(t, 9483)
}

func TestAnHonestLeaderIsFollowedThoughMembersDifferOnWhichBatchWasLate(t *testing.T) {
	playSeed(t, 102857)
}

func TestABatchThatALiarHidesIsFetchedSoonAfterALossyStorm(t *testing.T) {
	playSeed(t, 203328)
}

func TestAJoinerDoesNotTakeItsCatchingUpForLoss(t *testing.T) {
	playSeed(t, 301249)
}

package beats

import (
	"cmp"
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
)

const (
	// liveWithin is how lately a member must have been heard directly to be asked for anything.
	liveWithin = 300 * time.Millisecond
	// trickleBeats is how seldom anything is asked over a congested link.
	trickleBeats = 12
	// resentBeats is how many of its last beats a member sends again where they may be its last for a while.
	resentBeats = 3
)

// repair is what is asked, and granted, to get one member's beats through.
type repair struct {
	distance   time.Duration // its round trip when the members were last sorted
	gaps       gaps
	lossyUntil time.Duration
	forwarding

	// Of the member as a helper:
	owedBeats  int           // how many it is being asked for
	answeredAt time.Duration // when it last sent any
}

// Live returns the members that are heard directly, by rising round trip.
func (e *Exchange) Live(now time.Duration) []*Member {
	live := make([]*Member, 0, len(e.members))
	for _, member := range e.members {
		if member.link.heardWithin(now, liveWithin) {
			member.repair.distance = cmp.Or(member.link.roundTrip(now), time.Hour)
			live = append(live, member)
		}
	}
	slices.SortStableFunc(live, func(a, b *Member) int { return cmp.Compare(a.repair.distance, b.repair.distance) })
	return live
}

// Helpers returns whom to ask with this beat, nearest first, and whether their links have room. Over a congested link,
// what is missing is most likely on its way, and answers would only lengthen the queue that holds it up.
func (e *Exchange) Helpers(now time.Duration) (helpers []*Member, room bool) {
	live := e.Live(now)
	helpers = slices.DeleteFunc(slices.Clone(live), func(member *Member) bool { return member.link.congested(now) })
	if len(helpers) < len(live) && e.beatCount%trickleBeats == 0 {
		return live, len(helpers) > 0
	}
	return helpers, true
}

// AskForGaps asks the helpers for the beats that are missing between those that have come.
func (e *Exchange) AskForGaps(now time.Duration, helpers []*Member, firstOpen consensus.Round) {
	e.reviewGapRequests(now)
	for _, member := range e.members {
		if member != e.self && !member.Gone {
			e.askForGap(now, member, helpers, firstOpen)
		}
	}
}

// AskForForwarding asks the helpers to pass on the beats of those who are not heard directly.
func (e *Exchange) AskForForwarding(now time.Duration, helpers []*Member) {
	for _, member := range e.members {
		if member != e.self && !member.Gone {
			e.askForForwarding(now, member, helpers)
		}
	}
}

// ResendLast sends this peer's last beats to each member. No later beat shows the gap where those are lost, so it is
// called where they may be the last for a while: on leaving, and after a restart.
func (e *Exchange) ResendLast() {
	for _, member := range e.members {
		if member != e.self {
			e.sendBeats(member.Key, e.self.log.last(resentBeats, 0))
		}
	}
}

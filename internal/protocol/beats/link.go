package beats

import (
	"time"

	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	roundTripSeconds = 5
	clockHeardWithin = time.Second

	// A beat that was held up makes its sender's clock seem behind. So the estimate falls
	// only by offsetDecay a beat, but stays within offsetSlack of the newest.
	offsetDecay = time.Millisecond
	offsetSlack = 40 * time.Millisecond

	// pathChange is a rise of that estimate which jitter does not explain.
	pathChange = 100 * time.Millisecond

	// A link is congested while its round trips are longer than the shortest by queueAllowed.
	queueAllowed = 100 * time.Millisecond

	// A queue that is no longer fed shrinks by more than lineQueueAllowed within steadyFor.
	steadyFor = 600 * time.Millisecond
)

// link is what the beats that come directly from a member tell of the way to it, and of its clock.
type link struct {
	newest  *wire.Beat
	heardAt time.Duration // when it came; before the first, when the match started
	offset  time.Duration // the member's clock as its beats arrive, less the local time

	roundTrips     [roundTripSeconds + 1]roundTrip // the shortest of each second
	lastTrip       roundTrip
	tripBefore     roundTrip
	steady         roundTrip // the first of the last trips that all took about as long
	rerouted       bool      // A longer path was adopted since the line jammed.
	jitter         jitter
	measuredSince  time.Duration // earlier round trips were of another path
	measuredOffset time.Duration // what offset was at the last round trip

	delivery delivery // the last that was echoed
}

// delivery says that a beat which left here at a local time reached the member when its clock read so much.
type delivery struct{ sentAt, reachedAt, echoedAt time.Duration }

type roundTrip struct{ sentAt, took time.Duration }

// hear takes a beat that came directly, and reports whether it is the newest.
func (l *link) hear(now time.Duration, beat *wire.Beat) bool {
	if l.newest != nil && beat.Number <= l.newest.Number {
		return false
	}
	offset := beat.Clock - now
	if l.newest == nil {
		l.offset, l.measuredOffset = offset, offset
	} else if offset > min(l.offset, l.measuredOffset)+pathChange {
		// The path may have become shorter, at once or as a queue drained. Half of the old round trip would then throw
		// this clock ahead, for good.
		l.measuredSince, l.measuredOffset = now, offset
	}
	l.offset = min(max(offset, l.offset-offsetDecay), offset+offsetSlack)
	l.newest, l.heardAt = beat, now
	return true
}

func (l *link) measure(trip roundTrip) {
	second := trip.sentAt / time.Second
	best := l.bestOfSecond(trip)
	trip.took = max(trip.took, 1) // zero stands for none
	if l.lastTrip.took > 0 {
		l.jitter.add(trip.sentAt, (trip.took - l.lastTrip.took).Abs())
	}
	l.tripBefore, l.lastTrip, l.measuredOffset = l.lastTrip, trip, l.offset
	if (trip.took - l.steady.took).Abs() > lineQueueAllowed {
		l.steady = trip
	}
	if best.took == 0 || best.sentAt/time.Second < second || best.sentAt < l.measuredSince || trip.took < best.took {
		*best = trip
	}
}

func (l *link) bestOfSecond(trip roundTrip) *roundTrip {
	return &l.roundTrips[int(trip.sentAt/time.Second%time.Duration(len(l.roundTrips)))]
}

// shortestRoundTrip returns the shortest that began after since, or 0.
func (l *link) shortestRoundTrip(since time.Duration) time.Duration {
	var shortest time.Duration
	for _, trip := range l.roundTrips {
		if trip.took > 0 && trip.sentAt >= since && (shortest == 0 || trip.took < shortest) {
			shortest = trip.took
		}
	}
	return shortest
}

// roundTrip returns the shortest of the last seconds, or 0 if there was none.
func (l *link) roundTrip(now time.Duration) time.Duration {
	return l.shortestRoundTrip(now - roundTripSeconds*time.Second)
}

func (l *link) congested(now time.Duration) bool {
	shortest := l.roundTrip(now)
	return shortest > 0 && l.lastTrip.took > shortest+queueAllowed
}

// queueing returns how much of the last round trip neither the path nor its jitter explains. The path is taken
// to be the shortest trip that began after since.
func (l *link) queueing(since time.Duration) time.Duration {
	return l.lastTrip.took - l.shortestRoundTrip(since) - min(l.jitter.least()*3/2, mostJitter)
}

// adoptLongerPath forgets the shorter round trips if the long ones hold steady, and reports whether it did.
func (l *link) adoptLongerPath(now time.Duration) bool {
	if l.queueing(now-roundTripSeconds*time.Second) <= lineQueueAllowed || l.lastTrip.sentAt-l.steady.sentAt < steadyFor {
		return false
	}
	clear(l.roundTrips[:])
	*l.bestOfSecond(l.lastTrip) = l.lastTrip
	return true
}

func (l *link) heardWithin(now, span time.Duration) bool {
	return l.newest != nil && now-l.heardAt <= span
}

// clockAt estimates the member's clock, if the link allows. A congested link tells no time: its queue makes the member
// seem behind, and to follow that would make this peer's inputs late for everybody else.
func (l *link) clockAt(now time.Duration) (time.Duration, bool) {
	trip := l.shortestRoundTrip(max(now-roundTripSeconds*time.Second, l.measuredSince))
	if trip == 0 || !l.heardWithin(now, clockHeardWithin) || l.congested(now) {
		return 0, false
	}
	paused := l.newest.Clock >= wire.StartOf(l.newest.Open+wire.MaxOpenRounds)
	if paused {
		return l.newest.Clock, true
	}
	return now + l.offset + trip/2, true
}

package beats

import (
	"math/bits"
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	// mendingLasts is how long a sender counts as being caught up with after one of its gaps was filled.
	mendingLasts = 500 * time.Millisecond
	// A gap of up to strayBeats is random loss, and a longer one an outage. The link counts as lossy for
	// lossMemory, and as losing now for shortLossMemory.
	strayBeats      = 3
	lossMemory      = 10 * time.Second
	shortLossMemory = 3 * time.Second
	// A lost beat is asked for within recentBeats of its sender's, even over the longest way.
	recentBeats = wire.RoundsPerSecond
)

// noteLoss takes a request for beats that were lost between this peer and the member, either way. A sender's first are
// missed on any link, by those who have not started yet, and old ones are the rest of a long gap.
func (r *repair) noteLoss(now time.Duration, sender *Member, request wire.GapRequest) {
	isRecent := request.First+recentBeats > sender.log.highest
	if isRecent && request.First > sender.FirstBeat+strayBeats && bits.OnesCount32(request.Missing) <= strayBeats {
		r.lossyUntil = now + lossMemory
	}
}

// Lossy reports whether this peer's links have lately lost beats in spite of the transport's repeats.
func (e *Exchange) Lossy(now time.Duration) bool {
	return e.holdsOfAnHonestMember(func(member *Member) bool { return now < member.repair.lossyUntil })
}

// LosesNow is [Exchange.Lossy] with a short memory, for what does harm once the losses have ended.
func (e *Exchange) LosesNow(now time.Duration) bool {
	return e.Lossy(now + lossMemory - shortLossMemory)
}

// Forwarded reports whether some member's beats are coming through a forwarder.
func (e *Exchange) Forwarded(now time.Duration) bool {
	return slices.ContainsFunc(e.members, func(member *Member) bool {
		return member.repair.forwarder != nil && member.Silence(now) <= forwardAfter
	})
}

// Mending reports whether beats are coming late: in answer to requests, through a forwarder, or over a link that stalls
// or loses them.
func (e *Exchange) Mending(now time.Duration) bool {
	return e.holdsOfAnHonestMember(func(member *Member) bool {
		indirect := member.repair.forwarder != nil || now < max(member.repair.stallsUntil, member.repair.lossyUntil)
		return indirect && member.Silence(now) <= mendingLasts || member.repair.gaps.coming(now) > 0
	})
}

// Asking reports whether beats are coming in answer to requests.
func (e *Exchange) Asking(now time.Duration) bool {
	return e.holdsOfAnHonestMember(func(member *Member) bool { return member.repair.gaps.coming(now) > 0 })
}

// CatchingUp reports whether long runs of beats are coming, and whether they are the very ones that the first open
// rounds need. Others are guesses.
func (e *Exchange) CatchingUp(now time.Duration) (coming, needed bool) {
	comes := func(member *Member) bool { return member.repair.gaps.coming(now) >= beatsPerPacket }
	isNeeded := func(member *Member) bool { return comes(member) && member.repair.gaps.adjoins }
	return e.holdsOfAnHonestMember(comes), e.holdsOfAnHonestMember(isNeeded)
}

// holdsOfAnHonestMember asks for more members than can be liars, who could keep their own beats missing for ever.
func (e *Exchange) holdsOfAnHonestMember(holds func(*Member) bool) bool {
	members := 0
	for _, member := range e.members {
		if holds(member) {
			members++
		}
	}
	return members > consensus.MaxLiars(len(e.members))
}

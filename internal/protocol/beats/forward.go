package beats

import (
	"slices"
	"time"

	"github.com/thermocline/thermocline/internal/protocol/retry"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	// forwardAfter is how long nothing must have come directly from a member before another is asked to forward. An
	// idle member's beats are up to 40 ms apart.
	forwardAfter = 80 * time.Millisecond
	// A link that fell silent and came back is likely to do so again for stallMemory. Forwarding each time would
	// add to the loss or the queue that is the cause.
	forwardAfterStalls = 300 * time.Millisecond
	stallMemory        = 10 * time.Second
	// A grant lasts for forwardLasts, and is renewed long before, so that one lost request leaves no hole.
	forwardLasts = 300 * time.Millisecond
	renewEvery   = 100 * time.Millisecond
	// forwarderTimeout is how long a forwarder may bring nothing before another is asked.
	forwarderTimeout = 200 * time.Millisecond
	// forwardCatchUp is how many earlier beats a new forwarder sends at once.
	forwardCatchUp = 8
)

// forwarding is who passes one member's beats on to this peer, and to whom this peer passes them.
type forwarding struct {
	forwarder   *Member
	forwardedAt time.Duration // when it was chosen, or last was the first to bring a beat
	bringer     wire.Key      // who was the first to bring the newest beat, in whichever way
	stallsUntil time.Duration
	forwarders  retry.Rotation
	grants      []grant // at most one per member
}

type grant struct {
	to    *Member
	until time.Duration
}

func (e *Exchange) askForForwarding(now time.Duration, sender *Member, helpers []*Member) {
	f := &sender.repair.forwarding
	silence, patience := now-sender.link.heardAt, forwardAfter
	if f.forwarder != nil && silence <= forwardAfter {
		f.stallsUntil = now + stallMemory
	}
	if now < f.stallsUntil {
		patience = forwardAfterStalls
	}
	if silence <= patience {
		f.forwarder, f.forwarders = nil, retry.Rotation{}
		return
	}
	if f.forwarder == nil || now-f.forwardedAt > forwarderTimeout {
		others := slices.DeleteFunc(slices.Clone(helpers), func(helper *Member) bool { return helper == sender })
		if len(others) == 0 {
			return
		}
		f.forwarder = f.choose(others)
		f.forwardedAt, f.forwarders.DueAt = now, 0
	}
	if now >= f.forwarders.DueAt {
		f.forwarders.DueAt = retry.After(now, renewEvery)
		e.send(f.forwarder.Key, wire.ForwardRequest{Sender: sender.Key, After: sender.log.highest})
	}
}

func (f *forwarding) noteBringer(now time.Duration, from wire.Key) {
	f.bringer = from
	if f.forwarder != nil && f.forwarder.Key == from {
		f.forwardedAt = now
	}
}

// choose prefers one who has shown that it gets the beats sooner than the forwarder did. Most may not hear them at all.
func (f *forwarding) choose(others []*Member) *Member {
	i := slices.IndexFunc(others, func(other *Member) bool { return other.Key == f.bringer })
	f.bringer = wire.Key{}
	if i >= 0 && others[i] != f.forwarder {
		return others[i]
	}
	return retry.Next(&f.forwarders, others)
}

// GrantForwarding has this peer pass on a sender's beats as they come. Only members get them so, one by one.
func (e *Exchange) GrantForwarding(now time.Duration, from wire.Key, request wire.ForwardRequest) {
	asker, sender := e.Member(from), e.Member(request.Sender)
	if asker == nil || sender == nil || sender == e.self {
		return
	}
	f := &sender.repair.forwarding
	f.grants = slices.DeleteFunc(f.grants, func(g grant) bool { return g.until <= now })
	if i := slices.IndexFunc(f.grants, func(g grant) bool { return g.to == asker }); i >= 0 {
		f.grants[i].until = now + forwardLasts
		return
	}
	f.grants = append(f.grants, grant{to: asker, until: now + forwardLasts})
	e.sendBeats(asker.Key, sender.log.last(forwardCatchUp, request.After))
}

// forward passes a new beat on to those who have asked for its sender's.
func (e *Exchange) forward(now time.Duration, from wire.Key, sender *Member, beat *wire.Beat) {
	isOld := beat.Number+forwardCatchUp <= sender.log.highest // This peer is catching up, and the asker is not.
	if isOld || sender.forwards.Spent(now) {
		return
	}
	sentBytes := 0
	for _, g := range sender.repair.grants {
		if now < g.until && g.to.Key != from {
			e.sendForward(g.to.Key, beat)
			sentBytes += len(beat.Bytes())
		}
	}
	sender.forwards.Charge(now, sentBytes, RepairBytesPerSecond)
}

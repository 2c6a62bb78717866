package snapshots

import (
	"slices"
	"time"

	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	// stepTimeout is how long a donor may take over each step, while there is little to lose by turning to another.
	stepTimeout = 4 * time.Second
	// LongestBreak is how long a transfer waits for its donors once it holds SmallWorldBytes. After a longer break
	// they no longer have the rounds that it has missed.
	LongestBreak = 25 * time.Second
	// SmallWorldBytes is about what two seconds of rounds take. Less is as well fetched anew.
	SmallWorldBytes = 64 << 10

	// A transfer is slow if, at the pace of its last stepTimeout, what is left takes slowSpan and slowFactor times its age.
	slowSpan   = 25 * time.Second
	slowFactor = 3
)

// transfer is the fetching of one snapshot: a donor's offer, the changes of membership that lead to its certificate,
// the bytes and the rounds that follow them, and last the driver's check of their hash.
type transfer struct {
	donor                 wire.Key // zero if there is nobody to ask
	need                  Need
	startedAt, progressAt time.Duration
	askAt, askAgainAfter  time.Duration

	offer wire.Offer
	audit *roster.Audit // set with the offer

	// These are set once the offer is certified.
	download    *download
	certifiedAt time.Duration
	trail       trail
	pacedAt     time.Duration // when the pace was last judged
	pacedBytes  int           // how much was held then

	whole    *roster.Snapshot
	checking bool
}

func (t *transfer) worthKeeping() bool {
	return t.download != nil && t.download.heldBytes >= SmallWorldBytes
}

func (t *transfer) stalled(now time.Duration) bool {
	if t.worthKeeping() {
		return now-t.progressAt > LongestBreak
	}
	return now-t.progressAt > stepTimeout
}

// takeChanges audits further changes of membership. It reports whether they complete the offer's certificate.
func (t *transfer) takeChanges(now time.Duration, changes []wire.Certificate) (certified bool, err error) {
	history := t.audit.History()
	t.progressAt, t.askAt, t.askAgainAfter = now, 0, askChangesAgain
	for _, change := range changes[:min(len(changes), t.offer.Changes-history.Changes())] {
		if err := t.audit.Change(change); err != nil {
			return false, err
		}
	}
	if history.Changes() < t.offer.Changes {
		return false, nil
	}
	if anchor := t.need.Anchor; anchor != nil {
		if err := t.audit.CheckAnchor(*anchor); err != nil {
			return false, err
		}
	}
	if err := t.audit.SkipTo(t.offer.Tick); err != nil {
		return false, err
	}
	err = t.audit.CheckClaims(t.offer.Tick, t.offer.World, t.offer.Claims)
	return err == nil, err
}

// slow judges the pace once in each stepTimeout.
func (t *transfer) slow(now time.Duration) bool {
	d, elapsed := t.download, now-t.pacedAt
	if elapsed < stepTimeout {
		return false
	}
	gained := int64(d.heldBytes - t.pacedBytes)
	t.pacedAt, t.pacedBytes = now, d.heldBytes
	allowed := slowSpan + slowFactor*(now-t.startedAt)
	return int64(d.size-d.heldBytes)*elapsed.Milliseconds() > gained*allowed.Milliseconds()
}

// idleMembers returns the sources that answer, and cannot be used. It returns none if several others have lately given chunks.
func (t *transfer) idleMembers(now time.Duration) (idle []wire.Key) {
	givers := 0
	for _, s := range t.download.sources {
		if s.gaveAt != 0 && now-s.gaveAt < stepTimeout {
			givers++
		}
		if s.answers(now) && !t.download.usable(s) {
			idle = append(idle, s.key)
		}
	}
	if givers > 1 {
		return nil
	}
	return idle
}

// maxHelpers is how many members capture a world along with the one that was asked for it.
const maxHelpers = 3

// helpersOf returns the members that follow a donor in a roster, round its end.
func helpersOf(donor wire.Key, members []wire.Member) (helpers []wire.Key) {
	place := slices.IndexFunc(members, func(member wire.Member) bool { return member.Key == donor })
	for _, member := range slices.Concat(members[place+1:], members[:max(place, 0)]) {
		helpers = append(helpers, member.Key)
	}
	return helpers[:min(len(helpers), maxHelpers)]
}

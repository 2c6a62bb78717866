package snapshots

import (
	"slices"
	"time"

	"github.com/thermocline/thermocline/internal/protocol/retry"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/sim"
)

const (
	askSnapshotEvery = 100 * time.Millisecond
	// askChangesAgain doubles with each repeat, since on a thin line the answer may still be under way.
	askChangesAgain = 800 * time.Millisecond
	// trailAfter spares a quick transfer the gathering of rounds.
	trailAfter = 500 * time.Millisecond
	// trailTimeout is how long a whole world waits for its trail, which brings rounds in fewer bytes than repair does.
	trailTimeout = 10 * time.Second
	// evidenceTimeout is how long a peer that heals gives its own world to reach the tick of the certified one.
	evidenceTimeout = time.Second
)

// Need says which snapshot would help.
type Need struct {
	From sim.Tick // the earliest tick
	// Anchor is what the snapshot's membership must continue. Without one, the donors are believed.
	Anchor *wire.Anchor
	// Self is this peer, which may be a member and is no donor.
	Self wire.Key
	// Own is set by a peer that keeps up with the rounds. It need not be sent those that follow the snapshot.
	Own Since
}

// Fetcher gets a certified snapshot. One donor after another is asked for an offer, and the bytes come from all who hold them.
type Fetcher struct {
	history     *roster.History
	checkpoints *Checkpoints
	send        wire.Send

	transfer             *transfer // nil unless a snapshot is needed
	donors               retry.Rotation
	answeredAt, gainedAt time.Duration
	rumoured             []wire.Member
	grudges              map[wire.Key]grudge
	spoiled              bool // A world from several members was false.
}

// grudge is why a donor is asked only when there is no better one.
type grudge uint8

const (
	noGrudge grudge = iota
	wasSlow         // it has held up a transfer that no other member could help with
	hasLied         // all the bytes of a false world were its
)

// NewFetcher returns a fetcher that needs nothing yet.
func NewFetcher(checkpoints *Checkpoints, send wire.Send) *Fetcher {
	return &Fetcher{history: checkpoints.history, checkpoints: checkpoints, send: send}
}

// Stop gives up what is being fetched.
func (f *Fetcher) Stop() { f.transfer, f.grudges, f.spoiled = nil, nil, false }

// AnsweredAt returns when a donor last sent anything.
func (f *Fetcher) AnsweredAt() time.Duration { return f.answeredAt }

// GainedAt returns when a transfer that is worth keeping last grew.
func (f *Fetcher) GainedAt() time.Duration { return f.gainedAt }

// Progress returns how many bytes of a world have come, and its size. That is 0 until an offer is certified.
func (f *Fetcher) Progress() (bytes, of int) {
	if f.transfer == nil || f.transfer.download == nil {
		return 0, 0
	}
	return f.transfer.download.heldBytes, f.transfer.download.size
}

// Rumoured returns the newest roster that a donor has shown. Its members may be asked when nobody else is heard.
func (f *Fetcher) Rumoured() []wire.Member { return f.rumoured }

// Answering returns the members that have lately answered in the present transfer.
func (f *Fetcher) Answering(now time.Duration) (keys []wire.Key) {
	if f.transfer == nil || f.transfer.download == nil {
		return nil
	}
	for _, s := range f.transfer.download.sources {
		if s.answers(now) {
			keys = append(keys, s.key)
		}
	}
	return keys
}

// Donor returns who was asked for the offer. There must be a transfer.
func (f *Fetcher) Donor() wire.Key { return f.transfer.donor }

// Checking reports whether the driver has a snapshot to check.
func (f *Fetcher) Checking() bool { return f.transfer != nil && f.transfer.checking }

// CertifiedAfter reports whether a donor has proved that the match is past a tick.
func (f *Fetcher) CertifiedAfter(tick sim.Tick) bool {
	return f.transfer != nil && f.transfer.download != nil && f.transfer.offer.Tick > tick
}

// Tend asks for the next parts of a snapshot. It calls donors when it needs a new one.
// It returns a snapshot once that is whole, for the driver to check.
func (f *Fetcher) Tend(now time.Duration, need Need, donors func() []wire.Key) (check *roster.Snapshot) {
	if f.transfer == nil || f.transfer.whole == nil && (f.transfer.stalled(now) || f.passOver(now)) {
		f.start(now, need, donors())
	}
	switch t := f.transfer; {
	case t.download != nil:
		t.download.tend(now)
		f.tendTrail(now, need.Own)
		return f.toCheck(now)
	case now < t.askAt || t.donor == wire.Everyone:
	case t.audit != nil:
		t.askAt = now + t.askAgainAfter
		t.askAgainAfter *= 2
		f.send(t.donor, wire.ChangesRequest{From: t.audit.History().Changes()})
	default:
		t.askAt = retry.After(now, askSnapshotEvery)
		f.send(t.donor, wire.SnapshotRequest{From: t.need.From})
	}
	return nil
}

func (f *Fetcher) start(now time.Duration, need Need, candidates []wire.Key) {
	if need.Anchor != nil {
		need.From = max(need.From, wire.FirstTick(need.Anchor.From))
	}
	// A donor with a grudge gets its turn after a failure of the others, for it may be the only one within reach.
	spared := slices.DeleteFunc(slices.Clone(candidates), func(key wire.Key) bool { return f.grudges[key] != noGrudge })
	othersFailed := f.transfer != nil && f.transfer.stalled(now) && f.transfer.download == nil
	if len(spared) > 0 && !othersFailed {
		candidates = spared
	}
	f.transfer = &transfer{need: need, startedAt: now, progressAt: now}
	if len(candidates) > 0 {
		f.transfer.donor = retry.Next(&f.donors, candidates)
	}
}

// passOver reports whether to begin again with another donor: the transfer hangs on one member and is slow, while
// another stands by. That happens once for each, so a trickle cannot hold a peer, and a thin line still gets its world.
func (f *Fetcher) passOver(now time.Duration) bool {
	t := f.transfer
	if t.download == nil || !t.slow(now) || f.grudges[t.donor] != noGrudge {
		return false
	}
	untried := func(key wire.Key) bool { return key != t.donor && f.grudges[key] == noGrudge }
	if !slices.ContainsFunc(t.idleMembers(now), untried) {
		return false
	}
	f.resent(t.donor, wasSlow)
	return true
}

func (f *Fetcher) resent(donor wire.Key, why grudge) {
	if f.grudges == nil {
		f.grudges = map[wire.Key]grudge{}
	}
	f.grudges[donor] = why
}

func (f *Fetcher) tendTrail(now time.Duration, own Since) {
	switch t := f.transfer; {
	case own != nil:
		t.trail.takeOwn(own)
	case now-t.certifiedAt >= trailAfter:
		t.trail.tend(now, t.download.sources, f.send)
	}
}

// Take takes an offer, changes, a chunk or rounds. It returns a snapshot once that is whole, for the driver to check.
// With an error the donor has sent something false, and the next [Fetcher.Tend] asks another.
func (f *Fetcher) Take(now time.Duration, from wire.Key, packet wire.Packet) (check *roster.Snapshot, err error) {
	switch t := f.transfer; {
	case t == nil:
	case t.download != nil && t.download.source(from) != nil:
		f.answeredAt = now
		return f.takeContent(now, from, packet), nil
	case t.download == nil && from == t.donor:
		f.answeredAt = now
		err = f.takeProof(now, packet)
	}
	if err != nil {
		f.transfer = nil
	}
	return nil, err
}

// takeProof takes the offer, and the changes that lead to its certificate.
func (f *Fetcher) takeProof(now time.Duration, packet wire.Packet) error {
	t := f.transfer
	switch packet := packet.(type) {
	case wire.Offer:
		if t.audit == nil && packet.Size > 0 && packet.Tick >= t.need.From {
			t.offer, t.audit = packet, roster.BeginAudit(f.history.Manifest())
			return f.takeChanges(now, f.history.ChangesBefore(packet.Tick))
		}
	case wire.Changes:
		if t.audit != nil && packet.From == t.audit.History().Changes() && len(packet.Certificates) > 0 {
			return f.takeChanges(now, packet.Certificates)
		}
	}
	return nil
}

func (f *Fetcher) takeChanges(now time.Duration, changes []wire.Certificate) error {
	t := f.transfer
	certified, err := t.takeChanges(now, changes)
	f.rumoured = t.audit.History().Latest().Members
	if !certified {
		return err
	}
	helpers := slices.DeleteFunc(helpersOf(t.donor, f.rumoured), func(key wire.Key) bool {
		return key == t.need.Self || f.grudges[key] == hasLied
	})
	t.download = newDownload(now, t.offer, t.donor, helpers, f.send)
	if f.spoiled {
		t.download.narrowTo(t.download.source(t.donor))
	}
	t.trail, t.certifiedAt, t.pacedAt = trail{audit: t.audit}, now, now
	return nil
}

func (f *Fetcher) takeContent(now time.Duration, from wire.Key, packet wire.Packet) (check *roster.Snapshot) {
	t := f.transfer
	switch packet := packet.(type) {
	case wire.Finals:
		t.trail.take(now, from, packet)
	case wire.Chunk:
		if t.download.take(now, from, packet) {
			t.progressAt = now
		}
		if t.worthKeeping() {
			f.gainedAt = t.progressAt
		}
	}
	return f.toCheck(now)
}

// toCheck hands out the snapshot once it is whole. To heal, it first gives the own world time to reach the same tick,
// so that the two can be compared.
func (f *Fetcher) toCheck(now time.Duration) *roster.Snapshot {
	t := f.transfer
	if t.checking || !t.download.complete() {
		return nil
	}
	if t.whole == nil {
		t.whole = &roster.Snapshot{
			Manifest: f.history.Manifest(),
			Changes:  t.audit.History().ChangesBefore(t.offer.Tick),
			Tick:     t.offer.Tick,
			World:    t.offer.World,
			Claims:   t.offer.Claims,
			Data:     t.download.join(),
		}
	}
	if t.worthKeeping() && t.trail.behind() && now-t.progressAt < trailTimeout {
		return nil
	}
	if f.checkpoints.diverged && f.checkpoints.EvidenceAt(t.whole.Tick) == nil && now-t.progressAt < evidenceTimeout {
		return nil
	}
	t.checking = true
	return t.whole
}

// Awaits reports whether a snapshot that the driver has checked is still wanted.
func (f *Fetcher) Awaits(checked *roster.Snapshot) bool {
	return f.Checking() && checked == f.transfer.whole
}

// Finish ends a transfer whose world is the certified one. It returns the snapshot with the rounds that have been
// gathered since, and the audit that stands after those.
func (f *Fetcher) Finish() (roster.Snapshot, *roster.Audit) {
	t := f.transfer
	f.Stop()
	s := *t.whole
	s.Since = t.trail.finals
	return s, t.audit
}

// Refuse takes the news that the world is not the certified one. It returns who is to blame, or [wire.Everyone] if
// the bytes were of several members.
//
// Only the whole can be checked. So from then on one member at a time must give all of it, beginning with the one that
// has given most, and a member whose world is false is not asked again. Each liar thus costs one transfer at most.
func (f *Fetcher) Refuse(now time.Duration) (culprit wire.Key) {
	t := f.transfer
	t.whole, t.checking, t.progressAt = nil, false, now
	giver, alone := t.download.mainGiver()
	if !alone {
		f.spoiled = true
		t.download.narrowTo(giver)
	} else {
		culprit = giver.key
		f.resent(culprit, hasLied)
		if !t.download.drop(giver) {
			f.transfer = nil
			return culprit
		}
	}
	t.donor, t.pacedAt, t.pacedBytes = t.download.only.key, now, t.download.heldBytes
	return culprit
}

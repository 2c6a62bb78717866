package beats

import (
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// Config is what an [Exchange] is given.
type Config struct {
	Self    wire.Member // whose FirstBeat is the number of the next beat
	History *roster.History
	Send    wire.Send
	// Forward sends as far as the line has room.
	Forward wire.Send
}

// Exchange is one peer's part in passing round the beats of one match.
type Exchange struct {
	history           *roster.History
	send, sendForward wire.Send

	self      *Member
	members   []*Member // those whom the history calls known
	beatCount uint64    // how many beats have been due here, whether or not this peer sends any
	own       ownBeats
	guests    guests
	feed      feed
	stalled   bool
	jammed    bool
}

// ownBeats is what this peer remembers of its own beats, to make sense of their echoes.
type ownBeats struct {
	first, last uint64 // the numbers that this process has given in this match
	sentAt      [keptBeats]time.Duration
	echoed      int // the index of the member whose beat was last echoed
}

// New returns an exchange that knows no member until [Exchange.SetMembers].
func New(config Config) *Exchange {
	first := config.Self.FirstBeat
	return &Exchange{
		history:     config.History,
		send:        config.Send,
		sendForward: config.Forward,
		self:        &Member{Member: config.Self},
		own:         ownBeats{first: first, last: first - 1},
	}
}

// Self returns this peer's own entry, which it has even while it is in no roster.
func (e *Exchange) Self() *Member { return e.self }

// Members returns all whom [roster.History.Known] names. The caller must not change the list.
func (e *Exchange) Members() []*Member { return e.members }

// Member returns the member with a key, or nil.
func (e *Exchange) Member(key wire.Key) *Member {
	for _, member := range e.members {
		if member.Key == key {
			return member
		}
	}
	return nil
}

// SetMembers brings the members in line with the history. One who comes, or comes back, counts as just heard.
func (e *Exchange) SetMembers(now time.Duration, firstOpen consensus.Round) {
	var members []*Member
	for _, entry := range e.history.Known(firstOpen) {
		member := e.Member(entry.Key)
		if member == nil {
			member = e.newMember(now, entry.Key)
		}
		wasGone := member.Gone
		member.Member = entry
		member.Gone = !e.history.HasSince(firstOpen, entry.Key)
		if wasGone && !member.Gone {
			e.hear(now, member)
		}
		members = append(members, member)
	}
	e.members = members
}

func (e *Exchange) newMember(now time.Duration, key wire.Key) *Member {
	member := e.self
	if key != member.Key {
		member = new(Member)
	}
	member.link.heardAt = now
	e.hear(now, member)
	return member
}

func (e *Exchange) hear(now time.Duration, member *Member) {
	member.heardAt, member.heardAtCount = now, e.beatCount
}

// SetBeatCount tells the exchange how many beats have been due at this peer.
func (e *Exchange) SetBeatCount(count uint64) { e.beatCount = count }

// Silent reports whether a member has not been heard for so long that it should be evicted.
func (e *Exchange) Silent(member *Member) bool { return e.beatCount-member.heardAtCount > silentBeats }

// NoteAlive starts a member's count towards [Exchange.Silent] afresh, though no beat has come.
func (e *Exchange) NoteAlive(member *Member) { member.heardAtCount = e.beatCount }

// SenderOf returns the member who signed a beat, or nil if it is not of this match.
func (e *Exchange) SenderOf(beat *wire.Beat) *Member {
	if beat.Match != e.history.Manifest().ID() || beat.Number == 0 {
		return nil
	}
	return e.Member(beat.Sender)
}

// Take files a member's beat that came from the given neighbour, and passes it on to those who have asked for it.
// It reports whether the beat is news. If the sender has signed another under the same number, that is the rival.
func (e *Exchange) Take(now time.Duration, from wire.Key, sender *Member, beat *wire.Beat) (news bool, rival *wire.Beat) {
	direct := sender.Key == from && sender != e.self
	if direct && sender.link.hear(now, beat) {
		e.takeEcho(now, sender, beat)
	}
	rival = sender.log.get(beat.Number)
	if rival != nil && rival.Digest() == beat.Digest() {
		return false, nil
	}
	if rival == nil && sender.log.add(beat) {
		e.hear(now, sender)
		sender.repair.gaps.noteArrival(now, beat.Number)
		if beat.Number == sender.log.highest {
			sender.repair.noteBringer(now, from)
		}
		e.guests.note(now, beat)
		e.forward(now, from, sender, beat)
	}
	if beat.Number == sender.log.highest {
		sender.Clock, sender.Open = beat.Clock, beat.Open
		if last := len(beat.Batches) - 1; last >= 0 {
			sender.Leaves = beat.Batches[last].Leave
			sender.Sealed = beat.Batches[last].Round + 1
		}
	}
	return true, rival
}

// Restore files a beat that an earlier process has signed, so that others can still ask for it.
func (e *Exchange) Restore(own *wire.Beat) { e.self.log.add(own) }

// NextNumber returns the number that this peer's next beat will have.
func (e *Exchange) NextNumber() uint64 { return e.own.last + 1 }

// Draft returns this peer's next beat with its match, number and echo filled in. The caller must send it at once.
func (e *Exchange) Draft(now time.Duration) wire.Beat {
	e.own.last++
	e.own.sentAt[e.own.last%keptBeats] = now
	return wire.Beat{Match: e.history.Manifest().ID(), Number: e.own.last, Echo: e.nextEcho(now)}
}

// nextEcho answers the members that are heard directly, one per beat.
func (e *Exchange) nextEcho(now time.Duration) wire.Echo {
	for range e.members {
		e.own.echoed = (e.own.echoed + 1) % len(e.members)
		member := e.members[e.own.echoed]
		if member.link.heardWithin(now, clockHeardWithin) {
			held := (now - member.link.heardAt).Truncate(time.Microsecond)
			return wire.Echo{Number: member.link.newest.Number, Member: [8]byte(member.Key[:]), Held: held}
		}
	}
	return wire.Echo{}
}

func (e *Exchange) takeEcho(now time.Duration, from *Member, beat *wire.Beat) {
	echo := beat.Echo
	recent := echo.Number >= e.own.first && echo.Number <= e.own.last && e.own.last-echo.Number < keptBeats
	if recent && echo.Member == [8]byte(e.self.Key[:]) {
		sentAt := e.own.sentAt[echo.Number%keptBeats]
		from.link.measure(roundTrip{sentAt: sentAt, took: now - sentAt - echo.Held})
		from.link.delivery = delivery{sentAt: sentAt, reachedAt: beat.Clock - echo.Held, echoedAt: now}
	}
}

package protocol

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thermocline/thermocline/internal/protocol/snapshots"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	// entryAnswerTimeout is how long a joiner waits for any answer, and entryTimeout for a world of which nothing
	// comes. A paused match has no new snapshot, and the latter outlasts a founding witness's wait.
	entryAnswerTimeout = 15 * time.Second
	entryTimeout       = 90 * time.Second
	// entryDisputeTimeout lets a dispute pass that the eviction of one side is about to settle.
	entryDisputeTimeout = 6 * time.Second
	// lookForDonorsAfter outlasts the wait for a snapshot in a healthy match.
	lookForDonorsAfter = 1500 * time.Millisecond
	// entryNoticeEvery is how often a joiner says what it waits for.
	entryNoticeEvery = 5 * time.Second
)

// Why a join ends that found the match, but not its world.
var (
	ErrNoSnapshot = errors.New("no member gave a certified snapshot")
	ErrDisputed   = errors.New("the match cannot be joined: its members' worlds differ, and none has a quorum behind it")
)

// sendStanding tells a peer how far this one has come.
func (m *Match) sendStanding(to wire.Key) {
	if m.phase != playing {
		return
	}
	m.send(to, wire.Standing{
		Match:    m.manifest().ID(),
		Open:     m.rounds.First(),
		Anchor:   m.history.Anchor(m.rounds.First()),
		Paused:   m.paused(),
		Disputed: m.checkpoints.DisputedAt() != 0,
	})
}

func (m *Match) takeStanding(from wire.Key, standing wire.Standing) {
	if from == m.contact {
		m.vouched = standing
	}
	switch {
	case m.phase == inLobby || standing.Match != m.manifest().ID():
	case m.phase == playing:
		m.noteLead(from, standing.Open)
		m.noteLateJoiner(from, standing.Open)
	case slices.Contains(m.possibleDonors(), from):
		m.addLead(from, standing.Open)
	}
}

// contactsStanding returns what the contact has last said of this match.
func (m *Match) contactsStanding() (wire.Standing, bool) {
	if m.vouched.Match != m.manifest().ID() {
		return wire.Standing{}, false
	}
	return m.vouched, true
}

// entryNeed says which first world will do. A joiner has taken its contact's word for the manifest, and so it does for
// who the members are now. Until it has that word, it asks nobody else.
func (m *Match) entryNeed() snapshots.Need {
	if m.fork.anchor != nil {
		return snapshots.Need{From: m.fork.tick + 1, Anchor: m.fork.anchor}
	}
	if standing, known := m.contactsStanding(); known {
		return snapshots.Need{Anchor: &standing.Anchor}
	}
	return snapshots.Need{}
}

// tendEntry says what a peer without a world waits for, and ends the wait when it is hopeless.
func (m *Match) tendEntry() {
	if m.onceASecond() { // The answer also tells if the contact has gone on to a new match.
		m.send(m.contact, m.config.knock(m.beats.NextNumber()))
		m.lookForDonors()
	}
	standing, _ := m.contactsStanding()
	waited := m.now - m.enteredAt
	gainedAt, answerTimeout := m.fetcher.GainedAt(), entryAnswerTimeout
	if m.crossing != nil {
		answerTimeout = crossingAnswerTimeout
	}
	switch {
	case m.out.Err != nil || m.fetcher.Checking():
	case gainedAt != 0 && m.now-gainedAt <= snapshots.LongestBreak: // The transfer tells of its own progress.
	case standing.Disputed && waited > entryDisputeTimeout:
		m.giveUp(ErrDisputed)
	case m.now-max(m.enteredAt, gainedAt) > entryTimeout || m.now-max(m.enteredAt, m.fetcher.AnsweredAt()) > answerTimeout:
		m.giveUp(fmt.Errorf("%w within %v: %s", ErrNoSnapshot, waited.Truncate(time.Second), m.entryObstacle(standing)))
	case m.now-max(m.enteredAt, m.catchUp.noticedAt) >= entryNoticeEvery:
		m.catchUp.noticedAt = m.now
		m.noticef("still waiting for the match's world: %s", m.entryObstacle(standing))
	}
}

// lookForDonors finds out who is there, before a slow donor is given up. To ask one that is gone would cost seconds.
func (m *Match) lookForDonors() {
	if m.now-m.enteredAt < lookForDonorsAfter || m.fetcher.CertifiedAfter(0) {
		return
	}
	for _, key := range m.possibleDonors() {
		if key != m.contact {
			m.send(key, m.config.inquiry())
		}
	}
}

func (m *Match) entryObstacle(contact wire.Standing) string {
	switch {
	case m.fetcher.CertifiedAfter(0):
		return "it is on its way"
	case contact.Disputed:
		return "the members' worlds differ, and none has a quorum behind it"
	case contact.Paused:
		return "the match is paused for lack of a quorum, until enough members return or one carries it on"
	case m.catchUp.refusals.cause != nil:
		return "the last one was refused: " + m.catchUp.refusals.cause.Error()
	case m.now-m.fetcher.AnsweredAt() > heardWithin:
		return "no member answers"
	}
	return "the members have yet to pack a world and sign its checkpoint"
}

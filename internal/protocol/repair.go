package protocol

import (
	"slices"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/beats"
	"github.com/thermocline/thermocline/internal/protocol/rounds"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// repair asks for the beats that are missing, and for the rounds that those do not complete.
func (m *Match) repair(beating bool) {
	live, room := m.beats.Helpers(m.now)
	final := m.finalAtAnHonestMember()
	if !m.rounds.CatchesUpByStretches(final) {
		m.beats.AskForGaps(m.now, live, m.rounds.First())
	}
	if beating { // A peer that sends no beats has its feed in place of links.
		m.beats.AskForForwarding(m.now, live)
	}
	helpers := rounds.Helpers{
		Keys:        keysOf(live),
		Room:        room,
		Furthest:    m.finalAtAnyMember(),
		Final:       final,
		Ahead:       m.stretchHelpers(live, min(final, m.rounds.End())),
		QuorumHeard: m.quorumHeard(),
		Mending:     m.beats.Mending(m.now),
		Lossy:       m.beats.LosesNow(m.now),
		Paused:      m.clock.PausedAt(m.now) && !m.beats.Asking(m.now),
		CatchingUp:  m.beatsSuffice(),
		Forwarded:   m.beats.Forwarded(m.now),
	}
	if len(live) > 0 {
		helpers.RoundTrip = live[0].RoundTrip(m.now)
	}
	m.addLeads(&helpers)
	m.rounds.Fetch(m.now, helpers)
	if m.onceASecond() {
		m.rounds.RepeatProofs()
	}
}

// finalAtAnyMember returns the round before which some member, or this peer before a restart, says that all are final.
func (m *Match) finalAtAnyMember() consensus.Round {
	furthest := m.signedOpen
	for _, member := range m.beats.Members() {
		if !m.rounds.Lies(member.Key) {
			furthest = max(furthest, member.Open)
		}
	}
	return furthest
}

// finalAtAnHonestMember returns a round before which all are final somewhere, whatever liars say.
func (m *Match) finalAtAnHonestMember() consensus.Round {
	open := make([]consensus.Round, 0, consensus.MaxMembers)
	for _, member := range m.voters() {
		open = append(open, member.Open)
	}
	slices.Sort(open)
	return open[len(open)-1-consensus.MaxLiars(len(open))]
}

// stretchHelpers returns who can be reached and has all rounds before one. A guest hears only its feeder, but others
// may have shown by their answers that they can.
func (m *Match) stretchHelpers(live []*beats.Member, before consensus.Round) []wire.Key {
	helpers := slices.Clone(live)
	for _, member := range m.beats.Members() {
		if m.rounds.AnswersStretches(m.now, member.Key) && !slices.Contains(live, member) {
			helpers = append(helpers, member)
		}
	}
	return keysOf(slices.DeleteFunc(helpers, func(member *beats.Member) bool { return member.Open < before }))
}

// beatsSuffice reports whether the beats that are coming make rounds final, or soon will after a snapshot.
func (m *Match) beatsSuffice() bool {
	const trial = stalledAfter / 2
	coming, needed := m.beats.CatchingUp(m.now)
	return needed && m.now-m.finalAt < trial || coming && m.now-m.begunAt < trial
}

package protocol

import (
	"slices"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/beats"
	"github.com/thermocline/thermocline/internal/protocol/uplink"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	// The match goes on without a member that is laggingRounds behind. Each round then waits for the cutoff and for all
	// of the rest, which leaves little of the horizon for a queue.
	laggingRounds = wire.RoundsPerSecond / 2
	// After an outage of up to backlogRounds, a link still sends all that was published meanwhile.
	backlogRounds = 7 * wire.RoundsPerSecond / 2
)

// forward passes on another member's beat.
func (m *Match) forward(to wire.Key, beat wire.Packet) {
	if m.pace.Hurry(m.now, len(beat.Bytes())) {
		m.send(to, beat)
		return
	}
	m.answers.PutFresh(m.now, to, beat.Bytes())
	m.sendAnswers()
}

// queueAnswer has an answer wait for the line, unless it may yet save a round from missing the horizon.
func (m *Match) queueAnswer(request wire.Packet, answer Message) {
	asked, isOfRound := request.(wire.RoundRequest)
	urgent := isOfRound && !m.clock.PausedAt(m.now) && m.clock.At(m.now) < wire.StartOf(asked.Round)+wire.Horizon
	if urgent && m.pace.Hurry(m.now, len(answer.Data)) {
		m.out.Messages = append(m.out.Messages, answer)
	} else {
		m.answers.Put(m.now, answer.To, answer.Data)
	}
}

// sendAnswers sends those that the line has room for now.
func (m *Match) sendAnswers() {
	for to, data := range m.answers.Due(m.now, &m.pace) {
		m.out.Messages = append(m.out.Messages, Message{To: to, Data: data})
	}
}

// tendUplink comes after the beat, which so finds the line empty.
func (m *Match) tendUplink() {
	onTime := m.clock.At(m.now) < wire.StartOf(m.rounds.First())+wire.Horizon
	careful := onTime && m.someoneIsBehind(laggingRounds)
	if careful && !m.someoneIsBehind(backlogRounds) {
		m.pace.MakeWayForBacklog()
	}
	m.pace.SetCareful(careful)
	stalled := m.phase == playing && m.clock.PausedAt(m.now)
	verdict := m.beats.JudgeLine(m.now, m.pace.Since())
	if stalled && !m.beating() { // It has no beats to make way for, and none to be echoed.
		verdict = uplink.Unused
	}
	m.pace.Judge(m.now, verdict, len(m.beats.Members()))
	m.pace.SetStalled(stalled, len(m.beats.Members()))
	m.beats.SetStalled(stalled)
	m.beats.SetJammed(m.pace.Jammed())
	m.sendAnswers()
}

// someoneIsBehind reports whether a member that is heard lacks over so many of this peer's final rounds.
func (m *Match) someoneIsBehind(by consensus.Round) bool {
	return slices.ContainsFunc(m.beats.Live(m.now), func(member *beats.Member) bool {
		return member.Open+by < m.rounds.First()
	})
}

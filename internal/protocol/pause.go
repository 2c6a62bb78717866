package protocol

import (
	"time"

	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// pause is the state of a match that lacks a quorum. It is forgotten when the match goes on.
type pause struct {
	since      time.Duration // 0 unless paused
	continuing continuing
	successors []successor
	final      finalWorld
}

// stalled reports whether the clock stands at its limit, and not merely because this peer is catching up.
func (m *Match) stalled() bool {
	return m.phase == playing && m.clock.PausedAt(m.now) && m.now-m.finalAt > stalledAfter
}

// paused reports whether a quorum is lacking.
func (m *Match) paused() bool { return m.stalled() && !m.leftBehind() }

func (m *Match) tendPause() {
	if m.stalled() && m.onceASecond() {
		m.askAround()
	}
	if !m.paused() {
		if m.pause.since != 0 {
			m.noticef("the match goes on")
		}
		m.pause = pause{}
		return
	}
	if m.pause.since == 0 {
		m.pause.since = m.now
		m.reportPause()
	}
	m.tendSuccession()
}

func (m *Match) reportPause() {
	switch unheard := m.unheard(); {
	case m.over(m.now):
		m.noticef("the match is over, unless its last member returns")
	case len(unheard) == 0:
		m.warnf("the match is paused: a quorum has yet to agree on tick %d", wire.FirstTick(m.rounds.First()))
	default:
		m.warnf("the match is paused for lack of a quorum; not heard: %s", listOf(unheard))
	}
}

// askAround tells every known member how far this peer is, and knocks. The answer is the manifest of the match that
// the member is in now, and how far it is there. That reaches those who send no beats.
func (m *Match) askAround() {
	knock := m.config.inquiry()
	for _, member := range m.beats.Members() {
		if member != m.beats.Self() {
			m.send(member.Key, knock)
			m.sendStanding(member.Key)
		}
	}
}

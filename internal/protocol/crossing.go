package protocol

import (
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// crossingAnswerTimeout is how long a peer waits for any answer from another match, while it has one to turn back to.
const crossingAnswerTimeout = 6 * time.Second

// crossing is the state of a peer on its way from one match to another. It signs nothing until it has the other's
// world, and its driver keeps the old one. So if that world never comes, it goes on as after a hang.
type crossing struct {
	left      play
	beatCount uint64
	// carriedBefore is the first round of the match that was left which does not count in the other.
	carriedBefore consensus.Round
}

// isBackTo reports whether a manifest is of the match that was left.
func (c *crossing) isBackTo(manifest *wire.Manifest) bool {
	return c != nil && manifest.ID() == c.left.history.Manifest().ID()
}

// endCrossing gives the old match up for good, and with it the inputs that were pending there.
func (m *Match) endCrossing() {
	if m.crossing != nil {
		m.out.Receipts = m.outbox.Reset(m.out.Receipts, m.crossing.carriedBefore)
		m.crossing = nil
	}
}

// giveUp ends the wait for a world: by turning back if there is a match to turn back to, and else with an error.
func (m *Match) giveUp(cause error) {
	if m.crossing == nil {
		m.out.Err = cause
		return
	}
	m.turnBack(cause.Error())
}

// turnBack counts the pause afresh, or the peer would follow the same successor again at once.
func (m *Match) turnBack(why string) {
	m.phase, m.play, m.beatCount = playing, m.crossing.left, m.crossing.beatCount
	m.crossing, m.pause, m.fork = nil, pause{}, m.fork.afterTurningBack(m.now)
	m.warnf("staying in the earlier match: %s", why)
}

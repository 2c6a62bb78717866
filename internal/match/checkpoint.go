package match

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/thermocline/thermocline/internal/wire"
	"github.com/thermocline/thermocline/sim"
)

const (
	ticksPerCheckpoint = 1000
	keptClaims         = keptRounds/roundsPerSecond + 2
)

// claims holds a member's last checkpoints.
type claims [keptClaims]wire.Checkpoint

func (c *claims) slot(tick sim.Tick) *wire.Checkpoint { return &c[tick/ticksPerCheckpoint%keptClaims] }

// checkpoints holds this peer's own against those that a quorum has signed.
type checkpoints struct {
	own                claims
	unsent             []wire.Checkpoint // one leaves with each beat
	judged             sim.Tick          // the newest that was compared with the others'
	diverged, disputed bool
	desyncs            uint64
}

func (c *checkpoints) takeUnsent() (unsent wire.Checkpoint) {
	if len(c.unsent) > 0 {
		unsent, c.unsent = c.unsent[0], c.unsent[1:]
	}
	return unsent
}

// checkpoint binds a world's hash to its tick and the membership, and queues the result for the next beat.
func (m *Match) checkpoint(event Checkpointed) {
	text := binary.BigEndian.AppendUint64([]byte("thermocline checkpoint 1\x00"), uint64(event.Tick))
	text = append(text, event.World[:]...)
	text = append(text, m.membership.at(roundOf(event.Tick)).digest[:]...)
	own := wire.Checkpoint{Tick: event.Tick, Hash: sha256.Sum256(text)}

	*m.checkpoints.own.slot(own.Tick), m.checkpoints.unsent = own, append(m.checkpoints.unsent, own)
	m.out.Checkpoints = append(m.out.Checkpoints, own)
	m.judgeCheckpoint(own.Tick)
}

func (m *Match) takeClaim(p *peer, claim wire.Checkpoint) {
	if slot := p.claims.slot(claim.Tick); claim.Tick > slot.Tick {
		*slot = claim
		m.judgeCheckpoint(claim.Tick)
	}
}

// judgeCheckpoint counts a desync when this peer's hash first differs from a certified one.
func (m *Match) judgeCheckpoint(tick sim.Tick) {
	c := &m.checkpoints
	own := *c.own.slot(tick)
	if own.Tick != tick || tick <= c.judged {
		return
	}
	certified, signers, awaited := m.leadingClaim(tick)
	switch quorum := m.membership.at(roundOf(tick)).quorum(); {
	case signers >= quorum:
		if own != certified && !c.diverged {
			c.desyncs++
			m.warnf("desync: this peer's world at tick %d differs from the one that a quorum has signed", tick)
		}
		c.judged, c.diverged, c.disputed = tick, own != certified, false
	case signers+awaited < quorum:
		if !c.disputed {
			m.warnf("desync: the members' worlds differ at tick %d, and none has a quorum behind it", tick)
		}
		c.judged, c.disputed = tick, true
	}
}

// leadingClaim returns the checkpoint that most members have signed for a tick, how many have, and how many have signed none.
func (m *Match) leadingClaim(tick sim.Tick) (leading wire.Checkpoint, signers, awaited int) {
	counts := map[wire.Checkpoint]int{}
	for _, member := range m.membership.at(roundOf(tick)).members {
		claim := *m.peerOf(member.Key).claims.slot(tick)
		if claim.Tick != tick {
			awaited++
		} else if counts[claim]++; counts[claim] > signers {
			leading, signers = claim, counts[claim]
		}
	}
	return leading, signers, awaited
}

package cluster

import (
	"fmt"

	"github.com/thermocline/thermocline/internal/match"
	"github.com/thermocline/thermocline/internal/wire"
	"github.com/thermocline/thermocline/sim"
)

// PrepareTwin readies a peer that has not started for [Peer.Twin]. A running match cannot be copied, so the copy
// runs hidden from the start: it is given all that the original is given, and nobody hears it.
func (p *Peer) PrepareTwin() {
	if p.process != nil {
		panic(fmt.Sprintf("cluster: peer %d has started, so it is too late to prepare a twin", p.number))
	}
	p.mayTwin = true
}

// Twin splits the peer in two copies with one key. Both hear everyone. Half of the others, whom the seed picks,
// hear only the second copy, which plays random inputs; the rest hear only the first. The judge ignores both.
// Crash, Freeze, Skew and Tamper apply to both copies, and all else to the first. It does nothing to a peer that
// has ended or is a twin already.
func (p *Peer) Twin() {
	if !p.mayTwin {
		panic(fmt.Sprintf("cluster: peer %d was not prepared for a twin", p.number))
	}
	if !p.alive() || p.IsTwin() {
		return
	}
	first, second := p.process, p.process.hidden
	first.hidden, p.twin = nil, second
	p.cluster.judge.SetIgnored(p.number, true)

	var others []*Peer
	for _, i := range p.random.Perm(len(p.cluster.peers)) {
		if other := p.cluster.peers[i]; other != p {
			others = append(others, other)
		}
	}
	half := (len(others) + 1) / 2
	first.unheardBy, second.unheardBy = others[:half], others[half:]

	second.steppedAt, second.deadline, second.thawAt = first.steppedAt, first.deadline, first.thawAt
	second.armTimer()
	if second.engine != nil {
		second.startPlaying()
	}
}

// IsTwin reports whether the peer has been split by [Peer.Twin].
func (p *Peer) IsTwin() bool { return p.twin != nil }

// eachCopy calls a function for the peer's process and for its twin, unless they have ended.
func (p *Peer) eachCopy(do func(*process)) {
	for _, running := range [...]*process{p.process, p.twin} {
		if running != nil && !running.ended {
			do(running)
		}
	}
}

func (p *process) isSecondCopy() bool { return p == p.peer.twin }

// bot returns who plays on this process, or nil.
func (p *process) bot() Bot {
	if p.isSecondCopy() && p.peer.role == wire.Player {
		return RandomBot
	}
	return p.peer.bot
}

// mirror gives the hidden copy the event that the original has just taken.
func (p *process) mirror(event match.Event) {
	hidden := p.hidden
	out := hidden.match.Step(p.steppedAt, event)
	if out.Started != nil {
		var err error
		if hidden.engine, err = sim.NewEngine(p.peer.cluster.config.Game, out.Started.Params); err != nil {
			p.fail(err)
		}
	}
	if hidden.engine != nil {
		hidden.engine.Apply(out.World)
	}
}

package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/thermocline/thermocline/internal/match"
	"github.com/thermocline/thermocline/sim"
)

const (
	frameInterval = 16 * time.Millisecond
	// frameBudgetWakes stands in for the time that a real frame has for corrections.
	frameBudgetWakes = 20_000
)

// process is one run of the program on a peer: all that a crash loses.
type process struct {
	peer   *Peer
	match  *match.Match
	engine *sim.Engine // nil until the match starts

	steppedAt time.Duration // on the peer's clock
	deadline  time.Duration // on the peer's clock
	timer     uint64        // numbers the newest timer: older ones do nothing

	players   map[sim.Tick][]json.RawMessage // at the checkpoints that the match has yet to hash
	discarded uint64                         // datagrams that did not open

	thawAt  time.Duration // in virtual time
	waiting int           // datagrams that wait for the thaw

	hidden    *process // the copy that may become its twin
	unheardBy []*Peer  // those who hear its twin instead

	ended   bool
	exitErr error
}

func (p *process) start(config match.Config) {
	var err error
	if p.match, err = match.New(config); err != nil {
		p.exit(err)
		return
	}
	p.players = map[sim.Tick][]json.RawMessage{}
	if p.peer.mayTwin {
		p.hidden = &process{peer: p.peer, players: map[sim.Tick][]json.RawMessage{}}
		p.hidden.match, _ = match.New(config) // it has just been accepted
	}
	p.step(match.Timer{})
}

// step gives the match an event and carries out what it hands back.
func (p *process) step(event match.Event) *match.Output {
	p.steppedAt = p.peer.clock.Now()
	out := p.match.Step(p.steppedAt, event)
	if p.hidden != nil {
		p.mirror(event)
	}
	if p.peer.Observe != nil && !p.isSecondCopy() {
		p.peer.Observe(out)
	}
	for _, message := range out.Messages {
		p.transmit(message)
	}
	if out.Started != nil {
		p.startWorld(out.Started.Params)
	}
	if p.engine != nil {
		p.engine.Apply(out.World)
	}
	p.report(out)

	_, timed := event.(match.Timer)
	switch {
	case out.Err != nil:
		p.exit(out.Err)
	case timed && out.Deadline <= p.steppedAt:
		p.fail(fmt.Errorf("its timer ran at %v and is next due at %v, so it would spin", p.steppedAt, out.Deadline))
	case timed || out.Deadline != p.deadline:
		p.deadline = out.Deadline
		p.armTimer()
	}
	return out
}

func (p *process) armTimer() {
	p.timer++
	timer := p.timer
	p.at(p.peer.clock.When(p.deadline), func() {
		if timer == p.timer {
			p.step(match.Timer{})
		}
	})
}

func (p *process) report(out *match.Output) {
	judge := p.peer.cluster.judge
	for _, final := range out.Finals {
		judge.Final(p.peer.number, int64(final.Round), final.Digest)
	}
	for _, checkpoint := range out.Checkpoints {
		judge.Checkpoint(p.peer.number, checkpoint.Tick, checkpoint.Hash, p.players[checkpoint.Tick])
		delete(p.players, checkpoint.Tick)
	}
}

func (p *process) startWorld(params []byte) {
	var err error
	if p.engine, err = sim.NewEngine(p.peer.cluster.config.Game, params); err != nil {
		p.fail(err)
		return
	}
	p.startPlaying()
}

func (p *process) startPlaying() {
	// The seed decides how frames, beats and inputs interleave.
	p.after(p.peer.upTo(frameInterval), p.frame)
	if p.bot() != nil {
		p.startBot()
	}
}

func (p *process) frame() {
	p.after(frameInterval, p.frame)
	if p.hidden != nil {
		p.hidden.advance() // the original reports the same checkpoints to both
	}
	for _, checkpoint := range p.advance() {
		p.players[checkpoint.Tick] = checkpoint.Players
		p.step(match.Checkpointed{Tick: checkpoint.Tick, World: checkpoint.Hash})
	}
}

// advance brings the world to the match's tick, and returns the checkpoints that its Bottom has passed.
func (p *process) advance() []sim.Checkpoint {
	if err := p.engine.Advance(p.match.Tick(p.peer.clock.Now())); err != nil {
		p.fail(err)
		return nil
	}
	if _, err := p.engine.Correct(frameBudgetWakes); err != nil {
		p.fail(err)
		return nil
	}
	if divergences := p.engine.TakeDivergences(); len(divergences) > 0 {
		// A real peer rebuilds its Present and plays on, which would hide from a test just what it is for.
		p.fail(errors.New(divergences[0].String()))
		return nil
	}
	return p.engine.TakeCheckpoints()
}

func (p *process) post(data []byte) (match.Receipt, error) {
	out := p.step(match.Posted{Data: data, Held: p.peer.cluster.config.Game.HeldPart(data)})
	if out.Refused != nil {
		return match.Receipt{}, out.Refused
	}
	for _, receipt := range out.Receipts {
		if receipt.Outcome == match.Pending {
			return receipt, nil
		}
	}
	panic("cluster: the match took an input and gave no receipt")
}

func (p *process) status() match.Status {
	now := p.peer.clock.Now()
	if p.ended || p.frozen() {
		now = p.steppedAt
	}
	status := p.match.Status(now)
	status.Discarded += p.discarded
	return status
}

func (p *process) fail(err error) { p.peer.cluster.fail(p.peer, err) }

func (p *process) exit(err error) {
	p.ended, p.exitErr = true, err
	p.peer.hangUp(0)
}

func (p *process) crash() {
	p.ended = true
	p.peer.hangUp(crashUnnoticed)
}

func (p *process) freeze(span time.Duration) { p.thawAt = max(p.thawAt, p.peer.cluster.Now()+span) }

func (p *process) frozen() bool { return p.peer.cluster.Now() < p.thawAt }

// after schedules work for a while from now, by the peer's clock.
func (p *process) after(wait time.Duration, work func()) {
	p.at(p.peer.clock.When(p.peer.clock.Now()+wait), work)
}

// at schedules work for a virtual time. The work waits while the process is frozen, and is lost when it ends.
func (p *process) at(when time.Duration, work func()) {
	p.peer.cluster.scheduler.At(when, func() {
		switch {
		case p.ended:
		case p.frozen():
			p.at(p.thawAt, work)
		default:
			work()
		}
	})
}

package node

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/thermocline/thermocline/internal/match"
	"github.com/thermocline/thermocline/internal/wire"
	"github.com/thermocline/thermocline/mesh"
	"github.com/thermocline/thermocline/sim"
)

// maxUpdates bounds what waits for the world: some minutes of ordinary play.
const maxUpdates = 1 << 16

var errWorldStuck = errors.New("the world has stopped taking inputs: the game hangs, or is too heavy for this machine")

// agreement drives the match: it steps it with events and the time, and carries out what it hands back.
type agreement struct {
	mesh         *mesh.Mesh
	inbox        *inbox
	log, rareLog zerolog.Logger
	observer     Observer
	origin       time.Time
	timer        *time.Timer
	failure      error

	calls   chan func()
	hashed  chan sim.Checkpoint // from the world
	started chan struct{}       // the world may begin
	running chan struct{}       // inputs are taken
	params  []byte              // set before started is closed

	receipts    receipts
	checkpoints checkpoints

	// mu is held for one call of the match and never for I/O. The clock is read under it, so the match never
	// sees time go backwards.
	mu      sync.Mutex
	match   *match.Match
	updates []sim.Update // not yet taken by the world
}

func newAgreement(m *match.Match, network *mesh.Mesh, in *inbox, config Config) *agreement {
	a := &agreement{
		match:    m,
		mesh:     network,
		inbox:    in,
		log:      config.Log,
		rareLog:  rarely(config.Log),
		observer: config.Observer,
		origin:   time.Now(),
		timer:    time.NewTimer(0),
		calls:    make(chan func()),
		hashed:   make(chan sim.Checkpoint),
		started:  make(chan struct{}),
		running:  make(chan struct{}),
	}
	a.step(match.Timer{})
	return a
}

func (a *agreement) run(ctx context.Context) error {
	defer a.timer.Stop()
	for a.failure == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-a.timer.C:
			// After a stall, what has arrived counts before any cutoff that has passed meanwhile.
			for range len(a.inbox.events) {
				a.step(<-a.inbox.events)
			}
			a.step(match.Timer{})
		case event := <-a.inbox.events:
			a.step(event)
		case checkpoint := <-a.hashed:
			a.checkpoint(checkpoint)
		case call := <-a.calls:
			call()
		}
	}
	return a.failure
}

func (a *agreement) now() time.Duration { return time.Since(a.origin) }

// step hands the match one event. The output is valid until the next step.
func (a *agreement) step(event match.Event) *match.Output {
	a.mu.Lock()
	out := a.match.Step(a.now(), event)
	queued := a.queueForWorld(out.World)
	if out.Started != nil {
		a.params = out.Started.Params
		close(a.started)
	}
	if !isClosed(a.running) && a.match.Status(a.now()).State == match.Running {
		close(a.running)
	}
	a.mu.Unlock()

	a.send(out.Messages)
	a.timer.Reset(out.Deadline - a.now())
	a.report(out)
	switch {
	case out.Err != nil:
		a.failure = out.Err
	case !queued:
		a.failure = errWorldStuck
	}
	return out
}

// queueForWorld returns false if there is no room.
func (a *agreement) queueForWorld(u sim.Update) bool {
	if u.FinalBefore == 0 && len(u.Withdrawn)+len(u.Seen)+len(u.Final) == 0 {
		return true
	}
	if len(a.updates) == maxUpdates {
		return false
	}
	a.updates = append(a.updates, u)
	return true
}

// send never waits. A message that the mesh cannot take is as good as lost on the way, which the match repairs.
func (a *agreement) send(messages []match.Message) {
	for _, message := range messages {
		var err error
		if message.To == (wire.Key{}) {
			err = a.mesh.Publish(message.Data)
		} else {
			err = a.mesh.Send(mesh.Key(message.To), message.Data)
		}
		if err != nil && !errors.Is(err, mesh.ErrNotConnected) {
			a.rareLog.Warn().Err(err).Msg("could not send a message")
		}
	}
}

func (a *agreement) report(out *match.Output) {
	for _, notice := range out.Notices {
		level := zerolog.InfoLevel
		if notice.Warning {
			level = zerolog.WarnLevel
		}
		a.log.WithLevel(level).Msg(notice.Text)
	}
	for _, receipt := range out.Receipts {
		a.receipts.put(publicReceipt(receipt))
	}
	if a.observer != nil {
		for _, final := range out.Finals {
			a.observer.Round(int64(final.Round), final.Digest)
		}
	}
}

// checkpoint has the match join the world's hash with its own part, the membership.
func (a *agreement) checkpoint(world sim.Checkpoint) {
	for _, whole := range a.step(match.Checkpointed{Tick: world.Tick, World: world.Hash}).Checkpoints {
		a.checkpoints.add(whole)
		if a.observer != nil {
			a.observer.Checkpoint(whole.Tick, whole.Hash, world.Players)
		}
	}
}

// take returns where the Present may stand, and all news of inputs up to that moment. It keeps spare for later news.
func (a *agreement) take(spare []sim.Update) (sim.Tick, []sim.Update) {
	a.mu.Lock()
	defer a.mu.Unlock()
	updates := a.updates
	a.updates = spare[:0]
	return a.match.Tick(a.now()), updates
}

func (a *agreement) status() match.Status {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.match.Status(a.now())
}

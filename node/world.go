package node

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/sim"
)

const (
	framePeriod = 16 * time.Millisecond
	// frameBudget leaves a little of each frame to those who read the world.
	frameBudget = 14 * time.Millisecond
	// sliceWakes is how much correcting is done between two looks at the clock. What a wake costs differs by
	// game, machine and moment, so the budget is spent in slices and not estimated.
	sliceWakes = 1024
	// maxSlices ends a frame also on a virtual clock, for which work takes no time.
	maxSlices = 1024
)

// world drives sim's engine: a frame every 16 ms, and readers in between.
type world struct {
	game      *sim.Game
	agreement *agreement
	rareLog   zerolog.Logger
	engine    *sim.Engine
	spare     []sim.Update
	failure   error

	calls chan func() // served once the match has started
	last  atomic.Pointer[frame]
}

// frame is how the engine stood at the end of a frame.
type frame struct {
	layers []sim.Layer
	stats  sim.Stats
}

func newWorld(game *sim.Game, a *agreement, log zerolog.Logger) *world {
	w := &world{game: game, agreement: a, rareLog: rarely(log), calls: make(chan func())}
	w.last.Store(&frame{})
	return w
}

func (w *world) run(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-w.agreement.started:
	}
	var err error
	if w.engine, err = sim.NewEngine(w.game, w.agreement.params); err != nil {
		return fmt.Errorf("making the founder's world: %w", err)
	}
	frames := time.NewTicker(framePeriod)
	defer frames.Stop()
	for w.failure = w.runFrame(ctx); w.failure == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-frames.C:
			w.failure = w.runFrame(ctx)
		case call := <-w.calls:
			call()
		}
	}
	return fmt.Errorf("running the world: %w", w.failure)
}

func (w *world) runFrame(ctx context.Context) error {
	deadline := time.Now().Add(frameBudget)
	if err := w.advance(); err != nil {
		return err
	}
	if err := correctUntil(deadline, w.engine.Correct); err != nil {
		return err
	}
	w.last.Store(&frame{layers: slices.Clone(w.engine.Layers()), stats: w.engine.Stats()})
	for _, divergence := range w.engine.TakeDivergences() {
		w.rareLog.Warn().Msg(divergence.String())
	}
	for _, checkpoint := range w.engine.TakeCheckpoints() {
		select {
		case w.agreement.hashed <- checkpoint:
		case <-ctx.Done():
		}
	}
	return nil
}

// advance brings the Present to the match's clock.
func (w *world) advance() error {
	tick, updates := w.agreement.take(w.spare)
	for _, update := range updates {
		w.engine.Apply(update)
	}
	clear(updates)
	w.spare = updates
	return w.engine.Advance(tick)
}

// correctUntil turns time into a budget of wakes. It grants one slice even after the deadline, so that
// corrections never starve.
func correctUntil(deadline time.Time, correct func(budgetWakes int) (settled bool, err error)) error {
	for range maxSlices {
		if settled, err := correct(sliceWakes); settled || err != nil || !time.Now().Before(deadline) {
			return err
		}
	}
	return nil
}

func (w *world) appendState(dst []byte, layer sim.Role, filter sim.Filter) ([]byte, error) {
	if layer == sim.PresentSurface {
		if w.failure = w.advance(); w.failure != nil {
			return dst, api.ErrStopped
		}
	}
	return w.engine.AppendState(dst, layer, filter), nil
}

func (w *world) lastFrame() *frame { return w.last.Load() }

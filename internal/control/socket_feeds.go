package control

import (
	"context"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/sim"
)

// watch returns a loop for each feed that the client wants. None has greeted it yet, so it misses nothing
// that happens after the hello.
func (s *socket) watch(ctx context.Context) (loops []func() error) {
	if s.effects {
		effects := s.peer.Effects(ctx)
		loops = append(loops, func() error { return forward(ctx, s, effects, effectMessage) })
	}
	if s.trace {
		traces := s.peer.Traces(ctx)
		loops = append(loops, func() error { return forward(ctx, s, traces, traceMessage) })
	}
	return loops
}

// forward sends what comes on a feed of the peer's, until that is closed. The peer never waits for it.
func forward[Item, Message any](ctx context.Context, s *socket, feed <-chan Item, wrap func(Item) Message) error {
	select {
	case <-s.peer.Started():
		s.greet()
	case <-ctx.Done():
		return ctx.Err()
	}
	for item := range feed {
		if err := send(s, wrap(item)); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return api.ErrStopped
}

func traceMessage(trace sim.Trace) api.TraceMessage {
	return api.TraceMessage{Type: api.TypeTrace, Trace: trace}
}

func effectMessage(effect api.Effect) api.EffectMessage {
	return api.EffectMessage{Type: api.TypeEffect, Effect: effect}
}

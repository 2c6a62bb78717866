package control

import (
	"context"
	"sync"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/sim"
)

const (
	statePrefix = `{"type":"` + string(api.TypeState) + `"`
	// firstPongWait is how long the hello waits to learn whether the client answers pings.
	firstPongWait = 100 * time.Millisecond
)

// sendStates greets the client once the match starts, and then shows it the Present until ctx ends.
//
// A write that succeeds proves nothing: the kernel would queue minutes of stale states for a slow reader.
// So a ping follows each state, and the next state is taken only after the pong, which shows that the client
// has read that far. A client that has never answered a ping gets states at the full rate.
func (s *socket) sendStates(ctx context.Context, loops *sync.WaitGroup) error {
	answersPings := make(chan struct{})
	if s.every != 0 {
		loops.Go(func() {
			if s.conn.Ping(context.WithoutCancel(ctx)) == nil { // some never answer, so this waits as long as the connection lasts
				close(answersPings)
			}
		})
		select {
		case <-answersPings:
		case <-time.After(firstPongWait):
		}
	}
	select {
	case <-s.peer.Started():
		s.greet()
	case <-ctx.Done():
	}
	if s.every == 0 {
		<-ctx.Done()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return s.streamPresent(ctx, answersPings)
}

func (s *socket) streamPresent(ctx context.Context, answersPings <-chan struct{}) error {
	filter := nearPlayer(s.peer, s.radius)
	ticker := time.NewTicker(s.every)
	defer ticker.Stop()
	message := []byte(statePrefix)
	for {
		var err error
		if message, err = s.peer.AppendState(ctx, message[:len(statePrefix)], sim.PresentSurface, filter); err != nil {
			return err
		}
		message[len(statePrefix)] = ',' // the world's fields join the message's, without being parsed
		if err := s.write(message); err != nil {
			return err
		}
		select {
		case <-answersPings:
			if err := s.ping(ctx); err != nil {
				return err
			}
		default:
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// ping gives a client as long to read as write does. Like write, it must not cut the connection when ctx ends.
func (s *socket) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	return s.conn.Ping(ctx)
}

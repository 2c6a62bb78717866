package bot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/thermocline/thermocline/api"
)

const (
	receiptTimeout   = 10 * time.Second
	interruptedGrace = 2 * time.Second
)

// session is one bot at play. The actor sends inputs, while a goroutine reads states and counts receipts.
type session struct {
	stream  *stream
	log     zerolog.Logger
	start   time.Time
	playing context.Context // also ends with the connection, whose error is then its cause
	newest  chan []byte     // holds the one state that the actor has not seen

	counted chan struct{} // signals a change of the tally
	ended   chan struct{} // closed once the reader has stopped and set endErr
	endErr  error
	warned  map[int]bool // the statuses of the refusals that were logged

	mu    sync.Mutex
	tally api.Tally
}

func startSession(ctx context.Context, stream *stream, log zerolog.Logger) *session {
	playing, stopPlaying := context.WithCancelCause(ctx)
	s := &session{
		stream: stream, log: log, start: time.Now(), playing: playing,
		newest: make(chan []byte, 1), counted: make(chan struct{}, 1), ended: make(chan struct{}), warned: map[int]bool{},
	}
	go func() {
		s.endErr = s.readAll(context.WithoutCancel(ctx)) // receipts still come after ctx has ended
		stopPlaying(s.endErr)
		close(s.ended)
	}()
	return s
}

// send posts an input. If the connection has broken, it waits for the reader to find out why.
func (s *session) send(input []byte) {
	s.count(func(t *api.Tally) { t.Sent++; t.Pending++ })
	if s.stream.post(input) == nil {
		return
	}
	s.count(func(t *api.Tally) { t.Sent--; t.Pending-- })
	select {
	case <-s.ended:
	case <-time.After(interruptedGrace):
		s.stream.close()
		<-s.ended
	}
}

func (s *session) readAll(ctx context.Context) error {
	for {
		data, err := s.stream.read(ctx)
		if err != nil {
			return err
		}
		if err := s.handle(data); err != nil {
			return err
		}
	}
}

// handle ignores the types of messages that it does not know, which a newer peer may send.
func (s *session) handle(data []byte) error {
	var message struct {
		api.ErrorMessage
		Outcome api.Outcome `json:"outcome"`
	}
	if bytes.HasPrefix(data, []byte(`{"type":"state"`)) {
		message.Type = api.TypeState // a state is large, and the strategy parses it anyway
	} else if err := json.Unmarshal(data, &message); err != nil {
		return fmt.Errorf("the peer sent a malformed message: %w", err)
	}
	switch {
	case message.Type == api.TypeState:
		select {
		case <-s.newest:
		default:
		}
		s.newest <- data
	case message.Type == api.TypeError:
		return s.refused(message.ErrorMessage)
	case message.Type == api.TypeReceipt && message.Outcome == api.Final:
		s.count(func(t *api.Tally) { t.Final++; t.Pending-- })
	case message.Type == api.TypeReceipt && message.Outcome == api.Dropped:
		s.count(func(t *api.Tally) { t.Dropped++; t.Pending-- })
	}
	return nil
}

// refused plays on after a refusal that passes, such as a pause or too many inputs at once.
func (s *session) refused(message api.ErrorMessage) error {
	s.count(func(t *api.Tally) { t.Refused++; t.Pending-- })
	if message.Status == http.StatusBadRequest {
		return fmt.Errorf("the peer refused an input that this bot's version of the game allows: %s", message.Error)
	}
	if !s.warned[message.Status] {
		s.warned[message.Status] = true
		s.log.Warn().Str("reason", message.Error).Msg("the peer refused an input; more such refusals are only counted")
	}
	return nil
}

func (s *session) count(change func(*api.Tally)) {
	s.mu.Lock()
	change(&s.tally)
	s.mu.Unlock()
	select {
	case s.counted <- struct{}{}:
	default:
	}
}

func (s *session) currentTally() api.Tally {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tally
}

// finish waits for the last receipts and closes the connection.
func (s *session) finish(ctx context.Context) (api.Tally, error) {
	err := s.awaitReceipts(ctx)
	s.stream.close()
	<-s.ended
	if errors.Is(err, api.ErrStopped) {
		s.log.Info().Msg("the peer has left the match")
		err = nil
	}
	return s.currentTally(), err
}

func (s *session) awaitReceipts(ctx context.Context) error {
	deadline := time.Now().Add(receiptTimeout)
	interrupted := ctx.Done()
	for s.currentTally().Pending > 0 {
		select {
		case <-s.counted:
		case <-s.ended:
			return s.endErr
		case <-interrupted:
			interrupted = nil
			deadline = time.Now().Add(min(interruptedGrace, time.Until(deadline)))
		case <-time.After(time.Until(deadline)):
			return fmt.Errorf("%d inputs were still undecided after %v: the match may be paused", s.currentTally().Pending, receiptTimeout)
		}
	}
	if s.playing.Err() != nil && ctx.Err() == nil { // the connection ended first
		return context.Cause(s.playing)
	}
	return nil
}

package bot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/coder/websocket"

	"github.com/thermocline/thermocline/api"
)

const maxMessageBytes = 256 << 20 // the whole state of a world with a million entities

// view is the states that a bot asks for. The zero view is none.
type view struct {
	every   time.Duration
	radius  float32 // 0 for the whole world
	relayed bool    // all other messages are wanted too
}

// Stream is an open WebSocket. One goroutine may read it while others post.
type Stream struct {
	conn  *websocket.Conn
	hello api.HelloMessage
}

// Open connects to the WebSocket, and waits for the hello that comes once the peer runs. It asks for a state at that
// interval, or none if it is 0, as far as near around the peer's player. A near of 0 is everything.
func (c *Client) Open(ctx context.Context, every time.Duration, near float32) (*Stream, error) {
	query := withNear(url.Values{"every": {every.String()}}, near)
	dialCtx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	//nolint:bodyclose // the library closes it
	conn, response, err := websocket.Dial(dialCtx, "ws://"+c.hostPort+"/v1/ws?"+query.Encode(), &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: c.header()})
	if err != nil && response != nil && response.Body != nil {
		return nil, c.explainRefusal(response)
	} else if err != nil {
		return nil, c.explainFailure(err)
	}
	conn.SetReadLimit(maxMessageBytes)

	s := &Stream{conn: conn}
	if err := s.readHello(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Stream) readHello(ctx context.Context) error {
	data, err := s.read(ctx)
	if err != nil {
		return fmt.Errorf("before the match started, %w", err)
	}
	if json.Unmarshal(data, &s.hello) != nil || s.hello.Type != api.TypeHello {
		return errors.New("the peer's first message is not a hello")
	}
	if s.hello.Version != api.Version {
		return fmt.Errorf("the peer speaks version %d of the WebSocket's protocol, and this bot version %d", s.hello.Version, api.Version)
	}
	return nil
}

// Hello returns the first message.
func (s *Stream) Hello() api.HelloMessage { return s.hello }

// Next returns the type of the next message, and its JSON, for which package api has a struct. Ignore the types that
// you do not know. The error is [api.ErrStopped] if the peer said goodbye. The end of ctx closes the stream.
func (s *Stream) Next(ctx context.Context) (api.MessageType, json.RawMessage, error) {
	data, err := s.read(ctx)
	if err != nil {
		return "", nil, err
	}
	if bytes.HasPrefix(data, []byte(`{"type":"state"`)) {
		return api.TypeState, data, nil // a state is large, and the caller parses it anyway
	}
	var message struct {
		Type api.MessageType `json:"type"`
	}
	if err := json.Unmarshal(data, &message); err != nil {
		return "", nil, fmt.Errorf("the peer sent a malformed message: %w", err)
	}
	return message.Type, data, nil
}

func (s *Stream) read(ctx context.Context) ([]byte, error) {
	_, data, err := s.conn.Read(ctx)
	switch {
	case err == nil:
		return data, nil
	case websocket.CloseStatus(err) == websocket.StatusGoingAway:
		return nil, api.ErrStopped
	default:
		return nil, fmt.Errorf("the connection to the peer was lost: %w", err)
	}
}

// Post sends an input, within 5 s. Its receipts, or its error, come by [Stream.Next] with the ref, which may be nil.
func (s *Stream) Post(input, ref json.RawMessage) error {
	message, err := json.Marshal(api.InputMessage{Type: api.TypeInput, Ref: ref, Input: input})
	if err != nil {
		return fmt.Errorf("%w: %w", api.ErrInvalidInput, err)
	}
	return s.write(message)
}

// write takes no context, because ending one would cut the connection before the last receipts.
func (s *Stream) write(message []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	return s.conn.Write(ctx, websocket.MessageText, message)
}

// Close cuts the connection. Inputs that the peer has accepted stay in the match.
func (s *Stream) Close() { _ = s.conn.CloseNow() }

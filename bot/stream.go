package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/coder/websocket"

	"github.com/thermocline/thermocline/api"
)

const maxMessageBytes = 256 << 20 // the whole state of a world with a million entities

// view is the states that a bot asks for. The zero view is none.
type view struct {
	every  time.Duration
	radius float32 // 0 for the whole world
}

// stream is an open WebSocket.
type stream struct {
	conn  *websocket.Conn
	hello api.HelloMessage
}

// open connects, and waits for the hello that comes once the peer runs.
func (c *Client) open(ctx context.Context, v view) (*stream, error) {
	query := url.Values{"every": {v.every.String()}}
	if v.radius > 0 {
		query.Set("near", strconv.FormatFloat(float64(v.radius), 'g', -1, 32))
	}
	dialCtx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	//nolint:bodyclose // the library closes it
	conn, response, err := websocket.Dial(dialCtx, "ws://"+c.hostPort+"/v1/ws?"+query.Encode(), &websocket.DialOptions{HTTPClient: c.http})
	if err != nil && response != nil && response.Body != nil {
		return nil, c.explainRefusal(response)
	} else if err != nil {
		return nil, c.explainFailure(err)
	}
	conn.SetReadLimit(maxMessageBytes)

	s := &stream{conn: conn}
	if err := s.readHello(ctx); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *stream) readHello(ctx context.Context) error {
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

// read returns [api.ErrStopped] if the peer said goodbye.
func (s *stream) read(ctx context.Context) ([]byte, error) {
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

// post takes no context, because ending one would cut the connection before the last receipts.
func (s *stream) post(input json.RawMessage) error {
	message, err := json.Marshal(api.InputMessage{Type: api.TypeInput, Input: input})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	return s.conn.Write(ctx, websocket.MessageText, message)
}

func (s *stream) close() { _ = s.conn.CloseNow() }

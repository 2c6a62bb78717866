package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/internal/endpoint"
)

const (
	requestTimeout = 5 * time.Second
	maxAnswerBytes = 4 << 20
)

// ErrUnreachable is wrapped by the error for an address at which nothing listens.
var ErrUnreachable = errors.New("no peer answers")

// Client talks to the control API of one peer. It is safe for concurrent use, and keeps no connection
// between calls.
type Client struct {
	hostPort string
	http     *http.Client
}

// NewClient returns a client of the peer at HOST:PORT or at a URL. It does not connect yet.
func NewClient(address string) (*Client, error) {
	hostPort, err := endpoint.Parse(address)
	if err != nil {
		return nil, err
	}
	return &Client{hostPort: hostPort, http: &http.Client{
		// Neither a proxy nor a redirect may lead away from the address that was given.
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Status asks the peer how it is doing.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.hostPort+"/v1/status", nil)
	if err != nil {
		return api.Status{}, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return api.Status{}, c.explainFailure(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return api.Status{}, c.explainRefusal(response)
	}
	var status api.Status
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&status); err != nil || status.State == "" {
		return api.Status{}, fmt.Errorf("%s is not a peer's control API: its answer is not a status", c.hostPort)
	}
	return status, nil
}

// explainFailure describes a request that got no HTTP answer.
func (c *Client) explainFailure(err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s did not answer in time: %w", c.hostPort, context.DeadlineExceeded)
	}
	if opErr, ok := errors.AsType[*net.OpError](err); ok && opErr.Op == "dial" {
		return fmt.Errorf("%w at %s (%w)", ErrUnreachable, c.hostPort, opErr.Err)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return fmt.Errorf("%s does not answer like a peer's control API: %w", c.hostPort, err)
}

// explainRefusal describes an answer with the wrong status.
func (c *Client) explainRefusal(response *http.Response) error {
	var refusal api.Error
	if json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&refusal) != nil || refusal.Error == "" {
		return fmt.Errorf("%s is not a peer's control API: it answered %s", c.hostPort, response.Status)
	}
	return fmt.Errorf("%s answered %s: %s", c.hostPort, response.Status, refusal.Error)
}

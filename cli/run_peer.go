package cli

import (
	"context"
	"errors"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/internal/control"
	"github.com/thermocline/thermocline/node"
)

// servedPeer is a node with its control API. If either fails, the node is Done.
type servedPeer struct {
	*node.Node
	url         string
	stopServing context.CancelFunc
	served      chan error
}

// startPeer takes the API's port first, so that a peer that cannot have it never takes a seat in a match.
func (a *app) startPeer(ctx context.Context, config node.Config, apiAddress string) (*servedPeer, error) {
	server, err := control.Listen(apiAddress)
	if err != nil {
		return nil, err
	}
	n, err := node.Start(ctx, config)
	if err != nil {
		_ = server.Close() // the other error is the one to tell
		if bad, ok := errors.AsType[*node.ConfigError](err); ok {
			return nil, a.badSetting(bad.Field, "%w", bad.Err)
		}
		return nil, err
	}
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	peer := &servedPeer{Node: n, url: server.URL(), stopServing: stopServing, served: make(chan error, 1)}
	go func() {
		failed := server.Serve(serving, n, config.Log)
		peer.served <- errors.Join(failed, n.Close())
	}()
	return peer, nil
}

// stay returns when ctx ends, the peer stops, or it has been in the match for a duration that is not zero.
func (p *servedPeer) stay(ctx context.Context, duration time.Duration) {
	var look, over <-chan time.Time
	if duration > 0 {
		look = time.Tick(10 * time.Millisecond)
	}
	for {
		select {
		case <-look:
			// A resumed peer may be paused from the first, and never run.
			if state := p.Status().State; state == api.Running || state == api.Paused {
				look, over = nil, time.After(duration)
			}
		case <-over:
			return
		case <-p.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// leave gives up the seat while the API still answers, and then closes.
func (p *servedPeer) leave() error {
	_ = p.Leave() // close gives the same error
	return p.close()
}

// close stops the API and then the node, and returns what went wrong with either. It is called once.
func (p *servedPeer) close() error {
	p.stopServing()
	return <-p.served
}

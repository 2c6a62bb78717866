package node

import (
	"context"
	"errors"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/internal/match"
)

// leaveTimeout is the match's own four seconds, and a little for it to say so.
const leaveTimeout = 4100 * time.Millisecond

// Leave gives up this peer's seat at a tick on which all agree, so that the others neither wait for it nor
// evict it, and then does [Node.Close]. That takes two seconds, and under five when the others do not answer.
// Meanwhile the state is [api.Leaving].
func (n *Node) Leave() error {
	// Closing the mesh takes longer by the delay, up to two seconds.
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout-min(n.delay, 2*time.Second))
	defer cancel()
	if isClosed(n.agreement.started) && n.call(ctx, n.agreement.calls, func() { n.agreement.step(match.Leave{}) }) == nil {
		select {
		case <-n.stopping:
		case <-ctx.Done():
		}
	}
	return n.Close()
}

// Continue carries the final world of a paused match on as a new match, which others can join. It refuses
// with [api.ErrNotPaused] or [api.ErrNotVoter].
func (n *Node) Continue(ctx context.Context) error {
	var refused error
	if err := n.call(ctx, n.agreement.calls, func() { refused = n.agreement.step(match.Continue{}).Refused }); err != nil {
		return err
	}
	switch {
	case errors.Is(refused, match.ErrNotPaused):
		return api.ErrNotPaused
	case errors.Is(refused, match.ErrNotVoter):
		return api.ErrNotVoter
	}
	return refused
}

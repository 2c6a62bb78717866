package node

import (
	"cmp"
	"context"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/internal/peer"
	"github.com/thermocline/thermocline/internal/protocol"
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
	if isClosed(n.voting.started) && n.call(ctx, n.voting.calls, func() { n.voter.Step(protocol.Leave{}) }) == nil {
		select {
		case <-n.stopping:
		case <-ctx.Done():
		}
	}
	return n.Close()
}

// Continue carries the final world of a paused match on as a new match, which others can join. If another
// member has done so already, this peer sets out to join that match, and is paused in the old one again if no world
// comes. It returns once Status names the new match, and refuses with [api.ErrNotPaused] or [api.ErrNotVoter].
func (n *Node) Continue(ctx context.Context) error {
	var old protocol.Status
	var refused error
	err := n.call(ctx, n.voting.calls, func() {
		old = n.voter.Status()
		refused = n.voter.Continue()
	})
	if err := cmp.Or(err, refused); err != nil {
		return err
	}
	return n.awaitSuccessor(ctx, *old.Match)
}

// awaitSuccessor waits while the final world is captured and packed. The quorum may return meanwhile.
func (n *Node) awaitSuccessor(ctx context.Context, old [32]byte) error {
	for {
		var now protocol.Status
		var kept bool
		err := n.call(ctx, n.voting.calls, func() { now, kept = n.voter.Status(), n.voter.BeginningKept() })
		if err != nil {
			return err
		}
		switch {
		case !kept:
		case now.Match == nil || *now.Match != old:
			return nil
		case now.State != protocol.Paused:
			return api.ErrNotPaused
		}
		<-time.After(peer.FramePeriod)
	}
}

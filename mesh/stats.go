package mesh

import (
	"sync/atomic"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/metrics"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
)

// Stats counts traffic since Open.
type Stats struct {
	// SentBytes and ReceivedBytes count all that goes through libp2p's streams,
	// framing included, but not the headers of QUIC, TCP or IP.
	SentBytes, ReceivedBytes uint64

	// DroppedMessages counts those that found a queue full, waited for a link
	// that did not come up, or were published by a neighbour over the limit.
	DroppedMessages uint64
}

// Stats returns the counters.
func (m *Mesh) Stats() Stats {
	return Stats{m.traffic.sent.Load(), m.traffic.received.Load(), m.traffic.dropped.Load()}
}

// traffic holds the counters. It stands in for libp2p's bandwidth counter,
// which starts a goroutine that never ends.
type traffic struct {
	metrics.Reporter // nil: the swarm calls only the Log methods
	sent             atomic.Uint64
	received         atomic.Uint64
	dropped          atomic.Uint64
}

func (t *traffic) countDropUnless(ok bool) {
	if !ok {
		t.dropped.Add(1)
	}
}

func (t *traffic) LogSentMessage(bytes int64)                     { t.sent.Add(uint64(bytes)) }
func (t *traffic) LogRecvMessage(bytes int64)                     { t.received.Add(uint64(bytes)) }
func (*traffic) LogSentMessageStream(int64, protocol.ID, peer.ID) {}
func (*traffic) LogRecvMessageStream(int64, protocol.ID, peer.ID) {}

// dropTracer counts what pubsub's queues drop, which it reports no other way.
type dropTracer struct{ traffic *traffic }

func (t dropTracer) DropRPC(rpc *pubsub.RPC, _ peer.ID) {
	t.traffic.dropped.Add(uint64(len(rpc.Publish)))
}

func (t dropTracer) RejectMessage(_ *pubsub.Message, reason string) {
	t.traffic.countDropUnless(reason != pubsub.RejectValidationQueueFull)
}

func (dropTracer) OnNewOutboundStream(peer.ID, protocol.ID)             {}
func (dropTracer) OnClosedOutboundStream(peer.ID)                       {}
func (dropTracer) Join(string)                                          {}
func (dropTracer) Leave(string)                                         {}
func (dropTracer) Graft(peer.ID, string)                                {}
func (dropTracer) Prune(peer.ID, string)                                {}
func (dropTracer) ValidateMessage(*pubsub.Message)                      {}
func (dropTracer) DeliverMessage(*pubsub.Message)                       {}
func (dropTracer) DuplicateMessage(*pubsub.Message)                     {}
func (dropTracer) UndeliverableMessage(*pubsub.Message)                 {}
func (dropTracer) ThrottlePeer(peer.ID)                                 {}
func (dropTracer) RecvRPC(*pubsub.RPC)                                  {}
func (dropTracer) SendRPC(*pubsub.RPC, peer.ID)                         {}
func (dropTracer) SendRPCCompleted(*pubsub.RPC, peer.ID, time.Duration) {}

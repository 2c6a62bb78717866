package mesh

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	circuit "github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/proto"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
)

// The most streams that a peer may have opened. A neighbour's include the circuits that it relays.
const (
	maxVisitorStreams   = 16
	maxNeighbourStreams = 2 * maxPeers
)

var (
	errNotAdmitted    = errors.New("the peer has not been admitted")
	errTooManyStreams = errors.New("the peer has too many streams")
)

// guard makes streams wait at the door. The resource manager is the one part of libp2p that is asked about every
// stream, in both directions, so no protocol can forget to check: not identify, which would give away addresses,
// nor pubsub, nor one that is added later.
func (d *door) guard(resources network.ResourceManager) network.ResourceManager {
	return guardedResources{resources, d}
}

type guardedResources struct {
	network.ResourceManager
	door *door
}

func (r guardedResources) OpenStream(id peer.ID, direction network.Direction) (network.StreamManagementScope, error) {
	release := func() {}
	if direction == network.DirInbound {
		if !r.door.takeStream(id) {
			r.door.traffic.discard(id, 1, "it opens too many streams")
			return nil, errTooManyStreams
		}
		release = sync.OnceFunc(func() { r.door.releaseStream(id) })
	}
	scope, err := r.ResourceManager.OpenStream(id, direction)
	if err != nil {
		release()
		return nil, err
	}
	return guardedStream{scope, r.door, id, release}, nil
}

type guardedStream struct {
	network.StreamManagementScope
	door    *door
	peer    peer.ID
	release func()
}

func (s guardedStream) SetProtocol(name protocol.ID) error {
	if err := s.door.await(s.peer, name); err != nil {
		return err
	}
	return s.StreamManagementScope.SetProtocol(name)
}

func (s guardedStream) Done() {
	s.release()
	s.StreamManagementScope.Done()
}

// await holds a stream until its peer is admitted. Refusing at once would break the streams that race the handshake.
func (d *door) await(id peer.ID, name protocol.ID) error {
	if name == doorProtocol {
		return nil
	}
	timeout := time.NewTimer(admissionTimeout)
	defer timeout.Stop()
	for {
		d.mu.Lock()
		admitted, changed, n := d.inside[id], d.changed, d.network
		d.mu.Unlock()
		if admitted {
			return nil
		}
		conns := n.ConnsToPeer(id)
		if isForRelays(name) && slices.ContainsFunc(conns, wasDialled) {
			return nil
		}
		if len(conns) == 0 || name == identify.IDPush { // a held push would hold up those to everyone else
			return errNotAdmitted
		}
		select {
		case <-changed:
		case <-timeout.C:
			return errNotAdmitted
		}
	}
}

// isForRelays reports whether a relay, which does not know the secret, needs a protocol.
func isForRelays(name protocol.ID) bool {
	return name == identify.ID || name == circuit.ProtoIDv2Hop || name == circuit.ProtoIDv2Stop
}

func wasDialled(conn network.Conn) bool { return conn.Stat().Direction == network.DirOutbound }

func (d *door) takeStream(id peer.ID) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if open := d.streams[id]; open >= maxNeighbourStreams || (open >= maxVisitorStreams && !d.inside[id] && !d.dialled(id)) {
		return false
	}
	d.streams[id]++
	return true
}

// dialled needs d.mu.
func (d *door) dialled(id peer.ID) bool {
	return slices.ContainsFunc(d.network.ConnsToPeer(id), wasDialled)
}

func (d *door) releaseStream(id peer.ID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.streams[id]--; d.streams[id] == 0 {
		delete(d.streams, id)
	}
}

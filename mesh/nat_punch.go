package mesh

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/host/observedaddrs"
	"github.com/libp2p/go-libp2p/p2p/protocol/holepunch"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
	ma "github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"
	"github.com/multiformats/go-multistream"
)

const punchTimeout = 2 * time.Second

var (
	errNotLinked = errors.New("holes are punched only for neighbours")
	errTheirTurn = errors.New("the other side starts the punch")
)

// startPunching runs libp2p's hole punching. The host's own would start up to five seconds
// after it has a public address, miss the circuits made until then, and never try twice.
func (m *Mesh) startPunching() error {
	observed, err := observedaddrs.NewManager(m.host.EventBus(), m.host.Network())
	if err != nil {
		return err
	}
	observed.Start(m.host.Network())
	m.nat.services = append(m.nat.services, observed)

	// One observer is often all there is. LAN addresses serve two peers behind one NAT.
	addrs := func() []ma.Multiaddr {
		all := slices.DeleteFunc(slices.Concat(observed.Addrs(1), m.ownAddrs()), func(addr ma.Multiaddr) bool {
			return isCircuit(addr) || (manet.IsIPLoopback(addr) && !m.addrs.confined)
		})
		return ma.Unique(all[:min(len(all), maxAddrsPerPeer)])
	}
	if len(addrs()) == 0 {
		return nil // the service would wait for one, and DirectConnect with it
	}
	ids := m.host.(interface{ IDService() identify.IDService }).IDService()
	m.nat.puncher, err = holepunch.NewService(punchHost{m.host, m}, ids, addrs, holepunch.DirectDialTimeout(punchTimeout))
	if err == nil {
		m.nat.services = append(m.nat.services, m.nat.puncher)
	}
	return err
}

// punch tries for a direct connection to a peer that is reached by a circuit.
func (m *Mesh) punch(id peer.ID) {
	if m.nat.puncher == nil || m.punchCircuit(id) == nil {
		return
	}
	if err := m.nat.puncher.DirectConnect(id); !errors.Is(err, holepunch.ErrHolePunchActive) {
		m.log.Debug().Stringer("neighbour", id).Err(err).Bool("direct", err == nil).Msg("tried to punch a hole")
	}
}

// punchCircuit returns the circuit on which this peer starts a punch, or nil if the other does.
// The protocol gives that to the side that was dialled; if both were, the lesser id takes it.
func (m *Mesh) punchCircuit(id peer.ID) (inbound network.Conn) {
	_, circuits := m.connsTo(id)
	for _, circuit := range circuits {
		if circuit.Stat().Direction == network.DirInbound {
			inbound = circuit
		} else if m.host.ID() > id {
			return nil
		}
	}
	return inbound
}

// punchHost is the host as hole punching sees it: it deals with neighbours only, and on the right circuit.
type punchHost struct {
	host.Host
	mesh *Mesh
}

func (h punchHost) Connect(ctx context.Context, to peer.AddrInfo) error {
	if !h.mesh.isLinked(to.ID) {
		return errNotLinked
	}
	return h.Host.Connect(ctx, to)
}

func (h punchHost) NewStream(ctx context.Context, id peer.ID, _ ...protocol.ID) (network.Stream, error) {
	if !h.mesh.isLinked(id) {
		return nil, errNotLinked
	}
	circuit := h.mesh.punchCircuit(id)
	if circuit == nil {
		return nil, errTheirTurn
	}
	stream, err := circuit.NewStream(ctx)
	if err != nil {
		return nil, err
	}
	err = errors.Join(stream.SetDeadline(time.Now().Add(dialTimeout)), stream.SetProtocol(holepunch.Protocol))
	if err == nil {
		err = multistream.SelectProtoOrFail(holepunch.Protocol, stream)
	}
	if err != nil {
		return nil, errors.Join(err, stream.Reset())
	}
	return stream, nil
}

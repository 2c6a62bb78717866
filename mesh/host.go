package mesh

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/connmgr"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	"github.com/libp2p/go-libp2p/x/rate"
	ma "github.com/multiformats/go-multiaddr"
)

// A whole match may sit behind one IP address, and libp2p would let in eight.
const (
	maxConnsPerIP       = 2 * maxPeers
	connsPerIPPerSecond = 16
)

// newHost returns a libp2p host that does not listen yet.
func newHost(config Config, addrs addresses, counter *traffic) (host.Host, error) {
	identity, err := crypto.UnmarshalEd25519PrivateKey(config.PrivateKey)
	if err != nil {
		return nil, err
	}
	resources, err := newResourceManager()
	if err != nil {
		return nil, err
	}
	options := []libp2p.Option{
		libp2p.Identity(identity),
		libp2p.NoListenAddrs,
		libp2p.Transport(quic.NewTransport),
		libp2p.AddrsFactory(func(found []ma.Multiaddr) []ma.Multiaddr { return slices.Concat(addrs.announce, found) }),
		libp2p.ResourceManager(resources),
		libp2p.ConnectionManager(connmgr.NullConnMgr{}),
		libp2p.BandwidthReporter(counter),
		libp2p.DisableMetrics(),
		libp2p.DisableRelay(),
		libp2p.Ping(false),
		// Redialling an absent peer must not convince libp2p that UDP or IPv6 is blocked.
		libp2p.UDPBlackHoleSuccessCounter(nil),
		libp2p.IPv6BlackHoleSuccessCounter(nil),
	}
	if config.Transport != nil {
		options = append(options, config.Transport)
	} else {
		// With SO_REUSEPORT, two peers on one port would split its connections.
		options = append(options, libp2p.Transport(tcp.NewTCPTransport, tcp.DisableReuseport()))
	}
	if addrs.confined {
		options = append(options, libp2p.ConnectionGater(loopbackOnly{}), libp2p.MultiaddrResolver(loopbackOnly{}))
	}
	if addrs.confined && config.Transport == nil {
		options = append(options, libp2p.QUICReuse(newLoopbackSockets))
	}
	h, err := libp2p.New(options...)
	if err != nil {
		return nil, errors.Join(err, resources.Close())
	}
	return h, nil
}

func newResourceManager() (network.ResourceManager, error) {
	const ip4Bits, ip6Bits = 32, 56 // what one home is given
	limits := rcmgr.DefaultLimits
	libp2p.SetDefaultServiceLimits(&limits)
	perIP := rate.Limit{RPS: connsPerIPPerSecond, Burst: maxConnsPerIP}
	return rcmgr.NewResourceManager(
		rcmgr.NewFixedLimiter(limits.Scale(1<<30, 1024)), // the same on every machine
		rcmgr.WithMetricsDisabled(),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: ip4Bits, ConnCount: maxConnsPerIP}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: ip6Bits, ConnCount: maxConnsPerIP}}),
		rcmgr.WithConnRateLimiters(&rate.Limiter{SubnetRateLimiter: rate.SubnetLimiter{
			IPv4SubnetLimits: []rate.SubnetLimit{{PrefixLength: ip4Bits, Limit: perIP}},
			IPv6SubnetLimits: []rate.SubnetLimit{{PrefixLength: ip6Bits, Limit: perIP}},
			GracePeriod:      time.Minute,
		}}),
	)
}

// listen opens the addresses one by one: libp2p is content if any of them opens.
func (m *Mesh) listen() error {
	addrs := m.addrs.listen
	for i, l := range addrs {
		if slices.ContainsFunc(addrs[:i], func(earlier listenAddr) bool { return earlier.addr.Equal(l.addr) }) {
			continue
		}
		err := swarmOf(m.host).AddListenAddr(l.addr)
		if err != nil && l.remembered && swarmOf(m.host).AddListenAddr(onFreePort(l.addr)) == nil {
			m.log.Warn().Stringer("address", l.addr).Err(rootCause(err)).Msg("cannot listen where this peer did before, so its address has changed")
		} else if err != nil && !l.optional {
			return fmt.Errorf("cannot listen on %s: %w; choose another address or port", l.addr, rootCause(err))
		}
	}
	return nil
}

func swarmOf(h host.Host) *swarm.Swarm { return h.Network().(*swarm.Swarm) }

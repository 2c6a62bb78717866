package mesh

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	"github.com/rs/zerolog"
	"golang.org/x/time/rate"
)

// libp2p would end a circuit after 2 minutes or 128 KiB, and pubsub does not use one that has
// such a limit. So a circuit is bounded by its rate instead.
const (
	circuitBytesPerSecond = 512 << 10
	circuitBurstBytes     = 4 << 20 // for snapshots
	maxCircuitsPerPeer    = maxPeers
	maxRelaySlots         = 256
	relaySlotTTL          = time.Minute
)

// RelayConfig says who a relay is and where it listens. The fields are those of [Config].
type RelayConfig struct {
	PrivateKey ed25519.PrivateKey
	Listen     []string
	Announce   []string
	Log        zerolog.Logger
	transport  libp2p.Option
}

// Relay carries circuits between peers that cannot reach each other. It knows
// no match and no secret, and cannot read what it carries.
type Relay struct {
	host      host.Host
	addrs     addresses
	closeOnce func() error
}

// OpenRelay starts to relay. An address that cannot be right gives an [*AddressError].
func OpenRelay(config RelayConfig) (*Relay, error) {
	if len(config.PrivateKey) != ed25519.PrivateKeySize {
		return nil, fmt.Errorf("the private key has %d bytes, want %d", len(config.PrivateKey), ed25519.PrivateKeySize)
	}
	asPeer := Config{PrivateKey: config.PrivateKey, Listen: config.Listen, Announce: config.Announce, Transport: config.transport}
	addrs, err := parseAddresses(asPeer, Key(config.PrivateKey[ed25519.SeedSize:]).id())
	if err != nil {
		return nil, err
	}
	releaseLog := captureLibraryLogs(config.Log)
	h, err := newHost(asPeer, addrs, new(traffic), nil)
	if err != nil {
		releaseLog()
		return nil, fmt.Errorf("start libp2p: %w", err)
	}
	service, err := newCircuitService(h, maxRelaySlots, relaySlotTTL, nil)
	if err != nil {
		defer releaseLog()
		return nil, errors.Join(err, h.Close())
	}
	r := &Relay{host: h, addrs: addrs, closeOnce: sync.OnceValue(func() error {
		defer releaseLog()
		return errors.Join(service.Close(), h.Close())
	})}
	if err := listenOn(h, addrs.listen, config.Log); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Addrs returns the multiaddrs that peers can give in [Config.Relays]. Those that reach farthest come first.
func (r *Relay) Addrs() []string {
	var addrs []string
	for _, addr := range r.addrs.byReach(r.host.Addrs()) {
		addrs = append(addrs, fmt.Sprintf("%s/p2p/%s", addr, r.host.ID()))
	}
	return addrs
}

// Close ends every circuit. It may be called more than once.
func (r *Relay) Close() error { return r.closeOnce() }

// newCircuitService relays for the peers that acl allows, or for all if it is nil.
func newCircuitService(h host.Host, slots int, slotTTL time.Duration, acl relay.ACLFilter) (*relay.Relay, error) {
	resources := relay.DefaultResources()
	resources.Limit = nil
	resources.ReservationTTL = slotTTL
	resources.MaxReservations = slots
	resources.MaxCircuits = maxCircuitsPerPeer
	resources.MaxReservationsPerIP, resources.MaxReservationsPerASN = maxPeers, slots
	return relay.New(pacingHost{h}, relay.WithResources(resources), relay.WithACL(acl))
}

// pacingHost paces the streams that it accepts. Both directions of a circuit pass through the dialler's.
type pacingHost struct{ host.Host }

func (h pacingHost) SetStreamHandler(id protocol.ID, handler network.StreamHandler) {
	h.Host.SetStreamHandler(id, func(stream network.Stream) {
		handler(circuitStream{stream, rate.NewLimiter(circuitBytesPerSecond, circuitBurstBytes), rate.NewLimiter(circuitBytesPerSecond, circuitBurstBytes)})
	})
}

// circuitStream waits for one buffer of the relay's at a time, which is a few milliseconds.
type circuitStream struct {
	network.Stream
	in, out *rate.Limiter
}

func (s circuitStream) Read(p []byte) (int, error) {
	n, err := s.Stream.Read(p)
	if err != nil {
		return n, err
	}
	return n, s.in.WaitN(context.Background(), n)
}

func (s circuitStream) Write(p []byte) (int, error) {
	if err := s.out.WaitN(context.Background(), len(p)); err != nil {
		return 0, err
	}
	return s.Stream.Write(p)
}

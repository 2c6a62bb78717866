package mesh

import (
	"context"
	"errors"
	"net"

	"github.com/libp2p/go-libp2p/core/control"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/transport/quicreuse"
	ma "github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"
	"github.com/quic-go/quic-go"
	"go.uber.org/fx"
)

// loopbackOnly keeps a host from dialling, accepting or looking up anything
// beyond loopback, whichever protocol told it of the address.
type loopbackOnly struct{}

var errConfined = errors.New("names are not looked up while the mesh keeps to loopback")

func (loopbackOnly) InterceptAddrDial(_ peer.ID, addr ma.Multiaddr) bool {
	return manet.IsIPLoopback(addr)
}

func (loopbackOnly) InterceptAccept(conn network.ConnMultiaddrs) bool {
	return manet.IsIPLoopback(conn.RemoteMultiaddr())
}

func (loopbackOnly) InterceptPeerDial(peer.ID) bool { return true }

func (loopbackOnly) InterceptSecured(network.Direction, peer.ID, network.ConnMultiaddrs) bool {
	return true
}

func (loopbackOnly) InterceptUpgraded(network.Conn) (bool, control.DisconnectReason) {
	return true, 0
}

func (loopbackOnly) ResolveDNSAddr(context.Context, peer.ID, ma.Multiaddr, int, int) ([]ma.Multiaddr, error) {
	return nil, errConfined
}

func (loopbackOnly) ResolveDNSComponent(context.Context, ma.Multiaddr, int) ([]ma.Multiaddr, error) {
	return nil, errConfined
}

// newLoopbackSockets keeps QUIC's sockets on loopback. To dial without a fitting
// listener, libp2p would open one on all interfaces.
func newLoopbackSockets(lifecycle fx.Lifecycle, resetKey quic.StatelessResetKey, tokenKey quic.TokenGeneratorKey) (*quicreuse.ConnManager, error) {
	sockets, err := quicreuse.NewConnManager(resetKey, tokenKey, quicreuse.OverrideListenUDP(listenOnLoopback))
	if err != nil {
		return nil, err
	}
	lifecycle.Append(fx.StopHook(sockets.Close))
	return sockets, nil
}

func listenOnLoopback(family string, addr *net.UDPAddr) (net.PacketConn, error) {
	switch {
	case addr.IP.IsLoopback():
	case family == "udp6":
		addr = &net.UDPAddr{IP: net.IPv6loopback, Port: addr.Port}
	default:
		addr = &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: addr.Port}
	}
	return net.ListenUDP(family, addr)
}

package mesh

import (
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
)

const (
	admissionTimeout = 5 * time.Second
	refusalLinger    = time.Second // closing at once could overtake the answer
	maxVisitors      = 64
	maxConnsPerPeer  = 8 // transports, address families and circuits, dialled from both ends
)

// door knows who has been admitted, and closes the connections of those who have not.
type door struct {
	traffic *traffic

	mu       sync.Mutex
	network  network.Network // nil until watch
	inside   map[peer.ID]bool
	visitors map[network.Conn]*visitor
	streams  map[peer.ID]int // how many each peer has opened
	changed  chan struct{}   // closed and replaced when a peer is admitted or a connection ends
}

// visitor is a connection that has yet to bring a proof.
type visitor struct {
	since   time.Time
	timeout *time.Timer
	refusal *greeting
}

func newDoor(traffic *traffic) *door {
	return &door{
		traffic:  traffic,
		inside:   make(map[peer.ID]bool),
		visitors: make(map[network.Conn]*visitor),
		streams:  make(map[peer.ID]int),
		changed:  make(chan struct{}),
	}
}

// watch must come before the first connection.
func (d *door) watch(n network.Network) {
	d.mu.Lock()
	d.network = n
	d.mu.Unlock()
	n.Notify(&network.NotifyBundle{ConnectedF: d.connected, DisconnectedF: d.disconnected})
}

// admitted reports whether a peer has proved the secret, and has been connected ever since.
func (d *door) admitted(id peer.ID) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.inside[id]
}

func (d *door) connected(n network.Network, conn network.Conn) {
	if conn.Stat().Direction == network.DirOutbound {
		return // a relay is never admitted, and a knock sets its own time limit
	}
	d.expect(conn)
	if conns := n.ConnsToPeer(conn.RemotePeer()); len(conns) > maxConnsPerPeer {
		d.turnAway(conns[0], "it has too many connections") // the oldest is the likeliest to be dead
	}
}

func (d *door) disconnected(n network.Network, conn network.Conn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.dismiss(conn)
	if len(n.ConnsToPeer(conn.RemotePeer())) == 0 {
		delete(d.inside, conn.RemotePeer())
	}
	d.announce()
}

// expect gives the peer on conn a short time to be admitted.
func (d *door) expect(conn network.Conn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.inside[conn.RemotePeer()] {
		d.visit(conn)
	}
}

// visit returns the record of conn, or nil if it is closed. It needs d.mu.
func (d *door) visit(conn network.Conn) *visitor {
	if conn.IsClosed() {
		return nil
	}
	if v := d.visitors[conn]; v != nil {
		return v
	}
	if len(d.visitors) >= maxVisitors {
		evicted := d.leastDeserving()
		d.dismiss(evicted)
		d.turnAway(evicted, "too many are waiting to be admitted")
	}
	v := &visitor{since: time.Now()}
	v.timeout = time.AfterFunc(admissionTimeout, func() { d.expire(conn) })
	d.visitors[conn] = v
	return v
}

// leastDeserving returns the oldest visitor from the address that has most, so that a crowd pushes out its own.
// It needs d.mu.
func (d *door) leastDeserving() network.Conn {
	crowd := make(map[string]int)
	source := func(conn network.Conn) string { return siteOf(conn.RemoteMultiaddr()[0].Value()) }
	var conns []network.Conn
	for conn := range d.visitors {
		crowd[source(conn)]++
		conns = append(conns, conn)
	}
	return slices.MinFunc(conns, func(a, b network.Conn) int {
		if more := crowd[source(b)] - crowd[source(a)]; more != 0 {
			return more
		}
		return d.visitors[a].since.Compare(d.visitors[b].since)
	})
}

// siteOf names what one household has: an IPv4 address, or the /56 around an IPv6 one.
func siteOf(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil && ip.Unmap().Is6() {
		return netip.PrefixFrom(ip, 56).Masked().String()
	}
	return host
}

func (d *door) expire(conn network.Conn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch v := d.visitors[conn]; {
	case v == nil:
	case v.refusal == nil:
		d.turnAway(conn, "it did not prove the secret in time")
	default:
		go conn.Close() //nolint:errcheck // a failure to close leaves nothing to do
	}
}

// turnAway closes on a goroutine of its own, because closing calls back into the door.
func (d *door) turnAway(conn network.Conn, cause string) {
	d.traffic.refuse(conn, cause)
	go conn.Close() //nolint:errcheck // a failure to close leaves nothing to do
}

// settle acts on the answer to a call, and returns the one to give, or false for none. A connection has one
// guess: once refused, it gets that refusal again whatever it brings.
func (d *door) settle(conn network.Conn, answer greeting) (greeting, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	v := d.visitors[conn]
	switch {
	case conn.IsClosed() || (v == nil && !d.inside[conn.RemotePeer()] && conn.Stat().Direction == network.DirInbound):
		return greeting{}, false // it is being turned away
	case v != nil && v.refusal != nil:
		return *v.refusal, true
	case answer.word == saysWelcome:
		d.letIn(conn.RemotePeer())
		return answer, true
	}
	if v = d.visit(conn); v != nil {
		v.refusal = &answer
		v.timeout.Reset(refusalLinger)
	}
	d.traffic.refuse(conn, answer.word.refusal())
	return answer, true
}

func (d *door) admit(conn network.Conn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !conn.IsClosed() {
		d.letIn(conn.RemotePeer())
	}
}

// letIn needs d.mu.
func (d *door) letIn(id peer.ID) {
	d.inside[id] = true
	for conn := range d.visitors {
		if conn.RemotePeer() == id {
			d.dismiss(conn)
		}
	}
	d.announce()
}

// dismiss needs d.mu.
func (d *door) dismiss(conn network.Conn) {
	if v := d.visitors[conn]; v != nil {
		v.timeout.Stop()
		delete(d.visitors, conn)
	}
}

// announce wakes the streams that wait at the door. It needs d.mu.
func (d *door) announce() {
	close(d.changed)
	d.changed = make(chan struct{})
}

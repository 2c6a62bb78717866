package mesh

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/quic-go/quic-go"
)

// A stream stalls for a round trip or more at each lost packet. A link that is losing packets therefore also gets
// what is published as datagrams, each of which repeats the messages before it.
const (
	datagramMessages    = 3
	maxDatagramBytes    = 1200 // fits the smallest packet that QUIC allows
	packetOverheadBytes = 100
	datagramQueue       = 4
	maxRepeatAge        = time.Second

	lossCheckInterval = 100 * time.Millisecond
	lossWindow        = 5 * time.Second // two losses within it start the datagrams
	lossMemory        = 10 * time.Second
)

// lossGauge tells a link that is losing packets from one that lost one.
type lossGauge struct {
	lost       uint64
	lastLoss   time.Time
	lossyUntil time.Time
}

// lossy takes QUIC's count of lost packets, which falls when one turns out to have been late.
func (g *lossGauge) lossy(now time.Time, lost uint64) bool {
	if lost > g.lost {
		if lost > g.lost+1 || now.Sub(g.lastLoss) < lossWindow {
			g.lossyUntil = now.Add(lossMemory)
		}
		g.lastLoss = now
	}
	g.lost = lost
	return now.Before(g.lossyUntil)
}

// latest is the last messages published, oldest first.
type latest struct {
	messages [][]byte
	at       time.Time
	pace     time.Duration // the usual time from one to the next
}

func (l latest) with(message []byte) latest {
	gap := time.Since(l.at)
	if gap > maxRepeatAge {
		return latest{[][]byte{message}, time.Now(), l.pace}
	}
	kept := l.messages[max(0, len(l.messages)+1-datagramMessages):]
	return latest{append(slices.Clip(kept), message), time.Now(), l.pace + (gap-l.pace)/8}
}

// room returns how many bytes a datagram can take without holding up the stream. Both count against one congestion
// window, which loss keeps small: on a long path, full datagrams would cause the stalls that they are to bridge.
// The repeats also yield to what the direct stream carries, but the newest message does not.
func (l latest) room(stats quic.ConnectionStats, directBytesPerSecond float64) int {
	perMessage := float64(stats.CongestionWindow) * l.pace.Seconds() / max(stats.SmoothedRTT, time.Millisecond).Seconds()
	newest := len(l.messages[len(l.messages)-1]) + binary.MaxVarintLen16
	free := int(perMessage) - newest - packetOverheadBytes
	return min(free, max(newest, free-int(directBytesPerSecond*l.pace.Seconds())), maxDatagramBytes)
}

// datagram returns as many of the newest messages as fit, each after its varint length, or nil if none does.
func (l latest) datagram(room int) (datagram []byte) {
	for _, message := range slices.Backward(l.messages) {
		length := binary.AppendUvarint(nil, uint64(len(message)))
		if len(length)+len(message)+len(datagram) > room {
			break
		}
		datagram = slices.Concat(length, message, datagram)
	}
	return datagram
}

func decodeDatagram(datagram []byte) (messages [][]byte, err error) {
	for len(datagram) > 0 {
		size, n := binary.Uvarint(datagram)
		if n <= 0 || size > uint64(len(datagram)-n) || len(messages) == datagramMessages {
			return nil, errors.New("a datagram is malformed")
		}
		end := n + int(size)
		messages, datagram = append(messages, datagram[n:end:end]), datagram[end:]
	}
	return messages, nil
}

// offerDatagram never waits: a datagram that would be late is worth nothing.
func (l *link) offerDatagram(last latest) {
	select {
	case l.datagrams <- last:
	default:
	}
}

// writeDatagrams serves a link while conn is losing packets. TCP and circuits have no datagrams.
func (m *Mesh) writeDatagrams(ctx context.Context, l *link, conn network.Conn) {
	var raw *quic.Conn
	if !conn.As(&raw) {
		return
	}
	defer l.lossy.Store(false)
	check := time.NewTicker(lossCheckInterval)
	defer check.Stop()
	var gauge lossGauge
	var directBytesPerSecond float64
	for {
		select {
		case <-ctx.Done():
			return
		case <-check.C:
			directBytesPerSecond += (float64(l.written.Swap(0))/lossCheckInterval.Seconds() - directBytesPerSecond) / 4
			lossy := gauge.lossy(time.Now(), raw.ConnectionStats().PacketsLost)
			if l.lossy.Swap(lossy) != lossy {
				m.log.Debug().Stringer("neighbour", l.key).Bool("losing_packets", lossy).Msg("link has changed")
			}
		case last := <-l.datagrams:
			datagram := last.datagram(last.room(raw.ConnectionStats(), directBytesPerSecond))
			if datagram != nil && raw.SendDatagram(datagram) == nil {
				m.traffic.datagrams.Add(1)
				m.traffic.sent.Add(uint64(len(datagram)))
			}
		}
	}
}

// readDatagrams is started only for an admitted peer. QUIC drops a stranger's once 128 are waiting.
func (m *Mesh) readDatagrams(ctx context.Context, from *sender, conn network.Conn) {
	var raw *quic.Conn
	if !conn.As(&raw) {
		return
	}
	for {
		datagram, err := raw.ReceiveDatagram(ctx)
		if err != nil {
			return
		}
		m.traffic.received.Add(uint64(len(datagram)))
		if !from.datagrams.Allow() {
			m.traffic.discard(from.id, 1, "it sends too many datagrams")
			continue
		}
		messages, err := decodeDatagram(datagram)
		if err != nil {
			m.traffic.discard(from.id, 1, err.Error())
		}
		for _, message := range messages {
			m.deliverOnce(from, message)
		}
	}
}

// arrivals remembers what a neighbour lately published, since it may come by pubsub and in three datagrams.
type arrivals struct {
	mu     sync.Mutex
	seed   maphash.Seed
	hashes [256]uint64
	times  [256]time.Time
	next   uint8
}

// deliverOnce holds the lock while it delivers, so that the two carriers keep each other's order.
func (m *Mesh) deliverOnce(from *sender, message []byte) {
	a := &from.arrivals
	hash := maphash.Bytes(a.seed, message)
	a.mu.Lock()
	defer a.mu.Unlock()
	for i, earlier := range &a.hashes {
		if earlier == hash && time.Since(a.times[i]) < seenTTL {
			return
		}
	}
	a.hashes[a.next], a.times[a.next] = hash, time.Now()
	a.next++
	m.deliver(from, message)
}

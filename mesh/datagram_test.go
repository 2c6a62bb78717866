package mesh

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quic-go/quic-go"
)

const farAway = 50 * time.Millisecond

func (n *testNet) setLoss(chance float64) {
	random := rand.New(rand.NewPCG(1, 2))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lag = func() time.Duration {
		if random.Float64() < chance {
			return never
		}
		return farAway
	}
}

// lateness has both peers publish 50 messages a second, and returns how long a's took, sorted. Each must arrive once.
func lateness(t *testing.T, a, b *testPeer, count, size int) (took []time.Duration) {
	t.Helper()
	sent := make(map[string]time.Time)
	synctest.Wait()
	before := len(b.heardFrom(a))
	for range count {
		text := fmt.Sprintf("%0*d", size, time.Now().UnixNano())
		sent[text] = time.Now()
		must(t, a.Publish([]byte(text)))
		must(t, b.Publish([]byte("b"+text)))
		time.Sleep(20 * time.Millisecond)
	}
	time.Sleep(2 * time.Second)
	for _, h := range b.heardFrom(a)[before:] {
		at, ok := sent[h.text]
		if !ok {
			t.Fatalf("%.20q came twice, or was never sent", strings.TrimLeft(h.text, "0"))
		}
		delete(sent, h.text)
		took = append(took, h.at.Sub(at))
	}
	if len(sent) > 0 {
		t.Fatalf("%d of %d messages were lost", len(sent), count)
	}
	slices.Sort(took)
	return took
}

func TestDatagramsCarryBeatsPastTheStallsOfALossyLink(t *testing.T) {
	const size, count, p90 = 200, 600, 540
	simulate(t, func(t *testing.T, n *testNet) {
		peers := n.chain(2)
		a, b := peers[0], peers[1]
		n.setLoss(0.05)
		lateness(t, a, b, 100, size)
		with := lateness(t, a, b, count, size)
		b.senderOf(a.host.ID()).datagrams.SetBurst(0) // b discards them all
		without := lateness(t, a, b, count, size)
		if with[p90] >= without[p90] || with[p90] > 2*farAway {
			t.Errorf("nine in ten came within %v, and within %v by the stream alone", with[p90], without[p90])
		}
	})
}

func TestADatagramLeavesTheStreamItsShareOfTheCongestionWindow(t *testing.T) {
	last := latest{messages: [][]byte{make([]byte, 300)}, pace: 20 * time.Millisecond}
	for _, c := range []struct{ window, directPerSecond, want int }{
		{2500, 0, 97}, {5000, 0, 597}, {40_000, 0, maxDatagramBytes}, {5000, 10_000, 397}, {5000, 1_000_000, 303},
	} {
		stats := quic.ConnectionStats{CongestionWindow: uint64(c.window), SmoothedRTT: 100 * time.Millisecond}
		if got := last.room(stats, float64(c.directPerSecond)); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestDatagramsFlowOnlyWhileALinkLosesPackets(t *testing.T) {
	simulate(t, func(t *testing.T, n *testNet) {
		peers := n.chain(2)
		datagrams := func(chance float64, settle int) uint64 {
			n.setLoss(chance)
			lateness(t, peers[0], peers[1], settle, 200)
			before := peers[0].Stats().SentDatagrams
			lateness(t, peers[0], peers[1], 400, 200) // many, since a spell with a small window sends none
			return peers[0].Stats().SentDatagrams - before
		}
		if clean, lossy, mended := datagrams(0, 1), datagrams(0.05, 100), datagrams(0, 500); clean > 0 || lossy < 200 || mended > 0 {
			t.Errorf("400 beats made %d datagrams on a clean link, %d on a lossy one and %d once it was clean again", clean, lossy, mended)
		}
	})
}

func TestDatagramsAreDelayedLikeAllElse(t *testing.T) {
	simulate(t, func(t *testing.T, n *testNet) {
		a := n.open(1, Config{Delay: 30 * time.Millisecond})
		b := n.open(2, Config{Delay: 40 * time.Millisecond, Bootstrap: a.Addrs()}).join()
		time.Sleep(time.Second)
		n.setLoss(0.05)
		if took := lateness(t, a, b, 200, 200); took[0] < a.delay+b.delay+farAway || a.Stats().SentDatagrams == 0 {
			t.Errorf("the quickest took %v, with %+v", took[0], a.Stats())
		}
	})
}

func TestADatagramHoldsTheNewestMessagesThatFit(t *testing.T) {
	for _, c := range []struct{ published, want []int }{
		{[]int{1, 2, 3, 4}, []int{2, 3, 4}},
		{[]int{500, 501, 502}, []int{501, 502}},
		{[]int{1, maxPublishBytes, 3}, []int{3}},
		{[]int{1, maxDatagramBytes}, nil},
	} {
		var last latest
		for _, size := range c.published {
			last = last.with(make([]byte, size))
		}
		messages, err := decodeDatagram(last.datagram(maxDatagramBytes))
		if err != nil || !slices.EqualFunc(messages, c.want, func(m []byte, size int) bool { return len(m) == size }) {
			t.Errorf("after %v: got %d messages and %v, want the sizes %v", c.published, len(messages), err, c.want)
		}
	}
}

func FuzzADatagramIsBoundedAndSurvivesARoundTrip(f *testing.F) {
	f.Add([]byte("\x01a\x00\x02bc"))
	f.Add([]byte("\x05cut"))
	f.Add(make([]byte, datagramMessages+1))
	f.Fuzz(func(t *testing.T, datagram []byte) {
		messages, err := decodeDatagram(datagram)
		if err != nil || len(datagram) > maxDatagramBytes {
			return
		}
		again, err := decodeDatagram(latest{messages: messages}.datagram(maxDatagramBytes))
		if err != nil || len(messages) > datagramMessages || !slices.EqualFunc(messages, again, bytes.Equal) {
			t.Errorf("%q became %q, %v", messages, again, err)
		}
	})
}

package mesh

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
)

// beat has both peers publish every 20 ms for a while, and returns how many of
// the messages were lost.
func beat(t *testing.T, d time.Duration, a, b *testPeer) (lost int) {
	t.Helper()
	var texts []string
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		text := time.Now().Format(time.StampMilli)
		texts = append(texts, text)
		must(t, errors.Join(a.Publish([]byte("a"+text)), b.Publish([]byte("b"+text))))
	}
	time.Sleep(200 * time.Millisecond)
	heard := slices.Concat(b.textsFrom(a), a.textsFrom(b))
	for _, text := range texts {
		for _, sender := range []string{"a", "b"} {
			if !slices.Contains(heard, sender+text) {
				lost++
			}
		}
	}
	return lost
}

// wantHealthy gives a link 200 ms to be remade. It must then lose nothing, be in
// the topic, and never have been reported lost.
func wantHealthy(t *testing.T, a, b *testPeer) {
	t.Helper()
	time.Sleep(200 * time.Millisecond)
	if lost := beat(t, 5*time.Second, a, b); lost > 0 {
		t.Errorf("%d messages were lost", lost)
	}
	awaitLinked(t, 0, a, b)
	if slices.Contains(slices.Concat(a.textsFrom(b), b.textsFrom(a)), "-") {
		t.Error("the link was reported lost")
	}
}

func resetStream(t *testing.T, p *testPeer, protocolPrefix string, direction network.Direction) {
	t.Helper()
	for _, stream := range p.host.Network().Conns()[0].GetStreams() {
		if strings.HasPrefix(string(stream.Protocol()), protocolPrefix) && stream.Stat().Direction == direction {
			must(t, stream.Reset())
			return
		}
	}
	t.Fatalf("no %v %s stream", direction, protocolPrefix)
}

func TestALinkHealsAfterAnyStreamIsReset(t *testing.T) {
	for _, protocol := range []string{"/meshsub", linkProtocol} {
		for _, direction := range []network.Direction{network.DirInbound, network.DirOutbound} {
			t.Run(fmt.Sprint(protocol[1:], direction), func(t *testing.T) {
				simulate(t, func(t *testing.T, n *testNet) {
					peers := n.chain(2)
					resetStream(t, peers[0], protocol, direction)
					wantHealthy(t, peers[0], peers[1])
				})
			})
		}
	}
}

func TestTheWatchdogRemakesALinkThatStaysOutOfTheTopic(t *testing.T) {
	simulate(t, func(t *testing.T, n *testNet) {
		peers := n.chain(2)
		resetStream(t, peers[0], "/meshsub", network.DirOutbound)
		time.Sleep(time.Second)
		if peers[0].hasWorkingLink(peers[1]) {
			t.Fatal("pubsub healed by itself, so this checks nothing")
		}
		awaitLinked(t, 3*time.Second, peers...)
		wantHealthy(t, peers[0], peers[1])
	})
}

func TestAClosedConnectionIsRedialledWhateverTheBackoff(t *testing.T) {
	simulate(t, func(t *testing.T, n *testNet) {
		peers := n.chain(2)
		for i := range 10 {
			for j, p := range peers { // as a refused dial would
				swarmOf(p.host).Backoff().AddBackoff(peers[1-j].host.ID(), peers[1-j].ownAddrs()[0])
			}
			peers[i%2].hangUp(peers[1-i%2].host.ID())
			time.Sleep(2 * oneWay)
			awaitLinked(t, 500*time.Millisecond, peers...)
			time.Sleep(time.Second)
		}
		wantHealthy(t, peers[0], peers[1])
	})
}

func TestAPeerThatRestartsWithItsKeyIsHeardAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, n *testNet) {
		peers := n.chain(2)
		n.setDown(2, true) // a crash: the connection is never closed
		must(t, peers[1].Close())
		reborn := n.open(3, Config{PrivateKey: testKey(2), Bootstrap: peers[0].Addrs()}).join()
		wantHealthy(t, peers[0], reborn)
		if conns := peers[0].host.Network().Conns(); len(conns) != 1 {
			t.Errorf("%d connections remain, want only the new one", len(conns))
		}
	})
}

func TestAnOutageIsReportedAndHealsSoonAfterItEnds(t *testing.T) {
	for _, outage := range []time.Duration{6 * time.Second, 9 * time.Second, 5 * time.Minute} {
		simulate(t, func(t *testing.T, n *testNet) {
			peers := n.chain(2)
			n.setDown(2, true)
			time.Sleep(outage)
			peers[0].wantTexts(peers[1], "+", "-")
			if err := peers[0].Send(peers[1].self, nil); !errors.Is(err, ErrNotConnected) {
				t.Errorf("got %v, want ErrNotConnected", err)
			}
			n.setDown(2, false)
			awaitLinked(t, 3*time.Second, peers...)
			if lost := beat(t, time.Second, peers[0], peers[1]); lost > 0 {
				t.Errorf("%d messages were lost", lost)
			}
			if got := peers[0].textsFrom(peers[1])[:3]; !slices.Equal(got, []string{"+", "-", "+"}) {
				t.Errorf("the handler was told %q", got)
			}
		})
	}
}

func TestAMalformedFrameCostsOnlyAReconnection(t *testing.T) {
	for name, frame := range map[string][]byte{
		"empty":        {0},
		"unknown kind": newFrame(200, nil),
		"oversize":     newFrame(frameData, make([]byte, maxMessageBytes+1))[:8],
		"bad peers":    newFrame(framePeers, []byte{200}),
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, n *testNet) {
				peers := n.chain(2)
				conn := peers[0].host.Network().Conns()[0]
				peers[0].usableLink(peers[1].self).enqueue(frame)
				await(t, 100*time.Millisecond, "the connection is closed", conn.IsClosed)
				wantHealthy(t, peers[0], peers[1])
			})
		})
	}
}

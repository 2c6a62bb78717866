package mesh

import (
	"slices"
	"testing"
	"time"
)

func TestAnUnsubscribedPeerIsSentNothingThatIsPublished(t *testing.T) {
	simulate(t, func(t *testing.T, n *testNet) {
		peers := n.chain(2)
		voter, watcher := peers[0], peers[1]
		must(t, watcher.SetSubscribed(false))
		must(t, watcher.Publish([]byte("still heard")))
		voter.await(time.Second, watcher, "still heard")
		<-time.After(5 * time.Second) // longer than the watchdog waits for the topic to list a peer

		before := voter.Stats().SentBytes
		must(t, voter.Publish(make([]byte, 10_000)))
		must(t, voter.Send(watcher.self, []byte("direct")))
		<-time.After(time.Second)
		if sent := voter.Stats().SentBytes - before; sent > 1000 {
			t.Errorf("%d bytes were sent", sent)
		}

		must(t, watcher.SetSubscribed(true))
		<-time.After(2 * oneWay)
		must(t, voter.Publish([]byte("wanted")))
		watcher.await(time.Second, voter, "wanted")
		watcher.wantTexts(voter, "+", "direct", "wanted")
	})
}

func TestARememberedPeerIsFoundWhenItReturnsMinutesLater(t *testing.T) {
	simulate(t, func(t *testing.T, n *testNet) {
		peers := n.chain(2)
		others := []Key{peers[1].self}
		memory := peers[0].Memory(others, Memory{})
		must(t, peers[1].Close())
		if later := peers[0].Memory(others, memory); len(memory.Peers) != 1 || !slices.Equal(later.Peers, memory.Peers) {
			t.Fatalf("the memory %v became %v", memory, later)
		}
		must(t, peers[0].Close())

		first := n.open(1, Config{Listen: []string{}, Memory: memory})
		<-time.After(2 * time.Minute)
		awaitLinked(t, 10*time.Second, first, n.open(2, Config{}))
		if got := first.Addrs(); !slices.Equal(got, []string{memory.Listen[0] + "/p2p/" + first.self.String()}) {
			t.Errorf("it listened on %v, and now on %v", memory.Listen, got)
		}
	})
}

func TestRememberedPortsYieldToListenAndToWhoeverHasTakenThem(t *testing.T) {
	memory := openPeer(t, 1, Config{}).Memory(nil, Memory{})
	for number, listen := range [][]string{nil, {"/ip4/127.0.0.1/tcp/0"}} {
		got := openPeer(t, 2+number, Config{Listen: listen, Memory: memory}).Memory(nil, Memory{}).Listen
		if len(got) != 2-len(listen) || slices.ContainsFunc(got, func(addr string) bool { return slices.Contains(memory.Listen, addr) }) {
			t.Errorf("with %v taken and Listen %v, it listens on %v", memory.Listen, listen, got)
		}
	}
}

func TestAPeerThatReturnsIsAnsweredWithoutWaitingForTheNextRedial(t *testing.T) {
	for _, away := range []time.Duration{6 * time.Second, 9 * time.Second, 11 * time.Second} {
		simulate(t, func(t *testing.T, n *testNet) {
			peers := n.chain(2)
			memory := peers[1].Memory([]Key{peers[0].self}, Memory{})
			n.setDown(2, true)
			must(t, peers[1].Close())
			<-time.After(away)
			awaitLinked(t, 20*oneWay, peers[0], n.open(3, Config{PrivateKey: testKey(2), Memory: memory}))
		})
	}
}

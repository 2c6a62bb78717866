package matchtest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thermocline/thermocline/internal/cluster"
	"github.com/thermocline/thermocline/internal/virtual"
)

// Event is something that happens during a [Scenario]. The functions that return one take its time first.
type Event struct {
	at      time.Duration
	peers   []int                  // all that it names
	invalid error                  // what is wrong with its other arguments
	prepare func(*cluster.Cluster) // before any peer starts; may be nil
	apply   func(*cluster.Cluster)
}

// Slow gives all of a peer's links a new delay, both ways.
func Slow(at time.Duration, peer int, delay time.Duration) Event {
	return Event{at: at, peers: []int{peer}, invalid: checkSpan("delay", delay), apply: func(c *cluster.Cluster) {
		c.Network.Slow(virtual.Host(peer), delay)
	}}
}

// Cut takes away the link between two peers.
func Cut(at time.Duration, a, b int) Event {
	return Event{at: at, peers: []int{a, b}, apply: func(c *cluster.Cluster) {
		c.Network.Cut(virtual.Host(a), virtual.Host(b))
	}}
}

// Partition leaves only the links within each group of peers, in place of any earlier partition. The peers that
// are in no group form one more.
func Partition(at time.Duration, groups ...[]int) Event {
	hosts := make([][]virtual.Host, len(groups))
	for i, group := range groups {
		for _, peer := range group {
			hosts[i] = append(hosts[i], virtual.Host(peer))
		}
	}
	event := Event{at: at, peers: slices.Concat(groups...), apply: func(c *cluster.Cluster) {
		c.Network.Partition(hosts...)
	}}
	if len(event.peers) == 0 {
		event.invalid = errors.New("a partition needs a group of peers")
	}
	return event
}

// Heal ends every [Slow], [Cut] and [Partition].
func Heal(at time.Duration) Event {
	return Event{at: at, apply: func(c *cluster.Cluster) { c.Network.Heal() }}
}

// Crash ends a peer without a word to the others.
func Crash(at time.Duration, peer int) Event {
	return Event{at: at, peers: []int{peer}, apply: func(c *cluster.Cluster) { c.Peer(peer).Crash() }}
}

// Freeze stops a peer for a while, as a hung machine would. Its clock runs on, and messages wait for it.
func Freeze(at time.Duration, peer int, span time.Duration) Event {
	return Event{at: at, peers: []int{peer}, invalid: checkSpan("its length", span), apply: func(c *cluster.Cluster) {
		c.Peer(peer).Freeze(span)
	}}
}

// Skew makes a peer's clock gain so many parts per million, or lose them if ppm is negative.
func Skew(at time.Duration, peer, ppm int) Event {
	event := Event{at: at, peers: []int{peer}, apply: func(c *cluster.Cluster) { c.Peer(peer).Skew(ppm) }}
	if ppm < -virtual.MaxSkewPPM || ppm > virtual.MaxSkewPPM {
		event.invalid = fmt.Errorf("ppm is %d, and must be within ±%d", ppm, virtual.MaxSkewPPM)
	}
	return event
}

// Twin makes a liar of a peer: a second copy runs with its key and other inputs. Half of the rest hear that copy,
// and the others the first. A twin is left out when peers are compared.
func Twin(at time.Duration, peer int) Event {
	return Event{
		at: at, peers: []int{peer},
		prepare: func(c *cluster.Cluster) { c.Peer(peer).PrepareTwin() },
		apply:   func(c *cluster.Cluster) { c.Peer(peer).Twin() },
	}
}

func (e Event) check(s Scenario) error {
	if e.apply == nil {
		return errors.New("it is the zero Event, which says nothing")
	}
	if e.at < 0 || e.at > s.Duration {
		return fmt.Errorf("it is at %v, and the scenario runs from 0 to %v", e.at, s.Duration)
	}
	for i, peer := range e.peers {
		if peer < 1 || peer > s.members() {
			return fmt.Errorf("there is no peer %d: they are numbered from 1 to %d", peer, s.members())
		}
		if slices.Contains(e.peers[:i], peer) {
			return fmt.Errorf("it names peer %d twice", peer)
		}
	}
	return e.invalid
}

package matchtest

import (
	"fmt"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/cluster"
	"github.com/thermocline/thermocline/internal/virtual"
	"github.com/thermocline/thermocline/internal/wire"
	"github.com/thermocline/thermocline/sim"
)

// Run plays a scenario and sums it up. The seed decides the network, the world and the bots.
//
// The error wraps [ErrInvalidScenario] if nothing was played. Any other says why the match failed: peers
// disagreed, the game is not deterministic, a bot broke, or a peer gave up. The summary then shows how far it came.
func Run(game *sim.Game, scenario Scenario, seed uint64) (api.Summary, error) {
	c, err := scenario.setUp(game, seed)
	if err != nil {
		return api.Summary{}, fmt.Errorf("%w: %w", ErrInvalidScenario, err)
	}
	if err = scenario.play(c); err != nil {
		err = fmt.Errorf("seed %d: %w%s", seed, err, beyondThePromise(c.Peers()))
	}
	return c.Summary(), err
}

// beyondThePromise explains a failure that more liars than the protocol bears may have caused, and is otherwise empty.
func beyondThePromise(peers []*cluster.Peer) string {
	twins, borne := 0, consensus.MaxLiars(len(peers))
	for _, p := range peers {
		if p.IsTwin() {
			twins++
		}
	}
	if twins <= borne {
		return ""
	}
	return fmt.Sprintf(" (of %d members %d may lie, and the scenario makes a twin of %d)", len(peers), borne, twins)
}

func (s Scenario) setUp(game *sim.Game, seed uint64) (*cluster.Cluster, error) {
	if err := s.check(game); err != nil {
		return nil, err
	}
	link := virtual.Link{Delay: s.Network.Delay, Jitter: s.Network.Jitter, Loss: s.Network.Loss}
	c, err := cluster.New(cluster.Config{Game: game, Set: s.Set, Seed: seed, Link: link})
	if err != nil {
		return nil, fmt.Errorf("set: %w", err)
	}
	for from, row := range s.Network.RoundTrips {
		for to, roundTrip := range row {
			link.Delay = roundTrip / 2
			c.Network.SetLink(virtual.Host(from+1), virtual.Host(to+1), link)
		}
	}
	for i := range s.Peers {
		bot := cluster.RandomBot
		if len(s.Bots) > 0 {
			bot = cluster.StrategyBot(s.Bots[i])
		}
		c.Add(wire.Player, bot)
	}
	for range s.Witnesses {
		c.Add(wire.Witness, nil)
	}
	for _, event := range s.Events {
		if event.prepare != nil {
			event.prepare(c)
		}
	}
	return c, nil
}

func (s Scenario) play(c *cluster.Cluster) error {
	if err := c.Gather(); err != nil {
		return err
	}
	for _, event := range s.Events {
		c.After(event.at, func() { event.apply(c) })
	}
	if err := c.Run(s.Duration); err != nil {
		return err
	}
	for _, p := range c.Peers() {
		if err := p.Err(); err != nil && !p.IsTwin() {
			return fmt.Errorf("peer %d exited: %w", p.Number(), err)
		}
	}
	return nil
}

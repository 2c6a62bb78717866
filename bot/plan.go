package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/sim"
)

const strategyPeriod = 50 * time.Millisecond

// Game is what a bot needs of a [sim.Game].
type Game interface {
	Name() string
	EncodeInput(input []byte) ([]byte, error)
	Strategies() []string
	NewStrategy(name string, params json.RawMessage, player sim.Player, seed uint64) (sim.Strategy, error)
}

// Plan is a way to play: see [Strategy], [ReadScript] and [Command]. Any number of bots may follow one at once.
type Plan interface {
	gameName() string
	// begin prepares one bot, for a peer that has a player.
	begin(hello api.HelloMessage) (view, actor, error)
}

// actor sends inputs until it has no more or ctx ends. It returns nil if it has left nothing undone.
type actor func(ctx context.Context, s *session) error

type strategyPlan struct {
	game Game
	name string
	seed uint64
}

// Strategy returns the plan of following one of the game's strategies, which is shown the Present every 50 ms.
func Strategy(game Game, name string, seed uint64) (Plan, error) {
	names := game.Strategies()
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no strategies: use a script", game.Name())
	}
	if !slices.Contains(names, name) {
		return nil, fmt.Errorf("%s has no strategy %q: choose one of %s", game.Name(), name, strings.Join(names, ", "))
	}
	return strategyPlan{game, name, seed}, nil
}

func (p strategyPlan) gameName() string { return p.game.Name() }

func (p strategyPlan) begin(hello api.HelloMessage) (view, actor, error) {
	strategy, err := p.game.NewStrategy(p.name, hello.Params, *hello.Player, p.seed)
	if err != nil {
		return view{}, nil, fmt.Errorf("strategy %s: %w", p.name, err)
	}
	act := func(ctx context.Context, s *session) error {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case state := <-s.newest:
				input, err := p.decide(strategy, state)
				if err != nil {
					return fmt.Errorf("strategy %s: %w", p.name, err)
				}
				if input != nil {
					s.send(input)
				}
			}
		}
		return nil
	}
	return view{every: strategyPeriod, radius: strategy.Sight()}, act, nil
}

// decide returns a valid input, or nil for none.
func (p strategyPlan) decide(strategy sim.Strategy, state []byte) ([]byte, error) {
	input, err := strategy.Act(state)
	if err != nil || len(input) == 0 {
		return nil, err
	}
	if _, err := p.game.EncodeInput(input); errors.Is(err, sim.ErrEmptyInput) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("its input %s is invalid: %w", input, err)
	}
	return input, nil
}

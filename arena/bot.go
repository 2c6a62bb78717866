package arena

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// ownPlayerOnly is a sight that takes in little but the bot's own player. Zero would mean the whole field.
const ownPlayerOnly = 1

// bot is what the strategies share. They see the game as any outside bot does: as JSON.
type bot struct {
	settings settings
	player   sim.Player
	random   *rand.Rand
}

func newBot(params json.RawMessage, player sim.Player, seed uint64) (bot, error) {
	b := bot{settings: defaultSettings, player: player, random: rand.New(rand.NewPCG(seed, uint64(player)))}
	if err := json.Unmarshal(params, &b.settings); err != nil {
		return bot{}, fmt.Errorf("reading the arena's parameters: %w", err)
	}
	if err := b.settings.check(); err != nil {
		return bot{}, fmt.Errorf("the arena's parameters: %w", err)
	}
	return b, nil
}

// scene is a state as one player sees it.
type scene struct {
	tick   sim.Tick
	self   *playerView  // nil until the player has joined
	rivals []playerView // the living
}

func (b *bot) look(stateJSON []byte) (scene, error) {
	var state struct {
		Tick     sim.Tick
		Entities []struct {
			Kind string
			playerView
		}
	}
	if err := json.Unmarshal(stateJSON, &state); err != nil {
		return scene{}, fmt.Errorf("reading the arena's state: %w", err)
	}
	seen := scene{tick: state.Tick}
	for i := range state.Entities {
		switch entity := &state.Entities[i]; {
		case entity.Kind != "player":
		case entity.Player == b.player:
			seen.self = &entity.playerView
		case entity.Health > 0:
			seen.rivals = append(seen.rivals, entity.playerView)
		}
	}
	return seen, nil
}

// towardsHome returns the way to a random point of the square where players appear.
func (b *bot) towardsHome(self *playerView) fmath.Vec {
	return b.settings.inHome(b.random.Float32(), b.random.Float32()).Sub(self.position())
}

// nextTurn returns when to change course again.
func (b *bot) nextTurn(now sim.Tick) sim.Tick {
	const shortestTicks, longestTicks = 200, 800
	return now + shortestTicks + sim.Tick(b.random.IntN(longestTicks-shortestTicks))
}

// order is an input as JSON.
type order struct {
	Move [2]float32 `json:"move,omitzero"`
	Fire [2]float32 `json:"fire,omitzero"`
}

// encodeOrder leaves out a direction that is zero, and returns nil if both are.
func encodeOrder(move, fire fmath.Vec) ([]byte, error) {
	if move.IsZero() && fire.IsZero() {
		return nil, nil
	}
	move, fire = move.Unit(), fire.Unit()
	return json.Marshal(order{Move: [2]float32{move.X, move.Y}, Fire: [2]float32{fire.X, fire.Y}})
}

// idle does nothing.
type idle struct{}

func newIdle(json.RawMessage, sim.Player, uint64) (sim.Strategy, error) { return idle{}, nil }

func (idle) Sight() float32             { return ownPlayerOnly }
func (idle) Act([]byte) ([]byte, error) { return nil, nil }

// wanderer runs about and never fires.
type wanderer struct {
	bot
	turnAt sim.Tick
}

func newWanderer(params json.RawMessage, player sim.Player, seed uint64) (sim.Strategy, error) {
	b, err := newBot(params, player, seed)
	if err != nil {
		return nil, err
	}
	return &wanderer{bot: b}, nil
}

func (*wanderer) Sight() float32 { return ownPlayerOnly }

func (w *wanderer) Act(stateJSON []byte) ([]byte, error) {
	seen, err := w.look(stateJSON)
	if err != nil || seen.self == nil || seen.tick < w.turnAt {
		return nil, err
	}
	w.turnAt = w.nextTurn(seen.tick)
	return encodeOrder(w.towardsHome(seen.self), fmath.Vec{})
}

package arena_test

import (
	"fmt"
	"testing"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/sim"
)

// play has player N follow the Nth strategy, with inputs that take 50 ms to arrive.
func (m *match) play(seed uint64, ticks sim.Tick, names ...string) {
	m.t.Helper()
	bots := make([]sim.Strategy, len(names))
	for i, name := range names {
		var err error
		bots[i], err = arena.Game.NewStrategy(name, m.params, sim.Player(i+1), seed)
		must(m.t, err)
	}
	for end := m.now + ticks; m.now < end; {
		inputs := make([][]byte, len(bots))
		for i, bot := range bots {
			var err error
			inputs[i], err = bot.Act(m.engine.AppendState(nil, sim.PresentSurface, sim.Filter{Near: sim.Player(i + 1), Radius: bot.Sight()}))
			must(m.t, err)
		}
		m.run(50)
		for i, input := range inputs {
			if input != nil {
				m.post(sim.Player(i+1), string(input))
			}
		}
	}
}

func TestAHunterOutscoresIdleAndWanderingPlayers(t *testing.T) {
	for seed := range uint64(4) {
		for _, prey := range []string{"idle", "wander"} {
			m := newMatch(t, 2, fmt.Sprint("seed=", seed), fmt.Sprint("critters=", seed%2*200))
			m.play(seed, 10_000, "hunter", prey)
			if hunter, other := m.player(1).Score, m.player(2).Score; hunter < 4 || other != 0 {
				t.Errorf("seed %d: the hunter scored %d and %s %d", seed, hunter, prey, other)
			}
		}
	}
}

func TestAWandererMovesAndAnIdlePlayerDoesNot(t *testing.T) {
	m := newMatch(t, 2)
	idle, wanderer := m.player(1), m.player(2)
	m.play(1, 2000, "idle", "wander")
	if m.player(1) != idle || m.player(2).at() == wanderer.at() {
		t.Errorf("%+v and %+v became %s", idle, wanderer, m.state())
	}
}

func TestABotWaitsForItsPlayerAndRefusesWhatItCannotRead(t *testing.T) {
	for _, name := range []string{"wander", "hunter"} {
		if _, err := arena.Game.NewStrategy(name, []byte(`{"player_speed":0}`), 1, 1); err == nil {
			t.Errorf("%s took bad parameters", name)
		}
		bot, err := arena.Game.NewStrategy(name, newMatch(t, 0).params, 1, 1)
		must(t, err)
		if input, err := bot.Act([]byte(`{"tick":0,"entities":[]}`)); input != nil || err != nil {
			t.Errorf("%s answered an empty world with %s, %v", name, input, err)
		}
		if _, err := bot.Act([]byte(`{"tick":`)); err == nil {
			t.Errorf("%s took a broken state", name)
		}
	}
}

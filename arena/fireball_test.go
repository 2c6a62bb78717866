package arena_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/sim"
)

func TestAHitCostsHealthScoresAndIsOneEffect(t *testing.T) {
	m := newDuel(t, 2)
	m.engine.WatchEffects()
	m.post(1, `{"fire":[1,0]}`)
	m.run(950)
	m.wantStanding(2, 100, 0)
	m.run(1000)
	m.wantStanding(1, 100, 1)
	m.wantStanding(2, 75, 0)

	effects := m.engine.TakeEffects()
	if len(effects) != 2 || effects[0].Status != sim.Predicted || effects[1].Status != sim.Confirmed {
		t.Fatalf("got %+v, want one effect, predicted and then confirmed", effects)
	}
	var hit entity
	must(t, json.Unmarshal(effects[1].JSON, &hit))
	if hit.Player != 2 || hit.Owner != 1 || hit.Health != 75 || hit.at() != m.player(2).at() {
		t.Errorf("the effect is %s", effects[1].JSON)
	}
}

func TestAFireballSleepsThroughItsFlight(t *testing.T) {
	m := newDuel(t, 2)
	m.post(1, `{"fire":[1,0]}`)
	m.run(sim.HorizonTicks + 10) // the Bottom's wakes count too
	wakes := m.engine.Stats().WakesRun
	m.run(400)
	if n := m.engine.Stats().WakesRun - wakes; n > 0 || len(m.all()["fireball"]) != 1 {
		t.Errorf("%d wakes in mid-flight of %s", n, m.state())
	}
}

func TestAFireballMissesAPlayerWhoDodges(t *testing.T) {
	m := newDuel(t, 2)
	m.post(1, `{"fire":[1,0]}`)
	m.run(800)
	m.post(2, `{"move":[0,1]}`)
	m.run(1000)
	m.wantStanding(2, 100, 0)
	if left := m.all()["fireball"]; len(left) > 0 {
		t.Errorf("%+v outlived its flight", left)
	}
}

func TestAFireballHitsAPlayerWhoStepsIntoItsWayInAnyTick(t *testing.T) {
	for _, delay := range []sim.Tick{1, 2, 3, 4, 100} {
		m := newDuel(t, 2)
		m.place(2, 700, 340)
		m.post(1, `{"fire":[1,0]}`)
		m.run(delay)
		m.post(2, `{"move":[0,1]}`)
		m.run(1200)
		m.wantStanding(2, 75, 0)
	}
}

func TestAFireballStopsAtTheFirstPlayerInItsWay(t *testing.T) {
	m := newDuel(t, 3)
	m.place(3, 500, 510)
	m.post(1, `{"fire":[1,0]}`)
	m.run(1500)
	m.wantStanding(2, 100, 0)
	m.wantStanding(3, 75, 0)
}

func TestAShotInTheCooldownIsIgnored(t *testing.T) {
	m := newDuel(t, 2)
	for _, wait := range []sim.Tick{249, 1, 10} {
		m.post(1, `{"fire":[1,0]}`)
		m.post(1, `{"fire":[1,0]}`)
		m.run(wait)
	}
	if n := len(m.all()["fireball"]); n != 2 {
		t.Errorf("%d fireballs, want those of ticks 0 and 250", n)
	}
}

func TestAFireballEndsExactlyWhenPollingWouldEndIt(t *testing.T) {
	t.Run("in a new match", func(t *testing.T) { pollFireballs(t, 0) })
	t.Run("across tick 2^32", func(t *testing.T) { pollFireballs(t, 1<<32-1000) })
}

// pollFireballs looks at random play in every tick, as the game does not.
func pollFireballs(t *testing.T, start sim.Tick) {
	const fieldSize, reach, rounding = 300, 22, 0.01
	atWall := func(e entity) bool { return min(e.X, e.Y) <= 0.01 || max(e.X, e.Y) >= fieldSize-0.01 }
	m := newMatchAt(t, start, 4, "field_size=300", "respawn_ms=100", "cooldown_ms=30")
	r := rand.New(rand.NewPCG(1, 1))
	hits := 0
	for before := m.all(); m.now < start+5000; {
		if r.IntN(5) == 0 {
			m.add(sim.Player(1+r.IntN(4)), sim.Act, arena.Game.RandomInput(r))
		}
		m.run(1)
		after := m.all()
		for _, f := range slices.DeleteFunc(before["fireball"], atWall) {
			var gap, slack float32 = fieldSize, rounding
			for _, p := range before["player"] {
				if p.Player != f.Owner && p.Health > 0 {
					gap = min(gap, p.at().Dist(f.at()))
					if atWall(p) {
						slack = 0.2 // a course may pass the wall by a step
					}
				}
			}
			flies := slices.ContainsFunc(after["fireball"], func(e entity) bool { return e.ID == f.ID })
			if flies && gap < reach-slack || !flies && gap > reach+slack {
				t.Fatalf("tick %d: %+v is %v from a player, and flies on: %v", m.now-1, f, gap, flies)
			}
			if !flies {
				hits++
			}
		}
		before = after
	}
	if hits < 30 {
		t.Errorf("only %d hits were checked", hits)
	}
}

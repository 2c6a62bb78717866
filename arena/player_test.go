package arena_test

import (
	"testing"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

func TestAMoveIsHeldUntilTheNext(t *testing.T) {
	m := newMatch(t, 1)
	m.place(1, 100, 500)
	start := m.player(1).at()
	m.post(1, `{"move":[1,0]}`)
	m.run(1500)
	m.post(1, `{"fire":[0,1]}`)
	m.run(1500)
	m.post(1, `{"move":[0,0]}`)
	m.run(1000)
	wantClose(t, "the distance run", m.player(1).at().Sub(start), fmath.Vec{X: 600})
	wantClose(t, "the velocity", m.player(1).velocity(), fmath.Vec{})
}

func TestADirectionOfAnyLengthIsFullSpeed(t *testing.T) {
	for _, direction := range []string{"[3,-4]", "[0.003,-0.004]", "[2.4e38,-3.2e38]", "[4.2e-45,-5.6e-45]"} {
		m := newMatch(t, 1)
		m.post(1, `{"move":`+direction+`,"fire":`+direction+`}`)
		m.run(10)
		wantClose(t, "the velocity of a move "+direction, m.player(1).velocity(), fmath.Vec{X: 120, Y: -160})
		wantClose(t, "the velocity of a fire "+direction, m.all()["fireball"][0].velocity(), fmath.Vec{X: 360, Y: -480})
	}
}

func TestAPlayerSlidesAlongAWallAndSleepsInTheCorner(t *testing.T) {
	m := newMatch(t, 1)
	m.place(1, 900, 500)
	m.post(1, `{"move":[3,-4]}`)
	m.run(1500)
	wantClose(t, "the velocity at the wall", m.player(1).velocity(), fmath.Vec{Y: -160})
	m.run(5000)
	wakes := m.engine.Stats().WakesRun
	m.run(5000)
	if got := m.player(1); got.at() != (fmath.Vec{X: 1000}) || !got.velocity().IsZero() {
		t.Errorf("got %+v, want a player at rest in the corner", got)
	}
	if n := m.engine.Stats().WakesRun - wakes; n > 0 {
		t.Errorf("%d wakes in the corner", n)
	}
}

func TestAKilledPlayerLiesStillAndRespawnsWithTheirScoreAndMove(t *testing.T) {
	m := newDuel(t, 2, "damage=60")
	m.post(1, `{"fire":[1,0]}`)
	m.post(2, `{"fire":[-1,0]}`)
	m.run(250)
	m.post(1, `{"fire":[1,0]}`)
	m.run(1000)
	m.wantStanding(1, 40, 2)
	m.wantStanding(2, 0, 1)

	grave := m.player(2).at()
	m.post(1, `{"fire":[1,0]}`)
	m.post(2, `{"move":[0,1],"fire":[-1,0]}`)
	m.run(1900)
	m.wantStanding(1, 40, 2)
	m.wantStanding(2, 0, 1)
	wantClose(t, "the dead player's position", m.player(2).at(), grave)

	m.run(100)
	m.wantStanding(2, 100, 1)
	wantClose(t, "the velocity after respawning", m.player(2).velocity(), fmath.Vec{Y: 200})
}

func TestOnlyOneOfTwoFireballsThatKillTogetherScores(t *testing.T) {
	m := newMatch(t, 3, "damage=100", "player_radius=100", "fireball_radius=100", "field_size=100")
	m.post(3, `{"fire":[1,0]}`)
	m.post(2, `{"fire":[1,0]}`)
	m.run(10)
	if health, points := m.player(1).Health, m.player(2).Score+m.player(3).Score; health != 0 || points != 1 {
		t.Errorf("the victim has health %d and the others %d points, want 0 and 1", health, points)
	}
}

func TestAPlayerWhoLeavesIsGoneAndTheirFireballFliesOn(t *testing.T) {
	m := newDuel(t, 2)
	m.post(1, `{"fire":[1,0]}`)
	m.add(1, sim.Leave, nil)
	m.run(1100)
	m.wantStanding(2, 75, 0)
	if players := m.all()["player"]; len(players) != 1 {
		t.Fatalf("got %+v, want only player 2", players)
	}
	m.add(1, sim.Join, []byte("back"))
	m.run(1)
	if got := m.player(1); got.Name != "back" || got.Health != 100 {
		t.Errorf("got %+v, want a new player named back", got)
	}
}

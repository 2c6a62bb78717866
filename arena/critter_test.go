package arena_test

import (
	"testing"

	"github.com/thermocline/thermocline/sim/fmath"
)

func TestCrittersWakeEveryTenSecondsAndStayInTheField(t *testing.T) {
	m := newMatch(t, 0, "critters=400")
	m.run(20_000)
	wakes := m.engine.Stats().WakesRun
	m.run(100_000)
	// Each wake runs in the Present and again in the Bottom.
	if each := float64(m.engine.Stats().WakesRun-wakes) / 2 / 400; each < 9.5 || each > 10.5 {
		t.Errorf("a critter woke %.2f times in 100 s", each)
	}
	critters := m.all()["critter"]
	if len(critters) != 400 {
		t.Fatalf("%d critters", len(critters))
	}
	for _, c := range critters {
		if c.at() != c.at().Clamp(fmath.Vec{}, fmath.Vec{X: 2000, Y: 2000}) || c.velocity().Len() > 6.1 {
			t.Errorf("%+v is outside the field or too fast", c)
		}
	}
}

func TestACritterSetsOutAwayFromANearNeighbour(t *testing.T) {
	m := newMatch(t, 0, "critters=200")
	checked := 0
	for before := m.all()["critter"]; m.now < 30_000; {
		m.run(200)
		after := m.all()["critter"]
		for i, c := range after {
			var inSight []fmath.Vec
			for _, other := range after {
				if way := other.at().Sub(c.at()); other.ID != c.ID && way.Len() < 70 {
					inSight = append(inSight, way)
				}
			}
			clearOfWalls := min(c.X, c.Y) > 100 && max(c.X, c.Y) < 1300
			if c.velocity() != before[i].velocity() && clearOfWalls && len(inSight) == 1 && inSight[0].Len() < 40 && inSight[0].Len() > 8 {
				checked++
				if c.velocity().Dot(inSight[0]) >= 0 {
					t.Errorf("tick %d: %+v set out towards its neighbour at %v", m.now, c, inSight[0])
				}
			}
		}
		before = after
	}
	if checked < 10 {
		t.Errorf("only %d strolls were checked", checked)
	}
}

func TestPlayersAppearNearEachOtherInAFieldOfManyCritters(t *testing.T) {
	m := newMatch(t, 2, "critters=10000")
	if gap := m.player(1).at().Dist(m.player(2).at()); gap > 1200 {
		t.Errorf("the players are %v apart", gap)
	}
}

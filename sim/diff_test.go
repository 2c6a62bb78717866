package sim_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

type diffHero struct {
	Pos    fmath.Vec
	Bag    [3]struct{ count int16 }
	Name   sim.Name
	Target sim.ID
}

type diffHit struct{ Damage int32 }

// diffGame has one hero, whose first wake is whatever a test says.
type diffGame struct {
	game   *sim.Game
	heroes sim.Kind[diffHero]
	hits   sim.Event[diffHit]
	heals  sim.Event[int32]
	wake   func(w sim.Wake, self *diffHero) sim.Next
}

func newDiffGame() *diffGame {
	g := sim.NewGame("diff", "1")
	d := &diffGame{game: g, heroes: sim.NewKind[diffHero](g, "hero", 0), hits: sim.NewEvent[diffHit](g, "hit"), heals: sim.NewEvent[int32](g, "heal")}
	g.OnSetup(func(w sim.Wake) { d.heroes.SpawnSingleton(w, diffHero{}) })
	d.heroes.OnWake(func(w sim.Wake, self *diffHero) sim.Next { return d.wake(w, self) })
	return d
}

func (d *diffGame) snapshot(t *testing.T, tick sim.Tick) []byte {
	r := &rig{t: t, Engine: exampleEngine(d.game)}
	r.runTo(sim.HorizonTicks + tick)
	return r.AppendSnapshot(nil)
}

func TestADiffNamesTheFirstEntityAndFieldWithBothValues(t *testing.T) {
	d := newDiffGame()
	params, _ := d.game.EncodeParams(nil, 7)
	const hit, heal = "event hit to 0000000000000009", "event heal to 0000000000000009"
	for _, c := range []struct {
		field, a, b string
		change      func(w sim.Wake, self *diffHero, next *sim.Next)
	}{
		{"Pos.Y", "0", "-0", func(_ sim.Wake, s *diffHero, _ *sim.Next) { s.Pos.Y, s.Target = math.Float32frombits(1<<31), 1 }},
		{"Pos.X", "0", "+Inf", func(_ sim.Wake, s *diffHero, _ *sim.Next) { s.Pos.X = float32(math.Inf(1)) }},
		{"Bag[2].count", "0", "-4", func(_ sim.Wake, s *diffHero, _ *sim.Next) { s.Bag[2].count = -4 }},
		{"Name", `""`, `"a\u001b"`, func(_ sim.Wake, s *diffHero, _ *sim.Next) { s.Name = sim.NewName("a\x1b") }},
		{"Target", `"0000000000000000"`, `"00000000000000ff"`, func(_ sim.Wake, s *diffHero, _ *sim.Next) { s.Target = 255 }},
		{"(alarm)", "never", "40", func(_ sim.Wake, _ *diffHero, n *sim.Next) { *n = sim.SleepUntil(40) }},
		{"(bounds)", "none", "(0, 0) to (0, 0)", func(_ sim.Wake, _ *diffHero, n *sim.Next) { *n = n.At(fmath.Vec{}) }},
		{"(exists)", "true", "false", func(_ sim.Wake, _ *diffHero, n *sim.Next) { *n = sim.Die() }},
		{"(" + hit + ").Damage", "1", "2", func(w sim.Wake, _ *diffHero, _ *sim.Next) { d.hits.Send(w, 9, diffHit{2}) }},
		{"(sent)", hit, heal, func(w sim.Wake, _ *diffHero, _ *sim.Next) { d.heals.Send(w, 9, 1) }},
		{"(sent)", "nothing", hit, func(w sim.Wake, _ *diffHero, _ *sim.Next) { d.hits.Send(w, 9, diffHit{1}) }},
	} {
		var snapshots [2][]byte
		for i := range snapshots {
			d.wake = func(w sim.Wake, self *diffHero) (next sim.Next) {
				if i == 1 {
					c.change(w, self, &next)
				}
				d.hits.Send(w, 9, diffHit{1})
				return next
			}
			snapshots[i] = d.snapshot(t, 1)
		}
		want := sim.Difference{Tick: 1, Entity: d.heroes.Singleton(), Kind: "hero", Field: c.field, A: c.a, B: c.b}
		for range 2 {
			got, err := sim.DiffSnapshots(d.game, params, snapshots[0], snapshots[1])
			if err != nil || got == nil || *got != want {
				t.Errorf("got %v and the error %v, want %v", got, err, want)
			}
			snapshots[0], snapshots[1], want.A, want.B = snapshots[1], snapshots[0], want.B, want.A
		}
	}
}

func TestADiffOfSnapshotsAtDifferentTicksSaysSo(t *testing.T) {
	d := newDiffGame()
	d.wake = func(sim.Wake, *diffHero) sim.Next { return sim.Sleep() }
	params, _ := d.game.EncodeParams(nil, 7)
	got, err := sim.DiffSnapshots(d.game, params, d.snapshot(t, 1), d.snapshot(t, 2))
	rigExpect(t, "the difference", fmt.Sprint(got, err), "(tick) is 1 in one world and 2 in the other <nil>")
}

func TestADiffFindsEveryChangeThatASnapshotCanHold(t *testing.T) {
	r := rigInFlight(t)
	good := r.AppendSnapshot(nil)
	if d, err := sim.DiffSnapshots(r.game, r.params, good, good); d != nil || err != nil {
		t.Fatalf("a snapshot differs from itself: %v, %v", d, err)
	}
	for i := range good {
		bad := append([]byte(nil), good...)
		bad[i] ^= 1
		d, err := sim.DiffSnapshots(r.game, r.params, good, bad)
		if err != nil {
			rigExpectText(t, err, "second snapshot: ")
		} else if d == nil || d.A == d.B {
			t.Errorf("a change to byte %d gave the difference %v", i, d)
		}
	}
}

package arena_test

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/sim"
)

var update = flag.Bool("update", false, "record the hashes of a new version of the game")

// scripts/check-platforms runs this test on every architecture. A change that moves a hash needs a new version of the game.
func TestASeededMinuteWithLateInputsHasTheRecordedHashes(t *testing.T) {
	m := newMatch(t, 8, "critters=200")
	var got bytes.Buffer
	m.playLate(60_000+sim.HorizonTicks, func() {
		for _, c := range m.engine.TakeCheckpoints() {
			fmt.Fprintf(&got, "bottom %d %x present %.8x\n", c.Tick, c.Hash, sha256.Sum256(m.state()))
		}
	})
	m.wantCorrectedPlay()

	path := "testdata/minute-v" + arena.Game.Version() + ".txt"
	if *update {
		must(t, os.WriteFile(path, got.Bytes(), 0o644))
	}
	recorded, err := os.ReadFile(path)
	must(t, err)
	lines, want := strings.Split(got.String(), "\n"), strings.Split(string(recorded), "\n")
	if len(lines) != len(want) {
		t.Fatalf("%d lines of hashes, want %d", len(lines), len(want))
	}
	for i := range lines {
		if lines[i] != want[i] {
			t.Fatalf("the first hashes that differ from %s:\ngot  %s\nwant %s", path, lines[i], want[i])
		}
	}
}

func TestLateInputsAreCorrectedAcrossTick2To32(t *testing.T) {
	const start = 1<<32 - 3000
	late, timely := newMatchAt(t, start, 8), newMatchAt(t, start, 8)
	inputs := late.playLate(start+15_000, func() {})
	late.wantCorrectedPlay()

	end := late.now + sim.HorizonTicks
	for _, m := range []*match{late, timely} {
		m.pending = inputs
		m.run(end - m.now)
	}
	if got, want := late.state(), timely.state(); !bytes.Equal(got, want) {
		t.Errorf("with late inputs: %s\nwith none:        %s", got, want)
	}
}

// playLate plays frames up to a tick. Each has a random input, which is seen up to 140 ms late or, one time in ten, from below
// the Thermocline. It returns them all.
func (m *match) playLate(end sim.Tick, afterFrame func()) (all []sim.Input) {
	const frameTicks, finalAfterTicks, budgetWakes = 16, 450, 1000
	r := rand.New(rand.NewPCG(1, 1))
	arrivals := map[sim.Tick][]sim.Input{}
	for final := 0; m.now < end; afterFrame() {
		in := sim.Input{Tick: m.now + sim.Tick(r.IntN(frameTicks)), Player: sim.Player(1 + r.IntN(8)), Data: arena.Game.RandomInput(r)}
		all = append(all, in)
		frames := 1 + r.IntN(8)
		if r.IntN(10) == 0 {
			frames = 12 + r.IntN(12)
		}
		arrival := m.now + sim.Tick(frames*frameTicks)
		arrivals[arrival] = append(arrivals[arrival], in)

		news := sim.Update{Seen: arrivals[m.now], FinalBefore: max(0, m.now-finalAfterTicks)}
		settled := slices.IndexFunc(all[final:], func(in sim.Input) bool { return in.Tick >= news.FinalBefore })
		news.Final, final = all[final:final+settled], final+settled
		m.engine.Apply(news)
		m.now += frameTicks
		must(m.t, m.engine.Advance(m.now))
		_, err := m.engine.Correct(budgetWakes)
		must(m.t, err)
	}
	return all
}

// wantCorrectedPlay fails unless both rising layers were at work, Bottom agreed with them, and the players hit each other.
func (m *match) wantCorrectedPlay() {
	m.t.Helper()
	points := 0
	for _, p := range m.all()["player"] {
		points += p.Score
	}
	if s := m.engine.Stats(); s.FastSurfacings < 100 || s.DeepUpwells < 10 || s.Divergences > 0 || s.Rebuilds > 0 || points < 10 {
		m.t.Fatalf("%d points, after %+v", points, s)
	}
}

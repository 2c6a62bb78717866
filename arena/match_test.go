package arena_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// match plays the arena through the engine, with every input final in time.
type match struct {
	t       testing.TB
	engine  *sim.Engine
	params  json.RawMessage
	now     sim.Tick
	pending []sim.Input
}

type entity struct {
	ID, Kind, Name string
	X, Y, VX, VY   float32
	Player, Owner  sim.Player
	Health, Score  int
}

func (e entity) at() fmath.Vec       { return fmath.Vec{X: e.X, Y: e.Y} }
func (e entity) velocity() fmath.Vec { return fmath.Vec{X: e.VX, Y: e.VY} }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newMatch returns a match at tick 1. Each setting is KEY=VALUE.
func newMatch(t testing.TB, players sim.Player, settings ...string) *match {
	t.Helper()
	return newMatchAt(t, 0, players, settings...)
}

// newMatchAt starts at any tick, by changing the one in a new world's snapshot. A later one than 0 must have no critters.
func newMatchAt(t testing.TB, start sim.Tick, players sim.Player, settings ...string) *match {
	t.Helper()
	set := map[string]string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		set[key] = value
	}
	params, err := arena.Game.EncodeParams(set, 1)
	must(t, err)
	m := &match{t: t, now: start}
	m.params, err = arena.Game.ParamsJSON(params)
	must(t, err)
	m.engine, err = sim.NewEngine(arena.Game, params)
	must(t, err)
	if start > 0 {
		snapshot := m.engine.AppendSnapshot(nil)
		const tickAndTwoCounts = 8 + 4 + 4
		binary.LittleEndian.PutUint64(snapshot[len(snapshot)-tickAndTwoCounts:], uint64(start))
		m.engine, err = sim.RestoreEngine(arena.Game, params, snapshot)
		must(t, err)
	}
	for player := range players {
		m.add(player+1, sim.Join, fmt.Appendf(nil, "p%d", player+1))
	}
	m.run(1)
	return m
}

func (m *match) add(player sim.Player, kind sim.InputKind, data []byte) {
	m.pending = append(m.pending, sim.Input{Tick: m.now, Player: player, Index: uint16(len(m.pending)), Kind: kind, Data: data})
}

func (m *match) post(player sim.Player, input string) {
	m.t.Helper()
	data, err := arena.Game.EncodeInput([]byte(input))
	must(m.t, err)
	m.add(player, sim.Act, data)
}

// direct posts a move or a fire.
func (m *match) direct(player sim.Player, action string, direction fmath.Vec) {
	m.t.Helper()
	m.post(player, fmt.Sprintf(`{%q:[%g,%g]}`, action, direction.X, direction.Y))
}

func (m *match) run(ticks sim.Tick) {
	m.t.Helper()
	m.engine.Apply(sim.Update{Final: m.pending, FinalBefore: m.now + ticks})
	m.pending = nil
	for end := m.now + ticks; m.now < end; {
		m.now = min(end, m.now+100)
		must(m.t, m.engine.Advance(m.now))
		_, err := m.engine.Correct(math.MaxInt32)
		must(m.t, err)
	}
}

func (m *match) state() []byte { return m.engine.AppendState(nil, sim.PresentSurface, sim.Filter{}) }

// all returns the entities of each kind, in id order.
func (m *match) all() map[string][]entity {
	m.t.Helper()
	var state struct{ Entities []entity }
	must(m.t, json.Unmarshal(m.state(), &state))
	byKind := map[string][]entity{}
	for _, e := range state.Entities {
		byKind[e.Kind] = append(byKind[e.Kind], e)
	}
	return byKind
}

func (m *match) player(player sim.Player) entity {
	m.t.Helper()
	for _, e := range m.all()["player"] {
		if e.Player == player {
			return e
		}
	}
	m.t.Fatalf("no player %d in %s", player, m.state())
	return entity{}
}

// place walks a player of the default speed to within a step of a point.
func (m *match) place(player sim.Player, x, y float32) {
	m.t.Helper()
	way := fmath.Vec{X: x, Y: y}.Sub(m.player(player).at())
	m.direct(player, "move", way)
	m.run(1 + sim.Tick(way.Len()*1000/200))
	m.post(player, `{"move":[0,0]}`)
	m.run(1)
}

// newDuel has player 1 stand 600 to the left of player 2: a second of a fireball's flight.
func newDuel(t *testing.T, players sim.Player, settings ...string) *match {
	t.Helper()
	m := newMatch(t, players, settings...)
	m.place(1, 200, 500)
	m.place(2, 800, 500)
	return m
}

func (m *match) wantStanding(player sim.Player, health, score int) {
	m.t.Helper()
	if got := m.player(player); got.Health != health || got.Score != score {
		m.t.Fatalf("at tick %d player %d has health %d and score %d, want %d and %d", m.now, player, got.Health, got.Score, health, score)
	}
}

func wantClose(t *testing.T, what string, got, want fmath.Vec) {
	t.Helper()
	if !(got.Dist(want) < 0.01) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

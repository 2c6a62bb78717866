package arena_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/sim"
)

func TestEntitiesHaveTheDocumentedFields(t *testing.T) {
	m := newMatch(t, 1, "critters=1")
	m.post(1, `{"fire":[1,0]}`)
	m.run(10)
	var state struct{ Entities []map[string]json.RawMessage }
	must(t, json.Unmarshal(m.state(), &state))
	got := map[string]string{}
	for _, e := range state.Entities {
		got[string(e["kind"])] = strings.Join(slices.Sorted(maps.Keys(e)), " ")
	}
	want := map[string]string{
		`"player"`:   "health id kind name player score vx vy x y",
		`"fireball"`: "id kind owner vx vy x y",
		`"critter"`:  "id kind vx vy x y",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestParamsHoldWhatABotNeedsAndTheFieldGrowsWithCritters(t *testing.T) {
	const want = `{"seed":7,"critters":400,"field_size":2000,"player_speed":200,"player_radius":16,"max_health":100,"respawn_ms":2000,` +
		`"fireball_speed":600,"fireball_radius":6,"fireball_life_ms":1500,"cooldown_ms":250,"damage":25,"critter_speed":6}`
	if got := newMatch(t, 0, "seed=7", "critters=400").params; string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestABadParameterIsRefusedByName(t *testing.T) {
	for key, value := range map[string]string{
		"critters": "-1", "field_size": "1e30", "player_speed": "0", "damage": "1.5", "cooldown_ms": "0", "fireball_speed": "NaN", "gravity": "1",
	} {
		if _, err := arena.Game.EncodeParams(map[string]string{key: value}, 1); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s=%s: got %v", key, value, err)
		}
	}
}

func TestABadInputIsRefused(t *testing.T) {
	for _, input := range []string{
		`{}`, `{"jump":[1,0]}`, `{"move":[1]}`, `{"move":[1,0,0]}`, `{"move":[1e39,0]}`, `{"move":["1",0]}`, `{"move":[null,1]}`,
		`{"fire":true}`, `{"fire":[0,0]}`,
	} {
		if _, err := arena.Game.EncodeInput([]byte(input)); err == nil {
			t.Errorf("%s was taken", input)
		}
	}
}

func TestOnlyTheMoveIsHeld(t *testing.T) {
	for input, want := range map[string]string{
		`{"move":[1,2],"fire":[3,4]}`: `{"move":[1,2]}`,
		`{"move":[0,0]}`:              `{"move":[0,0]}`,
		`{"fire":[3,4]}`:              ``,
	} {
		data, err := arena.Game.EncodeInput([]byte(input))
		must(t, err)
		var got []byte
		if held := arena.Game.HeldPart(data); held != nil {
			got, err = arena.Game.InputJSON(held)
			must(t, err)
		}
		if string(got) != want {
			t.Errorf("%s holds %q, want %q", input, got, want)
		}
	}
}

// A change that moves this hash needs a new version of the game. The hash is the same on every architecture.
func TestASeededMinuteEndsOnTheRecordedHash(t *testing.T) {
	const version, want = "1", "ea38843648c0800d6fd8a6171e6bffbfc4d8ede3a836100c9767104d7ef6b6ba"
	m := newMatch(t, 4, "critters=200")
	r := rand.New(rand.NewPCG(1, 1))
	for m.now < 60_000 {
		m.add(sim.Player(1+r.IntN(4)), sim.Act, arena.Game.RandomInput(r))
		m.run(sim.Tick(1 + r.IntN(40)))
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(m.state())); got != want || arena.Game.Version() != version {
		t.Errorf("version %s ends on %s, and version %s on %s", arena.Game.Version(), got, version, want)
	}
}

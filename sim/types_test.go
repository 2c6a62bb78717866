package sim_test

import (
	"errors"
	"fmt"
	"testing"
	"unsafe"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

func rigRefusal[T any]() (refusal any) {
	defer func() { refusal = recover() }()
	sim.NewKind[T](sim.NewGame("g", "1"), "k", 0)
	return nil
}

func TestStateThatIsNotPlainIsRefusedByFieldName(t *testing.T) {
	rigExpectText(t, rigRefusal[struct{ Target *int32 }](), ".Target", "sim.ID")
	rigExpectText(t, rigRefusal[struct{ Bag [2]struct{ items []int8 } }](), ".Bag[].items", "an array")
	rigExpectText(t, rigRefusal[struct{ Scores map[int8]int8 }](), ".Scores", "an array")
	rigExpectText(t, rigRefusal[struct{ Title string }](), ".Title", "sim.Name")
	rigExpectText(t, rigRefusal[struct{ Count int }](), ".Count", "int32")
	rigExpectText(t, rigRefusal[struct{ Brain any }](), ".Brain")
}

// rigOne runs a game of one entity until Bottom has it.
func rigOne[T any](t *testing.T, handler func(self *T)) *sim.Engine {
	g := sim.NewGame("g", "1")
	kind := sim.NewKind[T](g, "k", 0)
	kind.OnWake(func(_ sim.Wake, self *T) sim.Next { handler(self); return sim.Sleep() })
	g.OnSetup(func(w sim.Wake) { kind.SpawnSingleton(w, *new(T)) })
	r := &rig{t: t}
	params, err := g.EncodeParams(nil, 1)
	r.ok(err)
	r.Engine, err = sim.NewEngine(g, params)
	r.ok(err)
	r.runTo(501)
	return r.Engine
}

func TestPaddingNeverReachesAHash(t *testing.T) {
	type gappy struct {
		A uint8
		B uint32
		_ uint8
	}
	junk := byte(0)
	scribble := func(self *gappy) {
		junk++
		for i := range unsafe.Sizeof(*self) {
			*(*byte)(unsafe.Add(unsafe.Pointer(self), i)) = junk
		}
		self.A, self.B = 1, 2
	}
	a, b := rigOne(t, scribble), rigOne(t, scribble)
	rigExpect(t, "the hash", a.Hash(), b.Hash())
	rigExpect(t, "divergences", a.Stats().Divergences, 0)
}

func TestJSONIsDerivedFromTheStruct(t *testing.T) {
	type body struct{ MaxHP int16 }
	type state struct {
		body
		Name    sim.Name
		OwnerID sim.ID
		At      fmath.Vec `json:"pos"`
		Aim     sim.Option[float32]
		Slots   [2]sim.Option[bool]
		Secret  int8 `json:"-"`
		hidden  int8
	}
	e := rigOne(t, func(s *state) {
		*s = state{body{-3}, sim.NewName("\"é\"<\xff"), 255, fmath.Vec{X: 0.1, Y: 1e30}, sim.Option[float32]{}, [2]sim.Option[bool]{sim.Some(true)}, 1, 1}
	})
	rigExpect(t, "the state", string(e.AppendState(nil, sim.Bottom, sim.Filter{})),
		`{"tick":1,"entities":[{"id":"0000000100000000","kind":"k","max_hp":-3,"name":"\"é\"\u003c","owner_id":"00000000000000ff","pos":[0.1,1e+30],"slots":[true,null]}]}`)
}

func TestAnEntityMayBeLargerThanAChunk(t *testing.T) {
	e := rigOne(t, func(s *struct{ Board [200_000]uint8 }) { s.Board[199_999] = 7 })
	snapshot := e.AppendSnapshot(nil)
	rigExpect(t, "the last byte of the state", snapshot[len(snapshot)-5], 7)
}

func TestANameIsCutBetweenCharacters(t *testing.T) {
	rigExpect(t, "the name", sim.NewName("0123456789012345678901234567890é").String(), "0123456789012345678901234567890")
}

type rigStick struct{ Move, Fire sim.Option[fmath.Vec] }

func rigStickGame() *sim.Game {
	g := sim.NewGame("stick", "1")
	sim.NewParams(g, struct{ Speed float32 }{2}, func(p *struct{ Speed float32 }) error {
		if p.Speed < 0 {
			return errors.New("speed is negative")
		}
		return nil
	})
	sim.NewInputs(g, sim.InputRules[rigStick]{
		Check: func(in rigStick) error {
			if in.Fire.Set && in.Fire.Value.IsZero() {
				return errors.New("fire needs a direction")
			}
			return nil
		},
		Held: func(in rigStick) (rigStick, bool) { return rigStick{Move: in.Move}, in.Move.Set },
	})
	return g
}

func TestInputsAreParsedStrictly(t *testing.T) {
	g := rigStickGame()
	for text, want := range map[string]string{
		`{}`: sim.ErrEmptyInput.Error(), `null`: "one JSON object", `{"move":[1,0]} {}`: "one JSON object",
		`{"Move":[1,0]}`: `unknown field "Move"`, `{"move":[1]}`: "move: want a list of 2", `{"move":null}`: "not null",
		`{"move":[1,null]}`: "not null", `{"move":[1e39,0]}`: "fits float32", `{"fire":[0,0]}`: "needs a direction",
	} {
		_, err := g.EncodeInput([]byte(text))
		rigExpectText(t, err, want)
	}
	data, err := g.EncodeInput([]byte(`{"fire":[0,1],"move":[0,0]}`))
	rigExpect(t, "the error", err, nil)
	held, _ := g.InputJSON(g.HeldPart(data))
	rigExpect(t, "the held part", string(held), `{"move":[0,0]}`)
}

func FuzzInput(f *testing.F) {
	g := rigStickGame()
	f.Add([]byte{0, 0, 0x80, 0x7f, 0, 0, 0, 0, 1}) // infinite
	f.Add([]byte{0, 0, 0xc0, 0x7f, 0, 0, 0, 0, 1}) // NaN
	f.Add([]byte{0, 0, 0, 0, 0, 0, 0, 0, 2})       // neither set nor unset
	f.Add([]byte{0, 0, 0x80, 0x3f, 0, 0, 0, 0, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := g.InputJSON(data)
		if err != nil || string(text) == "{}" {
			return
		}
		if _, err := g.EncodeInput(text); err != nil {
			t.Fatalf("%x decodes to %s, which is refused: %v", data, text, err)
		}
	})
}

func TestParameterErrorsNameTheKey(t *testing.T) {
	g := rigStickGame()
	for set, want := range map[[2]string]string{
		{"sped", "1"}: `"sped": the parameters are seed, speed`, {"speed", "fast"}: `speed="fast": want a number`,
		{"speed", "-1"}: "speed is negative", {"seed", "-1"}: `seed="-1"`,
	} {
		_, err := g.EncodeParams(map[string]string{set[0]: set[1]}, 1)
		rigExpectText(t, err, want)
	}
	params, _ := g.EncodeParams(map[string]string{"seed": "9"}, 1)
	text, err := g.ParamsJSON(params)
	rigExpect(t, "parameters", fmt.Sprintf("%s %v", text, err), `{"seed":9,"speed":2} <nil>`)
	_, err = sim.NewEngine(g, params[1:])
	rigExpectText(t, err, "11 bytes")
}

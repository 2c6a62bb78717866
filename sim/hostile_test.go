package sim_test

import (
	"encoding/binary"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// forgeShepherds returns a snapshot of the herd at tick 0 that has an entity for each key.
func forgeShepherds(r *rig, keys []uint64, entity func(i, key uint64) (id, alarm uint64, y float32)) []byte {
	le, empty := binary.LittleEndian, r.AppendSnapshot(nil)
	forged := le.AppendUint32(empty[:len(empty)-8], uint32(len(keys)))
	for i, key := range keys {
		id, alarm, y := entity(uint64(i+1), key)
		forged = append(le.AppendUint64(le.AppendUint16(le.AppendUint64(forged, id), 1), alarm), 1)
		corner := uint64(math.Float32bits(y)) << 32
		forged = le.AppendUint64(le.AppendUint64(forged, corner), corner)
	}
	return le.AppendUint32(forged, 0)
}

func TestASnapshotWhoseKeysAreChosenToCollideIsRefused(t *testing.T) {
	const count, originCell = 3000, 1<<61 | 1<<29
	for name, c := range map[string]struct {
		offset uint64
		entity func(i, key uint64) (id, alarm uint64, y float32)
	}{
		"ids":    {0, func(_, key uint64) (uint64, uint64, float32) { return key, 1, 0 }},
		"alarms": {0, func(i, key uint64) (uint64, uint64, float32) { return i, key, 0 }},
		"places": {originCell, func(i, key uint64) (uint64, uint64, float32) { return i, 1, float32(64 * key) }},
	} {
		t.Run(name, func(t *testing.T) {
			var honest, colliding []uint64
			for key := uint64(1); len(colliding) < count; key++ {
				if honest = append(honest, key); sim.Spread(c.offset+key)>>58 == 0 {
					colliding = append(colliding, key)
				}
			}
			r := newRig(t, 0, 0)
			_, err := sim.RestoreEngine(r.game, r.params, forgeShepherds(r, honest[:count], c.entity))
			r.ok(err)
			_, err = sim.RestoreEngine(r.game, r.params, forgeShepherds(r, colliding, c.entity))
			rigExpectText(t, err, "chosen to collide")
		})
	}
}

func TestASnapshotsCountsAreNotTrustedWithMemory(t *testing.T) {
	r := newRig(t, 0, 0)
	empty := r.AppendSnapshot(nil)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range len(empty) - 3 {
		for _, claim := range []uint32{1 << 21, math.MaxUint32} {
			forged := append([]byte(nil), empty...)
			binary.LittleEndian.PutUint32(forged[i:], claim)
			if _, err := sim.RestoreEngine(r.game, r.params, forged); i == len(empty)-4 && err == nil {
				t.Fatalf("a snapshot was taken that claims %d events and has none", claim)
			}
		}
	}
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; spent > 2<<20 {
		t.Errorf("reading tiny snapshots with huge counts allocated %d bytes", spent)
	}
}

func TestAnInputThatMakesTheGamesCheckPanicIsIgnored(t *testing.T) {
	type pick struct{ Slot uint8 }
	g, slots := sim.NewGame("slots", "1"), make([]error, 3)
	picks := sim.NewInputs(g, sim.InputRules[pick]{Check: func(p pick) error { return slots[p.Slot] }})
	players := sim.NewKind[struct{ Picks int32 }](g, "player", 0)
	players.ForPlayers()
	players.OnWake(func(w sim.Wake, self *struct{ Picks int32 }) sim.Next {
		for range picks.In(w) {
			self.Picks++
		}
		return sim.Sleep()
	})
	r := &rig{t: t, Engine: exampleEngine(g)}
	r.see(sim.Input{Player: 1, Kind: sim.Join})
	r.see(sim.Input{Tick: 1, Player: 1, Data: []byte{200}})
	r.see(sim.Input{Tick: 2, Player: 1, Data: []byte{2}})
	r.runTo(600)
	rigExpectText(t, string(r.AppendState(nil, sim.Bottom, sim.Filter{})), `"picks":1}`)
	_, err := g.EncodeInput([]byte(`{"slot":200}`))
	rigExpectText(t, err, "panicked", "index out of range")
}

func TestANaNIsCaughtOnEveryWayIntoTheWorld(t *testing.T) {
	type body struct {
		Path [2]fmath.Vec
		Mass float64
	}
	nan := float32(math.NaN())
	bad := body{Path: [2]fmath.Vec{1: {Y: nan}}}
	for way, want := range map[string]string{
		"state": "body.Mass is NaN", "event": "body.Path[1].Y is NaN", "spawn": "body.Path[1].Y is NaN",
		"effect": "body.Path[1].Y is NaN", "bounds": "not finite",
	} {
		g := sim.NewGame("nan", "1")
		bodies, events, effects := sim.NewKind[body](g, "body", 0), sim.NewEvent[body](g, "e"), sim.NewEffect[body](g, "f")
		g.OnSetup(func(w sim.Wake) { bodies.SpawnSingleton(w, body{}) })
		bodies.OnWake(func(w sim.Wake, self *body) sim.Next {
			switch way {
			case "state":
				self.Mass = math.NaN()
			case "event":
				events.Send(w, w.ID(), bad)
			case "spawn":
				bodies.Spawn(w, bad)
			case "effect":
				effects.Emit(w, bad)
			default:
				return sim.Sleep().At(fmath.Vec{X: nan})
			}
			return sim.Sleep()
		})
		r := &rig{t: t, Engine: exampleEngine(g)}
		rigExpectText(t, r.runToError(600), want, "tick 0, body 0000000100000000")
	}

	r := newRig(t, 1, 0)
	r.during = func(_ sim.Wake, self *herdSheep) { self.Weight = 1.5 }
	r.runTo(600)
	forged := strings.Replace(string(r.AppendSnapshot(nil)), "\x00\x00\xc0\x3f", "\x00\x00\xc0\x7f", 1)
	_, err := sim.RestoreEngine(r.game, r.params, []byte(forged))
	rigExpectText(t, err, "Weight is NaN")
}

package sim_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/thermocline/thermocline/sim"
)

var rigRewrite = flag.Bool("rewrite-snapshot", false, "write testdata/snapshot-v1.txt anew")

// rigInFlight has Bottom at tick 100, with alarms set and an event in flight.
func rigInFlight(t testing.TB) *rig {
	r := newRig(t, 12, 40)
	r.see(r.input(99, `{"sheep":5,"wool":9}`))
	r.runTo(600)
	return r
}

func TestTheSnapshotAndItsHashMatchTheGoldenFile(t *testing.T) {
	const path = "testdata/snapshot-v1.txt"
	r := rigInFlight(t)
	got := fmt.Sprintf("hash %x\n%s", r.Hash(), hex.Dump(r.AppendSnapshot(nil)))
	if *rigRewrite {
		r.ok(os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	r.ok(err)
	rigExpect(t, path, got, string(want))
}

func TestARestoredEnginePlaysOnTheSame(t *testing.T) {
	r := rigInFlight(t)
	restored, err := sim.RestoreEngine(r.game, r.params, r.AppendSnapshot(nil))
	r.ok(err)
	rigExpect(t, "the hash", restored.Hash(), r.Hash())
	r.runTo(2500)
	restored.Apply(sim.Update{FinalBefore: 2000})
	r.ok(restored.Advance(2500))
	_, err = restored.Correct(0)
	r.ok(err)
	rigExpect(t, "checkpoints", fmt.Sprint(restored.TakeCheckpoints()), fmt.Sprint(r.TakeCheckpoints()))
	rigExpect(t, "the Present", string(restored.LayerSnapshot(sim.PresentSurface)), string(r.LayerSnapshot(sim.PresentSurface)))
}

func TestAMatchPlaysOnPastTickTwoToThe32(t *testing.T) {
	const start = 1<<32 - 300
	r := newRig(t, 10, 0)
	r.runTo(600)
	snapshot := bytes.Replace(r.AppendSnapshot(nil),
		binary.LittleEndian.AppendUint64(bytes.Clone(r.params), 100), binary.LittleEndian.AppendUint64(bytes.Clone(r.params), start), 1)
	id := r.sheepID(5)
	var err error
	r.Engine, err = sim.RestoreEngine(r.game, r.params, snapshot)
	r.ok(err)
	r.now = start
	r.runTo(start + 400)
	r.see(r.input(start+290, `{"sheep":5,"nap":2000}`))
	r.runTo(start + 2000)
	rigExpect(t, "the alarm", r.Alarm(sim.Bottom, id), start+2291)
	rigExpect(t, "divergences", r.Stats().Divergences, 0)
}

func TestTheHashDependsOnTheWorldAndNotOnHowItCameAbout(t *testing.T) {
	r := newRig(t, 300, 900)
	random := rand.New(rand.NewPCG(1, 2))
	for _, number := range random.Perm(300) { // buckets join up again as the herd dies
		r.see(r.input(r.now+1, fmt.Sprintf(`{"sheep":%d,"kill":true}`, number)))
		r.frame(16, math.MaxInt)
		fresh, err := sim.RestoreEngine(r.game, r.params, r.AppendSnapshot(nil))
		r.ok(err)
		rigExpect(t, "the hash", r.Hash(), fresh.Hash())
	}
}

func TestACheckpointHasEveryChangeWheneverItWasHashed(t *testing.T) {
	r := newRig(t, 300, 900)
	random := rand.New(rand.NewPCG(1, 2))
	for checkpoint := sim.Tick(1000); checkpoint <= 5000; checkpoint += 1000 {
		for range 40 {
			order := []string{`{"sheep":%d,"kill":true}`, `{"sheep":%d,"wool":1}`}[random.IntN(2)]
			r.see(r.input(r.now+1, fmt.Sprintf(order, random.IntN(300))))
			r.frame(16, math.MaxInt)
		}
		r.frame(checkpoint+sim.HorizonTicks-r.now, math.MaxInt)
		fresh, err := sim.RestoreEngine(r.game, r.params, r.AppendSnapshot(nil))
		r.ok(err)
		rigExpect(t, "the checkpoint's hash", r.TakeCheckpoints()[0].Hash, fresh.Hash())
	}
}

func TestADamagedSnapshotIsRefusedOrHasAnotherHash(t *testing.T) {
	r := rigInFlight(t)
	good := r.AppendSnapshot(nil)
	for i := range good {
		if _, err := sim.RestoreEngine(r.game, r.params, good[:i]); err == nil {
			t.Fatalf("a snapshot cut to %d bytes was taken", i)
		}
		for _, bit := range []byte{1, 0x80} {
			bad := bytes.Clone(good)
			bad[i] ^= bit
			if e, err := sim.RestoreEngine(r.game, r.params, bad); err == nil && e.Hash() == r.Hash() {
				t.Fatalf("byte %d is not covered by the hash", i)
			}
		}
	}
	_, err := sim.RestoreEngine(r.game, r.params, append([]byte("TCWS\x02"), good[5:]...))
	rigExpectText(t, err, "version 2")
}

func FuzzRestore(f *testing.F) {
	r := rigInFlight(f)
	f.Add(r.AppendSnapshot(nil))
	f.Fuzz(func(t *testing.T, snapshot []byte) {
		e, err := sim.RestoreEngine(r.game, r.params, snapshot)
		if err != nil {
			return
		}
		if !bytes.Equal(e.AppendSnapshot(nil), snapshot) {
			t.Fatal("two encodings give one world")
		}
		_ = e.Advance(e.Tick(sim.Bottom) + 50) // a hostile world may fault, but not panic
	})
}

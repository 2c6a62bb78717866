package fmath_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/sim/fmath"
)

var (
	inf = float32(math.Inf(1))
	nan = float32(math.NaN())
)

// function pairs one of ours with its float64 model. Those of one argument ignore y.
type function struct {
	name    string
	maxULPs float64
	ours    func(x, y float32) float32
	model   func(x, y float64) float64
}

func unary(name string, maxULPs float64, ours func(float32) float32, model func(float64) float64) function {
	return function{name, maxULPs, func(x, _ float32) float32 { return ours(x) }, func(x, _ float64) float64 { return model(x) }}
}

var functions = []function{
	unary("Abs", 0, fmath.Abs, math.Abs),
	unary("Floor", 0, fmath.Floor, math.Floor),
	unary("Ceil", 0, fmath.Ceil, math.Ceil),
	unary("Round", 0, fmath.Round, math.Round),
	unary("Sqrt", 0.5, fmath.Sqrt, math.Sqrt),
	unary("Sin", 1, fmath.Sin, math.Sin),
	unary("Cos", 1, fmath.Cos, math.Cos),
	unary("Tan", 1, fmath.Tan, math.Tan),
	unary("Asin", 1, fmath.Asin, math.Asin),
	unary("Acos", 1, fmath.Acos, math.Acos),
	unary("Atan", 1, fmath.Atan, math.Atan),
	unary("Exp", 1, fmath.Exp, math.Exp),
	unary("Log", 1, fmath.Log, math.Log),
	{"Atan2", 1, fmath.Atan2, math.Atan2},
	{"Pow", 1, fmath.Pow, math.Pow},
	{"Len", 1, func(x, y float32) float32 { return fmath.Vec{X: x, Y: y}.Len() }, func(x, y float64) float64 {
		return math.Sqrt(x*x + y*y)
	}},
	{"Unit", 1, func(x, y float32) float32 { return fmath.Vec{X: x, Y: y}.Unit().X }, func(x, y float64) float64 {
		if length := math.Hypot(x, y); length > 0 && !math.IsInf(length, 0) {
			return x / length
		}
		return 0
	}},
}

// arguments yields every pair of awkward values, and then seeded pairs: of any bits, and of the sizes that games use.
func arguments(yield func(x, y float32) bool) {
	awkward := []float32{
		0, math.SmallestNonzeroFloat32, 1e-40, 1e-20, 0.5, 0.99999994, 1, 1.0000001, 2, 3, fmath.Pi / 4, fmath.Pi / 2, fmath.Pi,
		88.72283, 88.72284, 103.97, 1<<24 - 1, 1 << 31, 1 << 32, 1 << 63, 16367173 * (1 << 72), 1e38, math.MaxFloat32, inf, nan,
	}
	for _, x := range awkward {
		for _, y := range awkward {
			if !yield(x, y) || !yield(-x, y) || !yield(x, -y) || !yield(-x, -y) {
				return
			}
		}
	}
	random := rand.NewPCG(1, 2)
	anyBits := func() float32 { return math.Float32frombits(uint32(random.Uint64())) }
	within := func(limit float32) float32 { return float32(float32(int32(random.Uint64())>>8) / (1 << 23) * limit) }
	for range 20_000 {
		if !yield(anyBits(), anyBits()) || !yield(within(1), within(1)) || !yield(within(10), within(30)) || !yield(within(120), within(3)) {
			return
		}
	}
}

// ulps measures how far got is from want, in units of the last place of a float32 of want's size.
func ulps(got float32, want float64) float64 {
	rounded := float32(want)
	switch {
	case math.IsNaN(want) && math.IsNaN(float64(got)):
		return 0
	case math.IsNaN(want) || math.Signbit(want) != math.Signbit(float64(got)):
		return math.Inf(1)
	case !fmath.IsFinite(rounded) && got == rounded:
		return 0
	case !fmath.IsFinite(rounded) || !fmath.IsFinite(got):
		return math.Inf(1)
	}
	_, exponent := math.Frexp(max(math.Abs(want), 0x1p-126))
	return math.Abs(float64(got)-want) / math.Ldexp(1, exponent-24)
}

func TestTheMeasureOfErrorSeesWrongResults(t *testing.T) {
	for _, wrong := range []struct {
		got  float32
		want float64
	}{{1.0000002, 1}, {nan, 1}, {1, math.NaN()}, {inf, 1}, {1, math.Inf(1)}, {0, math.Copysign(0, -1)}, {3e-45, 0}} {
		if off := ulps(wrong.got, wrong.want); off <= 1 {
			t.Errorf("%g for %g is taken to be %g ulps off", wrong.got, wrong.want, off)
		}
	}
}

func TestResultsAreAsAccurateAsStated(t *testing.T) {
	for _, f := range functions {
		worst := 0.0
		for x, y := range arguments {
			got, want := f.ours(x, y), f.model(float64(x), float64(y))
			off := ulps(got, want)
			if off > f.maxULPs {
				t.Errorf("%s(%g, %g) = %g, want %g: %g ulps off", f.name, x, y, got, want, off)
				break
			}
			worst = max(worst, off)
		}
		t.Logf("%s: at most %.4f ulps off", f.name, worst)
	}
}

func TestEveryNaNResultHasTheSameBits(t *testing.T) {
	for _, f := range functions {
		if f.name == "Abs" { // it clears one bit, and keeps the rest
			continue
		}
		for x, y := range arguments {
			if got := f.ours(x, y); math.IsNaN(float64(got)) && math.Float32bits(got) != 0x7fc00000 {
				t.Fatalf("%s(%g, %g) has the bits %#x", f.name, x, y, math.Float32bits(got))
			}
		}
	}
}

func TestConversionsTruncateAndSaturate(t *testing.T) {
	for _, c := range []struct {
		x   float32
		i32 int32
		u32 uint32
		i64 int64
	}{
		{1.9, 1, 1, 1},
		{-1.9, -1, 0, -1},
		{1 << 31, math.MaxInt32, 1 << 31, 1 << 31},
		{1 << 32, math.MaxInt32, math.MaxUint32, 1 << 32},
		{-1 << 32, math.MinInt32, 0, -1 << 32},
		{1 << 63, math.MaxInt32, math.MaxUint32, math.MaxInt64},
		{inf, math.MaxInt32, math.MaxUint32, math.MaxInt64},
		{-1e38, math.MinInt32, 0, math.MinInt64},
		{nan, 0, 0, 0},
	} {
		if i32, u32, i64 := fmath.Int32(c.x), fmath.Uint32(c.x), fmath.Int64(c.x); i32 != c.i32 || u32 != c.u32 || i64 != c.i64 {
			t.Errorf("%g converts to %d, %d and %d, want %+v", c.x, i32, u32, i64, c)
		}
	}
}

func TestEveryFiniteVectorButZeroHasAUnitVector(t *testing.T) {
	for x, y := range arguments {
		v := fmath.Vec{X: x, Y: y}
		if length := v.Unit().Len(); v.IsFinite() && !v.IsZero() && fmath.Abs(length-1) > 0x1p-23 {
			t.Fatalf("the unit vector of %v has length %g", v, length)
		}
	}
}

// vectorMix passes its arguments through every method of Vec in which a compiler could find a multiply-add.
func vectorMix(x, y float32) float32 {
	v, u := fmath.Vec{X: x, Y: y}, fmath.FromAngle(y)
	w := v.Scale(y).Add(u).Sub(u.Scale(x)).Rotate(x)
	if sum := w.Dot(u) + w.Cross(v) + w.LenSq() + w.Dist(v) + w.Angle(); fmath.IsFinite(sum) {
		return sum
	}
	return 0
}

func TestResultsHaveTheSameBitsOnEveryArchitecture(t *testing.T) {
	var got strings.Builder
	for _, f := range append([]function{{name: "Vec", ours: vectorMix}}, functions...) {
		var results []byte
		for x, y := range arguments {
			results = binary.LittleEndian.AppendUint32(results, math.Float32bits(f.ours(x, y)))
		}
		fmt.Fprintf(&got, "%x %s\n", sha256.Sum256(results), f.name)
	}
	want, err := os.ReadFile("testdata/results.sha256")
	if err != nil || got.String() != string(want) {
		t.Errorf("the results' hashes are\n%swant\n%s(%v)", &got, want, err)
	}
}

func BenchmarkBesideFloat64(b *testing.B) {
	for _, f := range functions {
		b.Run(f.name+"/fmath", func(b *testing.B) {
			for b.Loop() {
				f.ours(0.9, 1.7)
			}
		})
		b.Run(f.name+"/math", func(b *testing.B) {
			for b.Loop() {
				f.model(0.9, 1.7)
			}
		})
	}
}

package fmath

import (
	"math"
	"math/bits"
)

// Sin returns the sine of an angle in radians.
func Sin(angle float32) float32 {
	sin, _ := sinCos(angle)
	return narrow(sin)
}

// Cos returns the cosine of an angle in radians.
func Cos(angle float32) float32 {
	_, cos := sinCos(angle)
	return narrow(cos)
}

// Tan returns the tangent of an angle in radians.
func Tan(angle float32) float32 {
	sin, cos := sinCos(angle)
	return narrow(sin / cos)
}

// Asin returns the angle from -Pi/2 to Pi/2 whose sine is x, or NaN if there is none.
func Asin(x float32) float32 { return narrow(atan2(float64(x), otherLeg(x))) }

// Acos returns the angle from 0 to Pi whose cosine is x, or NaN if there is none.
func Acos(x float32) float32 { return narrow(atan2(otherLeg(x), float64(x))) }

// Atan returns the angle from -Pi/2 to Pi/2 whose tangent is x.
func Atan(x float32) float32 { return narrow(atan2(float64(x), 1)) }

// Atan2 returns the angle from -Pi to Pi between the X axis and the point (x, y). Its special cases are those of [math.Atan2].
func Atan2(y, x float32) float32 { return narrow(atan2(float64(y), float64(x))) }

func sinCos(angle float32) (sin, cos float64) {
	if !IsFinite(angle) {
		return math.NaN(), math.NaN()
	}
	quarters, r := quarterTurns(Abs(angle))
	rr := float64(r * r)
	sin = float64(r * polynomial(rr, -1.0/39916800, 1.0/362880, -1.0/5040, 1.0/120, -1.0/6, 1))
	cos = polynomial(rr, 1.0/479001600, -1.0/3628800, 1.0/40320, -1.0/720, 1.0/24, -1.0/2, 1)
	if quarters&1 != 0 {
		sin, cos = cos, -sin
	}
	if quarters&2 != 0 {
		sin, cos = -sin, -cos
	}
	if math.Signbit(float64(angle)) {
		sin = -sin
	}
	return sin, cos
}

// twoOverPi is 2/π in binary: 64 bits before the point and 256 after it.
var twoOverPi = [...]uint64{0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561}

// quarterTurns splits a finite angle that is not negative into quarter turns, modulo 4, and a rest from -π/4 to π/4.
// It is Payne and Hanek's reduction: of 2/π, only the 128 bits that matter at the angle's exponent are multiplied, as integers.
func quarterTurns(angle float32) (quarters uint64, rest float64) {
	if angle < Pi/4 {
		return 0, float64(angle)
	}
	encoded := math.Float32bits(angle)
	mantissa, exponent := uint64(encoded&0x7fffff|0x800000), int(encoded>>23)-150
	word, shift := (exponent+62)/64, (exponent+62)%64
	high := twoOverPi[word]<<shift | twoOverPi[word+1]>>(64-shift)
	low := twoOverPi[word+1]<<shift | twoOverPi[word+2]>>(64-shift)
	carry, _ := bits.Mul64(mantissa, low)
	turns := mantissa*high + carry // quarter turns, with 62 bits after the point
	quarters = (turns + 1<<61) >> 62
	return quarters, float64(float64(int64(turns-quarters<<62)) * (Pi / 2 / (1 << 62)))
}

// otherLeg returns the second leg of a right triangle whose hypotenuse is 1.
func otherLeg(leg float32) float64 { return math.Sqrt((1 - float64(leg)) * (1 + float64(leg))) }

func atan2(y, x float64) float64 {
	var angle float64
	switch rise, run := math.Abs(y), math.Abs(x); {
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	case rise == 0:
		angle = 0
	case rise == run: // two infinities have no quotient
		angle = Pi / 4
	case rise < run:
		angle = atanOfFraction(rise / run)
	default:
		angle = Pi/2 - atanOfFraction(run/rise)
	}
	if math.Signbit(x) {
		angle = Pi - angle
	}
	return math.Copysign(angle, y)
}

// atanOfFraction returns the arctangent of a t from 0 to 1. It halves the angle twice, so that the series is short.
func atanOfFraction(t float64) float64 {
	for range 2 {
		t /= 1 + math.Sqrt(1+float64(t*t))
	}
	return float64(4 * t * polynomial(float64(t*t), 1.0/13, -1.0/11, 1.0/9, -1.0/7, 1.0/5, -1.0/3, 1))
}

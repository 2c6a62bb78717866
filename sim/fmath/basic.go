package fmath

import "math"

// Pi is half a turn, in radians.
const Pi = math.Pi

const (
	signBit      = 1 << 31
	exponentBits = 0x7f800000
	quietNaNBits = 0x7fc00000
)

// IsFinite reports whether x is neither infinite nor NaN.
func IsFinite(x float32) bool { return math.Float32bits(x)&exponentBits != exponentBits }

// Abs returns x without its sign.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ signBit) }

// Clamp returns the value nearest to x from lo to hi.
func Clamp(x, lo, hi float32) float32 { return min(max(x, lo), hi) }

// Floor returns the greatest whole number that is not above x.
func Floor(x float32) float32 { return narrow(math.Floor(float64(x))) }

// Ceil returns the least whole number that is not below x.
func Ceil(x float32) float32 { return narrow(math.Ceil(float64(x))) }

// Round returns the whole number nearest to x, with halves going away from zero.
func Round(x float32) float32 { return narrow(math.Round(float64(x))) }

// Sqrt returns the square root of x, correctly rounded, or NaN if x is negative.
func Sqrt(x float32) float32 { return narrow(math.Sqrt(float64(x))) }

// Int32 converts x as int32(x) does, but saturates where x does not fit, and gives 0 for NaN.
func Int32(x float32) int32 { return int32(min(max(Int64(x), math.MinInt32), math.MaxInt32)) }

// Uint32 converts x as uint32(x) does, but saturates where x does not fit, and gives 0 for NaN.
func Uint32(x float32) uint32 { return uint32(min(max(Int64(x), 0), math.MaxUint32)) }

// Int64 converts x as int64(x) does, but saturates where x does not fit, and gives 0 for NaN.
func Int64(x float32) int64 {
	switch {
	case x >= 1<<63:
		return math.MaxInt64
	case x <= -1<<63:
		return math.MinInt64
	case IsFinite(x):
		return int64(x) //lockstep:ignore x fits
	}
	return 0
}

// narrow rounds a result to float32. The sign and payload of a NaN depend on the processor that made it, so they are dropped.
func narrow(x float64) float32 {
	if math.IsNaN(x) {
		return nan()
	}
	return float32(x)
}

func nan() float32 { return math.Float32frombits(quietNaNBits) }

// polynomial evaluates the coefficients, highest power first, at x. The functions here sum Taylor series in float64 until the
// remainder is below 1e-10 of the result, so that nearly all of their error is the final rounding to float32.
func polynomial(x float64, coefficients ...float64) float64 {
	sum := coefficients[0]
	for _, c := range coefficients[1:] {
		sum = float64(sum*x) + c
	}
	return sum
}

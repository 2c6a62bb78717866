package fmath

import "math"

// Exp returns e to the power of x.
func Exp(x float32) float32 { return narrow(exp(float64(x))) }

// Log returns the natural logarithm of x: -Inf for zero, and NaN if x is negative.
func Log(x float32) float32 { return narrow(log(float64(x))) }

// Pow returns x to the power of y, or NaN if x is negative and y is a fraction. Its special cases are those of [math.Pow].
func Pow(x, y float32) float32 {
	base, power := float64(x), float64(y)
	if y == 0 || x == 1 || x == -1 && math.IsInf(power, 0) {
		return 1
	}
	whole := math.Floor(power) == power
	if x < 0 && IsFinite(x) && !whole {
		return nan()
	}
	result := exp(float64(power * log(math.Abs(base))))
	if odd := whole && Abs(y) < 1<<24 && Int32(y)&1 == 1; odd {
		result = math.Copysign(result, base)
	}
	return narrow(result)
}

// expLimit is an argument beyond which the result overflows a float32, or vanishes in it.
const expLimit = 110

func exp(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case x > expLimit:
		return math.Inf(1)
	case x < -expLimit:
		return 0
	}
	doublings := math.Round(float64(x * math.Log2E))
	rest := x - float64(doublings*math.Ln2)
	series := polynomial(rest, 1.0/362880, 1.0/40320, 1.0/5040, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1, 1)
	return math.Ldexp(series, int(doublings)) //lockstep:ignore expLimit bounds it
}

func log(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < 0:
		return math.NaN()
	case math.IsNaN(x) || math.IsInf(x, 1):
		return x
	}
	fraction, doublings := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, doublings = fraction+fraction, doublings-1
	}
	s := (fraction - 1) / (fraction + 1)
	series := polynomial(float64(s*s), 2.0/15, 2.0/13, 2.0/11, 2.0/9, 2.0/7, 2.0/5, 2.0/3, 2)
	return float64(s*series) + float64(float64(doublings)*math.Ln2)
}

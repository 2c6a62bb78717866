package fmath

import "math"

const (
	signBit      = 1 << 31
	exponentBits = 0x7f800000
)

// IsFinite reports whether x is neither infinite nor NaN.
func IsFinite(x float32) bool { return math.Float32bits(x)&exponentBits != exponentBits }

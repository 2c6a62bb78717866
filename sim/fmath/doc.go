// Package fmath is float32 maths that gives the same bits on every architecture, as peers in lockstep need.
//
// Plain Go does not. The compiler may fuse a*b + c into one instruction with one rounding, even across statements and inlined calls, and
// does on arm64 and amd64 v3. [math.Sin], [math.Exp] and their kin differ between architectures, and so do the bits of a NaN and the
// conversion of a float that does not fit its integer type. Addition, subtraction, multiplication, division and square root are the same
// everywhere, denormals included. So a game uses this package for the rest, and wraps each product of its own in a conversion, which
// forbids fusing:
//
//	damage := float32(base*bonus) + flat
//
// # Accuracy
//
// [Sqrt] is correctly rounded. The trigonometric functions, [Exp], [Log] and [Pow] are within 1 ulp (unit in the last place of a float32)
// of the true value, for every argument. Where there is no true value, they all return the same NaN.
//
// # Invariants
//
// The package imports only math and math/bits, and calls only their functions that are exact. Every product is converted before it is
// used or returned. Its results are part of every game's state, so a change to any bit of them breaks recorded matches: a golden hash
// holds them.
package fmath

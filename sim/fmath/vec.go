package fmath

import "math"

// Vec is a point or a direction in the plane.
type Vec struct {
	X, Y float32
}

// FromAngle returns the vector of length 1 at an angle, in radians, from the X axis towards the Y axis.
func FromAngle(angle float32) Vec {
	sin, cos := sinCos(angle)
	return Vec{narrow(cos), narrow(sin)}
}

// Angle returns v's direction in radians, from -Pi to Pi. It is the inverse of [FromAngle].
func (v Vec) Angle() float32 { return Atan2(v.Y, v.X) }

// Rotate returns v turned by an angle, in radians, from the X axis towards the Y axis.
func (v Vec) Rotate(angle float32) Vec {
	turn := FromAngle(angle)
	return v.Scale(turn.X).Add(Vec{-v.Y, v.X}.Scale(turn.Y))
}

// Add returns v + u.
func (v Vec) Add(u Vec) Vec { return Vec{v.X + u.X, v.Y + u.Y} }

// Sub returns v - u.
func (v Vec) Sub(u Vec) Vec { return Vec{v.X - u.X, v.Y - u.Y} }

// Scale returns v times s.
func (v Vec) Scale(s float32) Vec { return Vec{float32(v.X * s), float32(v.Y * s)} }

// Dot returns the dot product of v and u.
func (v Vec) Dot(u Vec) float32 { return float32(v.X*u.X) + float32(v.Y*u.Y) }

// Cross returns the signed area that v and u span: positive when the turn from v to u is that from the X axis to the Y axis.
func (v Vec) Cross(u Vec) float32 { return float32(v.X*u.Y) - float32(v.Y*u.X) }

// LenSq returns the square of v's length. It is cheaper than [Vec.Len], but overflows for lengths above 1.8e19.
func (v Vec) LenSq() float32 { return v.Dot(v) }

// Len returns v's length, within 1 ulp. It overflows only if the length itself does not fit float32.
func (v Vec) Len() float32 { return narrow(v.len64()) }

// Dist returns the distance between v and u.
func (v Vec) Dist(u Vec) float32 { return v.Sub(u).Len() }

// Unit returns the vector of length 1 in v's direction, each component within 1 ulp, for any finite v however large or small.
// A v that is zero or not finite has no direction, and gives the zero vector.
func (v Vec) Unit() Vec {
	if v.IsZero() || !v.IsFinite() {
		return Vec{}
	}
	length := v.len64()
	return Vec{float32(float64(v.X) / length), float32(float64(v.Y) / length)}
}

// Min returns the lesser of each component.
func (v Vec) Min(u Vec) Vec { return Vec{min(v.X, u.X), min(v.Y, u.Y)} }

// Max returns the greater of each component.
func (v Vec) Max(u Vec) Vec { return Vec{max(v.X, u.X), max(v.Y, u.Y)} }

// Clamp returns the point nearest to v in the rectangle from lo to hi.
func (v Vec) Clamp(lo, hi Vec) Vec { return v.Max(lo).Min(hi) }

// IsZero reports whether both components are zero, of either sign.
func (v Vec) IsZero() bool { return v.X == 0 && v.Y == 0 }

// IsFinite reports whether neither component is infinite or NaN.
func (v Vec) IsFinite() bool { return IsFinite(v.X) && IsFinite(v.Y) }

// len64 works in float64, where the square of any float32 neither overflows nor vanishes.
func (v Vec) len64() float64 {
	x, y := float64(v.X), float64(v.Y)
	return math.Sqrt(float64(x*x) + float64(y*y))
}

package fmath_test

import (
	"fmt"

	"github.com/thermocline/thermocline/sim/fmath"
)

func ExampleVec() {
	position, stick := fmath.Vec{X: 10, Y: 10}, fmath.Vec{X: 3e37, Y: -4e37}
	velocity := stick.Unit().Scale(50)
	position = position.Add(velocity.Scale(0.5))
	fmt.Printf("%.1f %.1f\n", position, position.Clamp(fmath.Vec{}, fmath.Vec{X: 20, Y: 20}))
	fmt.Printf("%.1f\n", velocity.Rotate(fmath.Pi/2))
	// Output:
	// {25.0 -10.0} {20.0 0.0}
	// {40.0 30.0}
}

func ExampleInt32() {
	fmt.Println(fmath.Int32(-2.9), fmath.Int32(1e20), fmath.Int32(fmath.Sqrt(-1)))
	// Output: -2 2147483647 0
}

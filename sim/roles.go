package sim

import "fmt"

// Role is the job of a layer.
type Role uint8

// The roles, from the deepest up.
const (
	// Bottom runs on final inputs only. It is the truth.
	Bottom Role = iota
	// DeepUpwell carries up what changed below the Thermocline.
	DeepUpwell
	// Thermocline stands where nearly all inputs have arrived.
	Thermocline
	// FastSurfacing carries what changed above the Thermocline to the Present.
	FastSurfacing
	// PresentSurface takes inputs at once, and is the layer that is shown.
	PresentSurface
)

const (
	// HorizonTicks is how far Bottom stays behind the Present, at least.
	HorizonTicks = 500
	// ThermoclineTicks is how far the Thermocline stays behind the Present.
	ThermoclineTicks = 150
	// CheckpointTicks is the time between checkpoints.
	CheckpointTicks = 1000
)

// String returns the role's name in JSON and logs, such as "deep_upwell".
func (r Role) String() string {
	if r > PresentSurface {
		return fmt.Sprintf("role(%d)", uint8(r))
	}
	return [...]string{"bottom", "deep_upwell", "thermocline", "fast_surfacing", "present_surface"}[r]
}

// Layer says where a live layer stands.
type Layer struct {
	Role Role
	Tick Tick
}

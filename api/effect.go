package api

import (
	"encoding/json"

	"github.com/thermocline/thermocline/sim"
)

// EffectStatus is how sure an effect is.
type EffectStatus string

// An effect is reported as predicted and later as one of the others, each once.
const (
	Predicted EffectStatus = "predicted" // it has been in the Present
	Confirmed EffectStatus = "confirmed" // the final world had it too
	Cancelled EffectStatus = "cancelled" // the final world passed its tick without it
)

// Effect is a report about a hit, or anything else that happens once for those who watch.
type Effect struct {
	ID     string          `json:"id"` // the same on every peer
	Tick   sim.Tick        `json:"tick"`
	Status EffectStatus    `json:"status"`
	Effect json.RawMessage `json:"effect"` // "kind" and the game's fields
	// Missed counts the effects that were left out since the last report, because the reader was too far behind.
	Missed uint64 `json:"missed,omitempty"`
}

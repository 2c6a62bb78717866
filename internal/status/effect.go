package status

import (
	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/sim"
)

// Effect returns an engine's report as users see it.
func Effect(report sim.Effect) api.Effect {
	return api.Effect{ID: report.ID.String(), Tick: report.Tick, Status: api.EffectStatus(report.Status.String()), Effect: report.JSON}
}

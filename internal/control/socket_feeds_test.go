package control_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/sim"
)

func TestEffectsGoToAllWhoDoNotDeclineAndTracesToThoseWhoAsk(t *testing.T) {
	s := runningPeer(t)
	plain, tracing := s.dial("every=0"), s.dial("every=0&effects=0&trace=1")
	plain.expect(hello)
	tracing.expect(hello)
	hit := api.Effect{ID: "0a", Tick: 5, Status: api.Predicted, Effect: json.RawMessage(`{"kind":"hit"}`)}
	s.EffectFeed.Publish(hit)
	s.TraceFeed.Publish(sim.Trace{Tick: 7})
	hit.Status = api.Cancelled
	s.EffectFeed.Publish(hit)
	plain.expect(`{"type":"effect","id":"0a","tick":5,"status":"predicted","effect":{"kind":"hit"}}`)
	plain.expect(`{"type":"effect","id":"0a","tick":5,"status":"cancelled","effect":{"kind":"hit"}}`)
	tracing.expect(`{"type":"trace","tick":7,`)
	s.expect("GET /v1/ws?trace=please", "", 400, "not 1 or 0")
}

func TestASocketThatHangsHoldsUpNeitherOthersNorAShutdown(t *testing.T) {
	s := runningPeer(t)
	hung, quick := s.dial("every=1ms"), s.dial("every=0")
	hung.expect(hello)
	quick.expect(hello)
	large := json.RawMessage(`"` + strings.Repeat("x", 16<<10) + `"`)
	for i := range 1000 { // more than the kernel holds for a socket
		s.EffectFeed.Publish(api.Effect{ID: strconv.Itoa(i), Status: api.Predicted, Effect: large})
		quick.expect(`"id":"` + strconv.Itoa(i) + `"`)
	}
	s.stop()
}

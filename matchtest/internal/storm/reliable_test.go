package storm

import (
	"slices"
	"testing"

	"github.com/thermocline/thermocline/internal/protocol"
	"github.com/thermocline/thermocline/internal/protocol/inputs"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/sim"
)

func TestTheRefereeCatchesEachPlantedFaultOfReliableInputs(t *testing.T) {
	for _, c := range []struct {
		name, want string
		plant      func(owed []*order) []*order
	}{
		{"doubled", "counts twice", func([]*order) []*order { return nil }},
		{"out of order", "before an earlier one", func(owed []*order) []*order { return slices.Insert(owed, 0, &order{posted: sim.Input{Player: 1}}) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := setUp(t, quiet(4))
			m := s.referee.member(1)
			observe := m.peer.ObserveStored
			m.peer.ObserveStored = func(out *protocol.Output, tick sim.Tick) {
				observe(out, tick)
				if m.account != nil && len(m.account.past(m).orders) == 1 {
					m.account.past(m).orders = c.plant(m.account.past(m).orders)
				}
			}
			expectFailure(t, s, c.want)
		})
	}
}

func TestTheRefereeCatchesAReliableInputThatIsLost(t *testing.T) {
	p := quiet(4)
	p.roles[3] = wire.Witness
	p.faults = []fault{{apply: func(s *storm) { s.referee.member(4).noteOrder(1, sim.Input{}) }}}
	expectFailure(t, setUp(t, p), "has yet to count")
}

func TestTheRefereeCatchesAReceiptThatNamesAnotherTick(t *testing.T) {
	m := &member{run: run{orders: map[uint64]*order{1: {counted: &sim.Input{Tick: 700}}}}}
	if m.checkOrderOutcome(inputs.Receipt{ID: 1, Tick: 300, Outcome: inputs.Final}) == nil {
		t.Error("it is believed")
	}
}

func TestAnOrderThatACrashLostMayBePostedAgain(t *testing.T) {
	p := script(1, players(1)...)
	order := func(s *storm) {
		_, err := s.cluster.Peer(1).Post([]byte(`{"add":3}`))
		must(t, err)
	}
	p.do(1005*ms, func(s *storm) { order(s); s.crash(1); s.restart(1); order(s) })
	playLogged(t, p)
}

func TestAnOrderIsNotTakenForSyncedBecauseAnOlderOneHadItsData(t *testing.T) {
	playSeed(t, 100309)
}

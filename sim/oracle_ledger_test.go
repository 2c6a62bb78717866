package sim_test

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/thermocline/thermocline/sim"
)

// inputLedger is the test's own account of what an engine has been told.
type inputLedger struct {
	game        *sim.Game
	byTick      [feedPlayTicks][]ledgerEntry
	finalBefore sim.Tick
}

type ledgerEntry struct {
	sim.Input
	stands   bool // it has not been withdrawn
	punctual bool // it has stood since before the Present reached it
}

func sameFeedInput(a, b sim.Input) bool {
	return compareFeedInputs(a, b) == 0 && bytes.Equal(a.Data, b.Data)
}

func isValidInput(game *sim.Game, in sim.Input) bool {
	if in.Kind != sim.Act {
		return true
	}
	_, err := game.InputJSON(in.Data)
	return err == nil
}

func (l *inputLedger) record(update sim.Update, present sim.Tick) {
	for _, in := range update.Withdrawn {
		l.withdraw(in.Tick, func(other sim.Input) bool { return sameFeedInput(in, other) })
	}
	for _, in := range slices.Concat(update.Seen, update.Final) {
		if !l.has(in, true) && isValidInput(l.game, in) {
			l.byTick[in.Tick] = append(l.byTick[in.Tick], ledgerEntry{Input: in, stands: true, punctual: in.Tick >= present})
		}
	}
	for tick := l.finalBefore; tick < min(update.FinalBefore, feedPlayTicks); tick++ {
		l.withdraw(tick, func(in sim.Input) bool { return !holdsInput(update.Final, in) })
	}
	l.finalBefore = max(l.finalBefore, update.FinalBefore)
}

func (l *inputLedger) withdraw(tick sim.Tick, gone func(sim.Input) bool) {
	for i, e := range l.byTick[tick] {
		l.byTick[tick][i].stands = e.stands && !gone(e.Input)
	}
}

func (l *inputLedger) has(in sim.Input, standing bool) bool {
	return slices.ContainsFunc(l.byTick[in.Tick], func(e ledgerEntry) bool { return sameFeedInput(e.Input, in) && (e.stands || !standing) })
}

func holdsInput(inputs []sim.Input, in sim.Input) bool {
	return slices.ContainsFunc(inputs, func(other sim.Input) bool { return sameFeedInput(in, other) })
}

// check takes the inputs that a layer ran from since up to its tick. None may be invented, and none that came in time may be missing.
// When no layer has anything left to carry up, they are exactly those that stand.
func (l *inputLedger) check(layer sim.Layer, since sim.Tick, ran []sim.Input, calm bool) error {
	if since > l.finalBefore || layer.Role == sim.Bottom && layer.Tick > l.finalBefore {
		return fmt.Errorf("takes ticks for final that are not: only those before %d are", l.finalBefore)
	}
	for _, in := range ran {
		if !l.has(in, calm) {
			return fmt.Errorf("ran %+v, which does not stand (calm: %v)", in, calm)
		}
	}
	for tick := since; tick < min(layer.Tick, feedPlayTicks); tick++ {
		for _, e := range l.byTick[tick] {
			if e.stands && (calm || e.punctual) && !holdsInput(inputsBetween(ran, tick, tick+1), e.Input) {
				return fmt.Errorf("did not run %+v (calm: %v)", e, calm)
			}
		}
	}
	return nil
}

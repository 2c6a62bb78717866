package feed

import (
	"cmp"
	"maps"
	"slices"

	"github.com/thermocline/thermocline/sim"
)

// maxVerdicts is how many decided effects are remembered, in case an engine runs their ticks again.
const maxVerdicts = 1 << 16

// Ledger keeps an engine's promise about effects across the engines that replace it. The next one may start
// earlier, and report again what is decided, or later, and never come to what is predicted.
// The zero value is empty. Use it from one goroutine.
type Ledger struct {
	open      map[sim.ID]sim.Effect
	inherited []sim.Effect // open when the engine was replaced, by tick
	decided   map[sim.ID]bool
	verdicts  []sim.ID // the keys of decided, oldest first
}

// Replace says that reports come from another engine from now on.
func (l *Ledger) Replace() {
	l.inherited = slices.SortedFunc(maps.Values(l.open), func(a, b sim.Effect) int {
		return cmp.Or(cmp.Compare(a.Tick, b.Tick), cmp.Compare(a.ID, b.ID))
	})
}

// Enter takes all of an engine's new reports and where its Bottom stands, and returns those that are news.
// It cancels what an earlier engine predicted and this one has passed without confirming.
func (l *Ledger) Enter(reports []sim.Effect, bottom sim.Tick) (news []sim.Effect) {
	if l.open == nil {
		l.open, l.decided = map[sim.ID]sim.Effect{}, map[sim.ID]bool{}
	}
	for _, report := range reports {
		if _, isOpen := l.open[report.ID]; !isOpen && !l.decided[report.ID] {
			predicted := report
			predicted.Status = sim.Predicted
			l.open[report.ID], news = predicted, append(news, predicted)
		}
		if report.Status != sim.Predicted {
			news = l.decide(news, report)
		}
	}
	for ; len(l.inherited) > 0 && l.inherited[0].Tick < bottom; l.inherited = l.inherited[1:] {
		l.inherited[0].Status = sim.Cancelled
		news = l.decide(news, l.inherited[0])
	}
	return news
}

// decide appends the verdict to news if its effect is open.
func (l *Ledger) decide(news []sim.Effect, verdict sim.Effect) []sim.Effect {
	if _, isOpen := l.open[verdict.ID]; !isOpen {
		return news
	}
	delete(l.open, verdict.ID)
	if len(l.verdicts) == maxVerdicts {
		delete(l.decided, l.verdicts[0])
		l.verdicts = l.verdicts[1:]
	}
	l.decided[verdict.ID], l.verdicts = true, append(l.verdicts, verdict.ID)
	return append(news, verdict)
}

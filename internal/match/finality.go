package match

import "time"

// horizon is the age by which a round should be final.
const horizon = 500 * time.Millisecond

// Finality sums up the time from a round's first tick until it and all before it were final.
type Finality struct{ P50, P99, Max time.Duration }

// finality counts final rounds by their age in milliseconds, which the clock's limit bounds.
type finality struct {
	byAge        [maxOpenRounds*roundLength/time.Millisecond + 1]uint64
	rounds, late uint64
}

func (f *finality) add(age time.Duration) {
	f.byAge[max(age, 0)/time.Millisecond]++
	f.rounds++
	if age > horizon {
		f.late++
	}
}

// due returns how many rounds have reached the horizon, and how many of those were final by then.
func (f *finality) due(matchTime time.Duration) (due, byHorizon uint64) {
	if matchTime < horizon {
		return 0, 0
	}
	due = uint64(roundAt(matchTime-horizon)) + 1
	return due, min(due, f.rounds) - f.late
}

func (f *finality) summary() Finality {
	return Finality{P50: f.percentile(50), P99: f.percentile(99), Max: f.percentile(100)}
}

func (f *finality) percentile(percent uint64) time.Duration {
	var seen uint64
	for age, rounds := range &f.byAge {
		if seen += rounds; seen*100 >= f.rounds*percent {
			return time.Duration(age) * time.Millisecond
		}
	}
	panic("match: the finality counts do not add up")
}

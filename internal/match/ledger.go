package match

import (
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/wire"
)

const (
	// maxOpenRounds is how far voting and the clock may run ahead of finality.
	maxOpenRounds = 100
	// keptRounds is how far behind a member may fall and still fetch what it missed: 30 seconds.
	keptRounds = 1500
)

// ledger holds the rounds that are open, and the certificates of the last that are final.
type ledger struct {
	first        consensus.Round // the first that is not final
	open         [maxOpenRounds]*round
	certificates [keptRounds]wire.RoundAnswer
}

// end is the first round that may not be opened yet.
func (l *ledger) end() consensus.Round { return l.first + maxOpenRounds }

func (l *ledger) clockLimit() time.Duration { return startOf(l.end()) }

// get returns a round that has been opened and is not final, or nil.
func (l *ledger) get(number consensus.Round) *round {
	if number < l.first || number >= l.end() {
		return nil
	}
	return l.open[number%maxOpenRounds]
}

// close makes the first round final.
func (l *ledger) close(certificate wire.RoundAnswer) {
	l.open[l.first%maxOpenRounds], l.certificates[l.first%keptRounds] = nil, certificate
	l.first++
}

// certificate returns the batches and the precommits of a final round, if they are still kept.
func (l *ledger) certificate(number consensus.Round) (wire.RoundAnswer, bool) {
	return l.certificates[number%keptRounds], number < l.first && number >= l.first-keptRounds
}

// round returns an open round, and opens it if need be. It returns nil for one that is final or too far ahead.
func (m *Match) round(number consensus.Round) *round {
	l := &m.ledger
	if number < l.first || number >= l.end() {
		return nil
	}
	slot := &l.open[number%maxOpenRounds]
	if *slot == nil {
		*slot = newRound(number, m.membership.at(number), m.self.Key)
		for _, p := range m.peers {
			if p.proof != nil {
				(*slot).markLiar(p.Key)
			}
		}
	}
	return *slot
}

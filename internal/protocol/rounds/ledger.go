package rounds

import (
	"iter"
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/sim"
)

// KeptRounds is how far behind a member may fall and still fetch what it missed: 30 seconds.
const KeptRounds = 1500

// maxPins bounds for how many evicted members certificates are kept longer than that.
const maxPins = 4

// Config is what a [Ledger] is given.
type Config struct {
	History *roster.History
	Seat    roster.Seat
	Pledges *Pledges
	Send    wire.Send
	// World is appended the inputs of others' batches as they are seen, and of all batches as they are withdrawn.
	World *sim.Update
	// Proven is called with the first proof that a member lies.
	Proven func(wire.Proof)
}

// Ledger holds the rounds that are open, and the certificates of the last that are final.
type Ledger struct {
	config Config

	first        consensus.Round // the first that is not final
	kept         consensus.Round // how many certificates there are of the rounds before it
	open         [wire.MaxOpenRounds]*round
	certificates [KeptRounds]wire.Certificate
	pinned       [][]wire.Certificate // runs of older ones, oldest first

	self    *sender
	senders []*sender   // those whom the history calls known
	cast    []wire.Vote // this member's, and not yet in a beat

	answeredAt time.Duration            // when an answer last completed a round
	noQuorumAt time.Duration            // when fewer than a quorum were last heard
	told       map[told]consensus.Round // with which it went
	toldSince  time.Duration

	stretches []stretch // those under way
	// The last ones have asked for all rounds between these two, and a further one need not repeat their beats.
	stretchedFrom, stretchedTo consensus.Round
}

// sender is what the ledger keeps of one member beyond any round.
type sender struct {
	key   wire.Key
	early []earlyBeat
	proof *wire.Proof // that it lies

	answersUntil time.Duration // It has just answered a request for a stretch.
	shunnedUntil time.Duration // It has been slow over one, or lacked its rounds.
	shunnedFor   time.Duration
}

// NewLedger returns a ledger that stands at round 0, and knows no member until [Ledger.SetMembers].
func NewLedger(config Config) *Ledger {
	return &Ledger{config: config, self: &sender{key: config.Seat.Key}}
}

// SetMembers brings the members in line with the history, and forgets those who have long gone.
func (l *Ledger) SetMembers() {
	var senders []*sender
	for _, member := range l.config.History.Known(l.first) {
		known := l.sender(member.Key)
		switch {
		case member.Key == l.self.key:
			known = l.self
		case known == nil:
			known = &sender{key: member.Key}
		}
		senders = append(senders, known)
	}
	l.senders = senders
}

func (l *Ledger) sender(key wire.Key) *sender {
	for _, s := range l.senders {
		if s.key == key {
			return s
		}
	}
	return nil
}

// First returns the first round that is not final.
func (l *Ledger) First() consensus.Round { return l.first }

// End returns the first round that may not be opened yet.
func (l *Ledger) End() consensus.Round { return l.first + wire.MaxOpenRounds }

// Oldest returns the first round whose certificate is kept.
func (l *Ledger) Oldest() consensus.Round { return l.first - l.kept }

// VotesIn reports whether this peer sends a batch and votes in a round.
func (l *Ledger) VotesIn(number consensus.Round) bool {
	return l.config.Seat.VotesIn(l.config.History, number)
}

// get returns a round that has been opened and is not final, or nil.
func (l *Ledger) get(number consensus.Round) *round {
	if number < l.first || number >= l.End() {
		return nil
	}
	return l.open[number%wire.MaxOpenRounds]
}

// opened returns a round, and opens it if need be. It returns nil for one that is final or too far ahead.
func (l *Ledger) opened(number consensus.Round) *round {
	if number < l.first || number >= l.End() {
		return nil
	}
	if r := l.get(number); r != nil {
		return r
	}
	voters, self := l.config.History.At(number), consensus.Observer
	if l.VotesIn(number) {
		self = voters.Position(l.self.key)
	}
	r := newRound(number, voters, self)
	l.open[number%wire.MaxOpenRounds] = r
	for _, s := range l.senders {
		if s.proof != nil {
			r.markLiar(s.key)
		}
	}
	l.restore(r)
	return r
}

// all yields the open rounds that hold anything, in order.
func (l *Ledger) all() iter.Seq[*round] {
	return func(yield func(*round) bool) {
		for number := l.first; number < l.End(); number++ {
			if r := l.get(number); r != nil && !yield(r) {
				return
			}
		}
	}
}

// Decided returns the first open round's value and certificate, once it can be closed.
func (l *Ledger) Decided() (consensus.Value, wire.Certificate, bool) {
	r := l.get(l.first)
	if r == nil {
		return consensus.Value{}, wire.Certificate{}, false
	}
	return r.certificate()
}

// Close makes the first round final. The caller applies it to the history, and then calls [Ledger.ApplyEarly].
func (l *Ledger) Close(certificate wire.Certificate) {
	l.open[l.first%wire.MaxOpenRounds] = nil
	l.first++
	l.Keep(certificate)
}

// Keep takes the certificates of the rounds just before the first, in order.
func (l *Ledger) Keep(certificate wire.Certificate) {
	l.certificates[certificate.Round%KeptRounds] = certificate
	l.kept = min(l.kept+1, KeptRounds)
}

// Jump makes all rounds before a later one final, with no certificates. Those that stay open keep their votes.
func (l *Ledger) Jump(first consensus.Round) {
	for i, r := range l.open {
		if r != nil && r.number < first {
			l.open[i] = nil
		}
	}
	l.first, l.kept = first, 0
}

// Since returns the certificates of all final rounds from one on, if they are still kept.
func (l *Ledger) Since(from consensus.Round) ([]wire.Certificate, bool) {
	if from < l.Oldest() {
		return nil, false
	}
	var certificates []wire.Certificate
	for number := from; number < l.first; number++ {
		certificates = append(certificates, l.certificates[number%KeptRounds])
	}
	return certificates, true
}

// Run returns the certificates of at most so many rounds from one on, kept or pinned, and how many there are in all.
func (l *Ledger) Run(from consensus.Round, most int) (certificates []wire.Certificate, held int) {
	for number := from; len(certificates) < most; number++ {
		certificate, final := l.certificate(number)
		if !final {
			break
		}
		certificates = append(certificates, certificate)
	}
	if from >= l.Oldest() {
		return certificates, int(max(l.first-from, 0))
	}
	return certificates, len(certificates)
}

// Pin keeps the certificates of the rounds that were open, or had a batch, at a member when it fell silent. However late
// it wakes, it can then learn what became of its last inputs.
func (l *Ledger) Pin(open consensus.Round) {
	run, _ := l.Since(open)
	if len(run) > 0 {
		run = slices.Clone(run[:min(len(run), int(wire.MaxOpenRounds+wire.RoundAt(wire.MaxLead)))])
		l.pinned = append(l.pinned[max(len(l.pinned)+1-maxPins, 0):], run)
	}
}

// certificate returns that of a final round, if it is kept or pinned.
func (l *Ledger) certificate(number consensus.Round) (wire.Certificate, bool) {
	if number < l.first && number >= l.Oldest() {
		return l.certificates[number%KeptRounds], true
	}
	for _, run := range l.pinned {
		if i := number - run[0].Round; i >= 0 && i < consensus.Round(len(run)) {
			return run[i], true
		}
	}
	return wire.Certificate{}, false
}

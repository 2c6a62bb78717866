package rounds

import (
	"cmp"
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/retry"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	askRoundEvery = 100 * time.Millisecond
	// finalElsewhereGrace lets the beats arrive that made a round final at another member.
	finalElsewhereGrace = 40 * time.Millisecond
	// overdueAfter catches a round whose beats were lost for longer than their senders keep them, as in a partition.
	overdueAfter     = 1200 * time.Millisecond
	maxRoundsPerBeat = 16

	// So many rounds are asked for at a time. The oldest hold up the rest: the others are asked for again ever more
	// seldom, up to maxDoublings.
	maxRoundsAsked = 32
	oldestRounds   = 2
	maxDoublings   = 4
	// mendingGrace outlasts the stall of a lossy link, which rounds would only prolong. Without loss, no round waits for
	// beats longer than longestMending, so that the open rounds still pass faster than time.
	mendingGrace   = 700 * time.Millisecond
	longestMending = 1500 * time.Millisecond
	// lossyMending is the wait on a lossy link. Its congestion window has no room for rounds beside the beats, so an
	// answer would make more beats late, and more rounds be asked for.
	lossyMending = 3 * time.Second
	// A round that comes to splitView has been voted on by a quorum, who may hold different batches.
	splitView consensus.View = 1
	// longestAnswer is when a request is made again even though answers to others keep coming.
	longestAnswer = time.Second
	// toldLasts is how long an asker is taken to hold what it was sent.
	toldLasts = time.Second
)

// Helpers is whom a ledger may ask for rounds, and what their beats say.
type Helpers struct {
	Keys        []wire.Key // nearest first
	RoundTrip   time.Duration
	Room        bool            // their links are not congested
	Furthest    consensus.Round // before which all rounds are final at some member
	Final       consensus.Round // the same, at an honest member
	Ahead       []wire.Key      // who can be asked for the open rounds before that
	QuorumHeard bool
	Mending     bool // an honest member's beats are coming late, and may well complete the rounds
	Lossy       bool // links have just lost beats in spite of their repeats
	Paused      bool // the clock stands, and no beats are being asked for
	CatchingUp  bool // long runs of beats are coming, and making rounds final
	Forwarded   bool // some member's beats are coming by a detour
}

// fetch is what has been asked for one round.
type fetch struct {
	voters, anyone   asking
	neededAt         time.Duration // when there first was cause to ask; 0 before
	finalElsewhereAt time.Duration // when that was first heard; 0 before
	view             consensus.View
	viewSince        time.Duration
	stretched        bool // It has been asked for in a stretch.
}

// asking is one kind of request for a round.
type asking struct {
	retry.Rotation
	askedAt time.Duration // 0 before the first
}

// due reports whether to ask again. While other rounds are being answered, this one is most likely waiting its turn.
func (a *asking) due(now, answeredAt, wait time.Duration, oldest bool) bool {
	if !oldest && a.Asked > 1 {
		wait <<= min(a.Asked-1, maxDoublings)
	}
	return a.askedAt == 0 || now >= retry.After(max(a.askedAt, min(answeredAt, a.askedAt+longestAnswer)), wait)
}

// Fetch asks for the batches and votes of the oldest rounds that repair by the numbers of beats has not completed.
func (l *Ledger) Fetch(now time.Duration, helpers Helpers) {
	wait := max(askRoundEvery, helpers.RoundTrip+2*wire.RoundLength)
	if !helpers.QuorumHeard {
		l.noQuorumAt = now
	}
	l.reviewStretches(now, helpers)
	// Beats take half the bytes that rounds do, but an answer that has completed a round shows that some are gone.
	if helpers.CatchingUp && now-l.answeredAt > longestMending {
		return
	}
	l.askForStretches(now, helpers)
	if len(helpers.Keys) == 0 {
		return
	}
	allowed, place := maxRoundsPerBeat, 0
	if !helpers.Room {
		allowed = 1
	}
	for r := range l.all() {
		if r.fetch.finalElsewhereAt == 0 && r.endedAt != 0 && r.number < helpers.Furthest {
			r.fetch.finalElsewhereAt = now
		}
		if l.awaitsStretch(r, helpers.Final) {
			continue
		}
		leads, stuck := r.leads(helpers.Keys), r.isStuck(now, l.noQuorumAt)
		// A round that goes from leader to leader is getting its votes. Answers would mostly repeat them, and take the
		// line from the batch that holds everybody up.
		voting := r.isVotedOnUnderLeaders(now)
		stuck = stuck && (!voting || place < oldestRounds)
		if len(leads) == 0 && !stuck {
			continue
		}
		place++
		r.fetch.neededAt = cmp.Or(r.fetch.neededAt, now)
		oldest := place <= oldestRounds
		if allowed <= 0 || place > maxRoundsAsked || now-r.fetch.neededAt < helpers.patience(r, oldest) {
			continue
		}
		if voters := &r.fetch.voters; len(leads) > 0 && voters.due(now, l.answeredAt, wait, oldest) {
			next := retry.Next(&voters.Rotation, leads)
			l.config.Send(next.voter, wire.RoundRequest{Round: r.number, Value: next.value, Only: next.value.Mask &^ r.batches.from})
			voters.askedAt = now
			allowed--
		}
		if anyone := &r.fetch.anyone; stuck && anyone.due(now, l.answeredAt, wait, oldest && !voting) {
			decision, _ := r.instance.Decision()
			l.config.Send(retry.Next(&anyone.Rotation, helpers.Keys), wire.RoundRequest{Round: r.number, Value: decision.Value})
			anyone.askedAt = now
			allowed--
		}
	}
}

// patience returns how long a round waits for late beats, which take fewer bytes than it does.
func (h *Helpers) patience(r *round, oldest bool) time.Duration {
	switch {
	case r.number+wire.RoundAt(longestMending) < h.Furthest:
		return 0 // It has waited so long already, before this peer could open it.
	case h.Paused:
		return 0 // There is no horizon to spare, and no beat to wait for.
	case h.Mending && h.Lossy:
		return lossyMending
	case r.instance.View() >= splitView && h.Mending:
		return h.RoundTrip // A quorum's beats are coming, and what is missing may be in none that a liar has published.
	case h.Mending && oldest:
		return min(h.RoundTrip+mendingGrace, longestMending)
	case h.Mending:
		return longestMending
	case h.Forwarded:
		return h.RoundTrip
	}
	return 0
}

// Expect counts the rounds before one as ended, whatever the clock says, so that they are fetched.
func (l *Ledger) Expect(now time.Duration, before consensus.Round) {
	for number := l.first; number < min(before, l.End()); number++ {
		r := l.opened(number)
		r.endedAt = cmp.Or(r.endedAt, now)
	}
}

// lead is a member whose prevote names batches that are not held.
type lead struct {
	voter wire.Key
	value consensus.Value
}

// leads returns those among the helpers, while the round is not decided.
func (r *round) leads(helpers []wire.Key) (leads []lead) {
	if _, decided := r.instance.Decision(); decided {
		return nil
	}
	for value, voters := range r.instance.Lacking() {
		for voter := range voters.All() {
			if key := r.roster.Members[voter].Key; slices.Contains(helpers, key) {
				leads = append(leads, lead{key, value})
			}
		}
	}
	return leads
}

// isStuck reports whether any peer may know what this round needs. Without a quorum, only one that has finished it does.
// A quorum that has just returned gets time to finish the rounds by its beats.
func (r *round) isStuck(now, noQuorumAt time.Duration) bool {
	if decision, decided := r.instance.Decision(); decided {
		return !r.instance.Holds(decision.Value)
	}
	if r.fetch.finalElsewhereAt != 0 && now-r.fetch.finalElsewhereAt >= finalElsewhereGrace {
		return true
	}
	overdue := r.endedAt != 0 && now-max(r.endedAt, noQuorumAt) >= overdueAfter
	return overdue || now > noQuorumAt && r.instance.View() >= consensus.FirstLedView
}

// isVotedOnUnderLeaders reports whether nobody is known to have decided a round, and its led views still change.
func (r *round) isVotedOnUnderLeaders(now time.Duration) bool {
	f, view := &r.fetch, r.instance.View()
	if view != f.view {
		f.view, f.viewSince = view, now
	}
	_, decided := r.instance.Decision()
	longestView := overdueAfter + wire.RoundLength<<min(view, consensus.FirstLedView+maxDoublings)
	return view >= consensus.FirstLedView && !decided && f.finalElsewhereAt == 0 && now-f.viewSince < longestView
}

// Answer sends a final round's certificate, or what is wanted of an open round.
func (l *Ledger) Answer(now time.Duration, asker wire.Key, request wire.RoundRequest) {
	certificate, final := l.certificate(request.Round)
	switch r := l.get(request.Round); {
	case final:
		l.config.Send(asker, certificate)
	case r == nil:
	case request.Only == 0:
		l.config.Send(asker, r.answer(request.Value, l.newsFor(now, asker, r)))
	case request.Only&r.batches.from != 0:
		l.config.Send(asker, wire.Beats(r.batches.list(request.Only&r.batches.from)))
	}
}

// told is a beat that an asker has lately been sent for its votes.
type told struct {
	asker wire.Key
	beat  *wire.Beat
}

// newsFor returns a test of whether a beat is worth sending to an asker. One beat has votes in many rounds, and to send
// it for each would fill any line. It stays with the round that it was first told with, since a newer answer may take
// the place of an older. The first open round holds up the rest, and so is always told in full.
func (l *Ledger) newsFor(now time.Duration, asker wire.Key, r *round) func(*wire.Beat) bool {
	if l.told == nil || now-l.toldSince > toldLasts {
		l.told, l.toldSince = map[told]consensus.Round{}, now
	}
	return func(beat *wire.Beat) bool {
		with, wasTold := l.told[told{asker, beat}]
		if !wasTold {
			l.told[told{asker, beat}] = r.number
		}
		return r.number == l.first || beat.Sender != asker && (!wasTold || with == r.number)
	}
}

// TakeAnswer takes an answer's votes and batches as wholes. A liar can use up its own share of a round's storage, but
// that keeps out neither a whole quorum nor a whole value. The caller then applies each of the beats for all else that it says.
func (l *Ledger) TakeAnswer(now time.Duration, answer wire.RoundAnswer) {
	r := l.opened(answer.Round)
	if r == nil {
		return
	}
	_, _, wasComplete := r.certificate()
	votes := l.groupVotes(r, answer.Votes)
	for i := range votes {
		r.addVote(&votes[i], l.Accuse)
	}
	var batches evidence
	for _, beat := range answer.Batches {
		if member := l.positionOf(r, beat); member != consensus.Observer && beat.BatchOf(r.number) != nil {
			batches.add(member, beat)
			r.addBatch(member, beat, l.Accuse)
		}
	}
	r.addValue(batches)
	l.step(now, r)
	if _, _, complete := r.certificate(); complete && !wasComplete {
		l.answeredAt = now
	}
	for member := range batches.from.All() {
		l.show(r, member)
	}
}

// groupVotes collects, for each vote in a round, all who cast it in the given beats.
func (l *Ledger) groupVotes(r *round, beats []*wire.Beat) []signedVote {
	var groups []signedVote
	places := map[consensus.Vote]int{}
	for _, beat := range beats {
		member := l.positionOf(r, beat)
		for _, vote := range beat.Votes {
			if vote.Round != r.number || member == consensus.Observer {
				continue
			}
			if _, known := places[vote.Vote]; !known {
				places[vote.Vote] = len(groups)
				groups = append(groups, signedVote{vote: vote.Vote})
			}
			groups[places[vote.Vote]].add(member, beat)
		}
	}
	return groups
}

func (l *Ledger) positionOf(r *round, beat *wire.Beat) consensus.Member {
	if beat.Match != l.config.History.Manifest().ID() || beat.Number == 0 {
		return consensus.Observer
	}
	return r.roster.Position(beat.Sender)
}

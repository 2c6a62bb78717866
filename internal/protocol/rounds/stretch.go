package rounds

import (
	"cmp"
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	// A peer turns to stretches at once if it is farLagRounds behind, and from leastLagRounds if beats have not helped.
	leastLagRounds = wire.RoundsPerSecond / 2
	farLagRounds   = 3 * leastLagRounds
	// batchesPerStretch keeps an answer to about two packets on a line, since it leaves in one burst.
	batchesPerStretch = 16
	// A stretch is given up once its helper has answered nothing for a round trip and stretchSilence, or after
	// longestStretch whatever it does.
	stretchSilence = 1200 * time.Millisecond
	longestStretch = 4 * time.Second
	// One that holds up the rest gets only shortestStretch, while another helper stands idle.
	shortestStretch = 1200 * time.Millisecond
	// Its helper is then asked only if there is no other: for firstShun, since its line may merely be thin, and twice as
	// long each time that it fails again within longestShun.
	firstShun   = 250 * time.Millisecond
	longestShun = 16 * time.Second
)

// stretch is a request for some final rounds in a row. A beat is in several certificates and travels only once in the
// answer, which so takes a quarter of the bytes that the rounds would one by one.
type stretch struct {
	wire.FinalsRequest
	helper           wire.Key
	askedAt, heardAt time.Duration // the latter is of any answer from the helper since
}

func (s *stretch) end() consensus.Round { return s.From + consensus.Round(s.Count) }

// CatchesUpByStretches reports whether stretches are under way or due, given the round before which all are final
// elsewhere. They bring the same beats as requests for gaps would.
func (l *Ledger) CatchesUpByStretches(finalBefore consensus.Round) bool {
	return len(l.stretches) > 0 || finalBefore-l.first >= farLagRounds
}

// AnswersStretches reports whether a member has just answered a request for one.
func (l *Ledger) AnswersStretches(now time.Duration, key wire.Key) bool {
	return now < l.sender(key).answersUntil
}

// awaitsStretch reports whether a round's turn is yet to come, or some of its beats may be in an answer that is under way.
func (l *Ledger) awaitsStretch(r *round, finalBefore consensus.Round) bool {
	if !r.fetch.stretched {
		return len(l.stretches) > 0 && r.number < finalBefore
	}
	return slices.ContainsFunc(l.stretches, func(s stretch) bool { return s.From <= r.number && r.number < s.end()+wire.MaxSharedFinals })
}

// reviewStretches forgets those that are overdue, or needed no more.
func (l *Ledger) reviewStretches(now time.Duration, helpers Helpers) {
	someoneIdles := slices.ContainsFunc(helpers.Ahead, func(helper wire.Key) bool { return l.burdenOf(now, helper) == 0 })
	l.stretches = slices.DeleteFunc(l.stretches, func(s stretch) bool {
		age := now - s.askedAt - helpers.RoundTrip
		holdsUp := age > shortestStretch && s.From <= l.first && someoneIdles
		overdue := holdsUp || age > longestStretch || now-s.heardAt > helpers.RoundTrip+stretchSilence
		if overdue && s.end() > l.first {
			l.shun(now, s.helper)
			l.markStretched(s, false)
		}
		return overdue || s.end() <= l.first
	})
}

func (l *Ledger) shun(now time.Duration, key wire.Key) {
	helper := l.sender(key)
	if helper == nil || now < helper.shunnedUntil {
		return
	}
	if now > helper.shunnedUntil+longestShun {
		helper.shunnedFor = 0
	}
	helper.shunnedFor = min(max(2*helper.shunnedFor, firstShun), longestShun)
	helper.shunnedUntil = now + helper.shunnedFor
}

// burdenOf returns how many stretches a helper owes, and more than any can if it is shunned.
func (l *Ledger) burdenOf(now time.Duration, helper wire.Key) (stretches int) {
	if now < l.sender(helper).shunnedUntil {
		stretches = wire.MaxOpenRounds
	}
	for _, s := range l.stretches {
		if s.helper == helper {
			stretches++
		}
	}
	return stretches
}

func (l *Ledger) markStretched(s stretch, stretched bool) {
	for number := max(s.From, l.first); number < s.end(); number++ {
		l.opened(number).fetch.stretched = stretched
	}
}

func (l *Ledger) wantsStretches(helpers Helpers) bool {
	if helpers.Final-l.first < leastLagRounds || len(helpers.Ahead) == 0 {
		return false
	}
	first := l.opened(l.first).fetch
	return l.CatchesUpByStretches(helpers.Final) || first.stretched || first.anyone.askedAt != 0
}

// askForStretches asks once for each open round that is final elsewhere. One that its answer leaves incomplete is
// then asked for by itself.
func (l *Ledger) askForStretches(now time.Duration, helpers Helpers) {
	if !l.wantsStretches(helpers) {
		return
	}
	most := batchesPerStretch / len(l.config.History.At(l.first).Members)
	for from := l.first; from < min(helpers.Final, l.End()); {
		count := 0
		for count < most && l.lacksStretch(from+consensus.Round(count), helpers.Final) {
			count++
		}
		end := from + consensus.Round(count)
		if count == most || count > 0 && end < l.End() { // A short one at the end waits for more rounds to open.
			l.askForStretch(now, wire.FinalsRequest{From: from, Count: count}, helpers.Ahead)
		}
		from = max(end, from+1)
	}
}

func (l *Ledger) lacksStretch(number, finalBefore consensus.Round) bool {
	if number >= min(finalBefore, l.End()) {
		return false
	}
	r := l.opened(number)
	if r.fetch.stretched {
		return false
	}
	_, _, complete := r.certificate()
	return !complete
}

// askForStretch picks the helper that owes least, so that a thin line is asked less often.
func (l *Ledger) askForStretch(now time.Duration, request wire.FinalsRequest, helpers []wire.Key) {
	helper := slices.MinFunc(helpers, func(a, b wire.Key) int { return cmp.Compare(l.burdenOf(now, a), l.burdenOf(now, b)) })
	if request.From != l.stretchedTo {
		l.stretchedFrom = request.From
	}
	request.Shared = int(min(request.From-l.stretchedFrom, wire.MaxSharedFinals))
	asked := stretch{request, helper, now, now}
	l.stretches, l.stretchedTo = append(l.stretches, asked), asked.end()
	l.markStretched(asked, true)
	l.config.Send(helper, request)
}

// TakeStretch notes the answer to a request for a stretch. The caller applies its beats like any others.
func (l *Ledger) TakeStretch(now time.Duration, from wire.Key, answer wire.Finals) {
	i := slices.IndexFunc(l.stretches, func(s stretch) bool { return s.helper == from && s.FinalsRequest == answer.Of })
	if i < 0 {
		return
	}
	l.stretches = slices.Delete(l.stretches, i, i+1)
	if len(answer.Rounds) < answer.Of.Count {
		l.shun(now, from)
		return
	}
	if helper := l.sender(from); helper != nil {
		helper.answersUntil = now + stretchSilence
	}
	for i := range l.stretches {
		if l.stretches[i].helper == from {
			l.stretches[i].heardAt = now
		}
	}
}

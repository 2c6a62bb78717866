package beats

import (
	"math/bits"
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/retry"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	// An answer takes a round trip and answerSlack, and on a thin line timePerBeat for each beat before or in it.
	answerSlack = 2 * wire.RoundLength
	timePerBeat = 20 * time.Millisecond
	// beatsPerPacket is the most that can be waited for between two packets of an answer.
	beatsPerPacket = 16

	maxRequestsPerSender = 4
	// maxGuessesPerSender bounds those for beats that may turn out to be too old.
	maxGuessesPerSender = 1
	// owedPerMember, times the members, is how many beats one helper may be asked for at a time. So a helper with a
	// thin line is asked less often, and little waits there.
	owedPerMember = 16

	// adjoinsWithin is how long before the first open round a beat may be for those after it to be taken as needed.
	adjoinsWithin = time.Second
	// longPauseBeats is what a member signs in two seconds of a pause.
	longPauseBeats = wire.RoundsPerSecond
	// answerBytes is what one packet on a line has room for. A longer answer is split, so that it can be paced.
	answerBytes = 1200
)

// gaps is what has been asked for of one member's missing beats.
type gaps struct {
	requests []gapRequest
	helpers  retry.Rotation
	hopeAt   time.Duration // when none was missing, or one last came
	adjoins  bool          // the last request was for beats that let the first open round close
	failed   bool          // the member or its forwarder has left a request unanswered
}

type gapRequest struct {
	wire.GapRequest // less what has come
	helper          *Member
	sentAt          time.Duration
	place           int // how many beats the helper owed then, with these
}

func (r *gapRequest) wants(number uint64) bool {
	return number >= r.First && r.Missing>>(number-r.First)&1 != 0
}

// overdue reports whether to ask another. A helper that owes many and keeps answering is busy, and to ask
// twice would only fill its line. A liar could seem busy for ever, so that too has a limit.
func (r *gapRequest) overdue(now time.Duration) bool {
	if r.place < beatsPerPacket {
		return now >= retry.After(r.sentAt, max(r.helper.RoundTrip(now)+answerSlack/2, answerSlack))
	}
	wait := func(beats int) time.Duration {
		return r.helper.RoundTrip(now) + answerSlack + time.Duration(beats-1)*timePerBeat
	}
	silent := now >= retry.After(max(r.sentAt, r.helper.repair.answeredAt), wait(beatsPerPacket))
	return silent || now-r.sentAt > 2*wait(r.place)
}

// NoteAnswer tells the exchange that a neighbour has sent beats that it was asked for, now or earlier.
func (e *Exchange) NoteAnswer(now time.Duration, from wire.Key) {
	if helper := e.Member(from); helper != nil {
		helper.repair.answeredAt = now
	}
}

func (g *gaps) asksFor(number uint64) bool {
	return slices.ContainsFunc(g.requests, func(r gapRequest) bool { return r.wants(number) })
}

// noteArrival takes a sender's new beat off the requests that name it.
func (g *gaps) noteArrival(now time.Duration, number uint64) {
	for i := range g.requests {
		if r := &g.requests[i]; r.wants(number) {
			r.Missing &^= 1 << (number - r.First)
			g.hopeAt = now
		}
	}
}

// reviewGapRequests forgets those that are answered or overdue, and counts what each helper still owes.
func (e *Exchange) reviewGapRequests(now time.Duration) {
	for _, member := range e.members {
		member.repair.owedBeats = 0
	}
	for _, member := range e.members {
		g := &member.repair.gaps
		g.requests = slices.DeleteFunc(g.requests, func(r gapRequest) bool {
			overdue := r.Missing != 0 && r.overdue(now)
			if overdue && (r.helper == member || r.helper == member.repair.forwarder) {
				g.failed = true
			}
			return overdue || r.Missing == 0
		})
		for _, r := range g.requests {
			r.helper.repair.owedBeats += bits.OnesCount32(r.Missing)
		}
	}
}

// askForGap asks the next helper that is not busy for missing beats that nobody is being asked for.
func (e *Exchange) askForGap(now time.Duration, sender *Member, helpers []*Member, firstOpen consensus.Round) {
	g := &sender.repair.gaps
	hasNoVotes := sender.Open+wire.MaxOpenRounds <= firstOpen // It is behind all the rounds that are open here.
	if hasNoVotes || len(g.requests) == maxRequestsPerSender {
		return
	}
	request, needed := gapOf(sender, firstOpen)
	if !needed && len(g.requests) >= maxGuessesPerSender {
		return
	}
	if request.Missing == 0 {
		if len(g.requests) == 0 {
			*g = gaps{requests: g.requests, hopeAt: now}
		}
		return
	}
	count := bits.OnesCount32(request.Missing)
	if needed && sender.link.heardWithin(now, liveWithin) {
		sender.repair.noteLoss(now, sender, request)
	}
	if count >= beatsPerPacket || sender.repair.forwarder != nil {
		helpers = holdersOf(sender, helpers, firstOpen)
	}
	helper := e.nextHelper(g, helpers)
	if helper == nil {
		return
	}
	helper.repair.owedBeats += count
	g.adjoins = needed
	g.requests = append(g.requests, gapRequest{request, helper, now, helper.repair.owedBeats})
	e.send(helper.Key, request)
}

// holdersOf picks the helpers that are likely to hold a sender's beats. Anybody has a beat that one link lost, but
// after a longer break, or without a link, others may lack them too. Once a likely one has failed, all are asked.
func holdersOf(sender *Member, helpers []*Member, firstOpen consensus.Round) []*Member {
	if sender.repair.gaps.failed {
		return helpers
	}
	source := sender
	if sender.repair.forwarder != nil && !slices.Contains(helpers, sender) {
		source = sender.repair.forwarder
	}
	holders := slices.DeleteFunc(slices.Clone(helpers), func(helper *Member) bool {
		return helper != source && (source != sender || helper.Open <= firstOpen+beatsPerPacket)
	})
	if len(holders) == 0 {
		return helpers
	}
	return holders
}

// nextHelper returns the next one that is not busy, or nil.
func (e *Exchange) nextHelper(g *gaps, helpers []*Member) *Member {
	for range helpers {
		if helper := retry.Next(&g.helpers, helpers); helper.repair.owedBeats < owedPerMember*len(e.members) {
			return helper
		}
	}
	return nil
}

// gapOf names some of a sender's missing beats that can still matter, and are in no request. If the gap begins near
// the first open round they are the oldest, which let rounds close. Otherwise nobody can tell how far back they
// matter, so they are the newest. But no guess is made behind a long pause, whose many beats say nothing.
func gapOf(sender *Member, firstOpen consensus.Round) (request wire.GapRequest, needed bool) {
	oldest := wire.GapRequest{Sender: sender.Key}
	newest := oldest
	var newestMissing uint64
	idleBeats := 0 // held, and newer than all that are missing
	for number := sender.log.highest; number >= max(sender.log.lowest(), sender.FirstBeat); number-- {
		beat := sender.log.get(number)
		switch {
		case beat == nil && !sender.repair.gaps.asksFor(number):
			oldest.Missing = oldest.Missing<<(max(oldest.First, number)-number) | 1
			oldest.First = number
			newestMissing = max(newestMissing, number)
			if newestMissing-number < wire.MaxBeatsPerPacket {
				newest = oldest
			}
		case beat == nil:
		case !isSpent(beat, firstOpen):
			if newestMissing == 0 && len(beat.Batches)+len(beat.Votes) == 0 {
				idleBeats++
			}
		case beat.Clock+adjoinsWithin >= wire.StartOf(firstOpen):
			return oldest, true
		default:
			return newest, false
		}
	}
	if idleBeats >= longPauseBeats {
		return wire.GapRequest{}, false
	}
	return newest, false
}

// isSpent reports whether a beat's votes and batches are all of final rounds. An input delay sends batches ahead of the clock.
func isSpent(beat *wire.Beat, firstOpen consensus.Round) bool {
	sealedUntil := beat.Clock + wire.MaxLead
	if len(beat.Batches) > 0 {
		sealedUntil = wire.StartOf(beat.Batches[len(beat.Batches)-1].Round)
	}
	return max(beat.Clock+wire.Cutoff, sealedUntil) < wire.StartOf(firstOpen)
}

// coming returns how many beats are being asked for, or 0 if none has come for a while.
func (g *gaps) coming(now time.Duration) (beats int) {
	if now-g.hopeAt > mendingLasts {
		return 0
	}
	for _, r := range g.requests {
		beats += bits.OnesCount32(r.Missing)
	}
	return beats
}

// AnswerGap sends those of the wanted beats that are held.
func (e *Exchange) AnswerGap(now time.Duration, from wire.Key, request wire.GapRequest) {
	asker, sender := e.Member(from), e.Member(request.Sender)
	if sender == nil {
		return
	}
	if asker != nil && sender == e.self && asker.link.heardWithin(now, liveWithin) {
		asker.repair.noteLoss(now, sender, request)
	}
	e.sendBeats(from, sender.log.pick(request.First, request.Missing))
}

func (e *Exchange) sendBeats(to wire.Key, beats wire.Beats) {
	for len(beats) > 0 {
		count, bytes := 1, len(beats[0].Bytes())
		for count < len(beats) && bytes+len(beats[count].Bytes()) <= answerBytes {
			bytes += len(beats[count].Bytes())
			count++
		}
		e.send(to, beats[:count])
		beats = beats[count:]
	}
}

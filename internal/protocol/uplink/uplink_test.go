package uplink

import (
	"slices"
	"testing"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/fixture"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	ms          = time.Millisecond
	step        = 100 * ms
	answerBytes = 1000
)

// line is a pace on a line that has so many bytes a second to spare.
type line struct {
	Pace
	now          time.Duration
	spare        int64
	waitingBytes int64
}

// run sends all that the pace allows, if anything is wanted. It returns the rate, and the longest wait on the line.
func (l *line) run(span time.Duration, wanted bool) (rate int64, longest time.Duration) {
	var sentBytes int64
	for end := l.now + span; l.now < end; {
		l.now += wire.RoundLength
		l.waitingBytes = max(l.waitingBytes-l.spare/wire.RoundsPerSecond, 0)
		wait := timeFor(l.waitingBytes, l.spare)
		longest = max(longest, wait)
		if l.now%step == 0 {
			l.Judge(l.now, map[bool]Verdict{false: Clear, true: Full}[wait > 25*ms], 4)
		}
		for wanted && l.take(l.now, answerBytes) {
			l.waitingBytes += answerBytes
			sentBytes += answerBytes
		}
	}
	return sentBytes * int64(time.Second) / int64(span), longest
}

func TestThePaceFindsWhatALineHasToSpareAndKeepsItsQueueShort(t *testing.T) {
	for _, spare := range []int64{40_000, 90_000, 600_000, 2_500_000} {
		l := line{Pace: NewPace(), spare: spare}
		l.run(3*time.Second, true)
		if rate, longest := l.run(20*time.Second, true); rate < spare/2 || longest > 150*ms {
			t.Errorf("with %d bytes a second to spare it sent %d, and they waited up to %v", spare, rate, longest)
		}
	}
}

func TestNoStateOfThePaceOutlastsItsCause(t *testing.T) {
	for _, spare := range []int64{2_000, 2_500_000} {
		l := line{Pace: NewPace(), spare: spare}
		l.run(5*time.Second, true)
		if thin := spare < leastRate; thin && !l.Thin() || l.Jammed() != thin {
			t.Errorf("with %d bytes a second to spare it is %+v", spare, l.Pace)
		}
		l.spare = 2_500_000
		l.run(10*time.Second, false)
		if l.rate != firstRate || l.Thin() || l.Jammed() || !l.Hurry(l.now, 1) {
			t.Errorf("after %d bytes a second to spare it has stayed %+v", spare, l.Pace)
		}
	}
}

func TestAFullLineSlowsThePaceButNeverStopsIt(t *testing.T) {
	l := line{Pace: NewPace(), spare: 100}
	if rate, _ := l.run(20*time.Second, true); rate < leastRate/4 || rate > 2*leastRate || l.Hurry(l.now, 1) {
		t.Errorf("it sent %d bytes a second, and is %+v", rate, l.Pace)
	}
}

func roundAnswer(round consensus.Round) []byte { return wire.RoundAnswer{Round: round}.Bytes() }

// drain returns all that a pace without limit lets leave, and to whom.
func drain(q *Queue, now time.Duration) (askers []byte, answers [][]byte) {
	for to, data := range q.Due(now, &Pace{rate: 1 << 40}) {
		askers, answers = append(askers, to[0]), append(answers, data)
	}
	return askers, answers
}

func TestAskersTakeTurns(t *testing.T) {
	var q Queue
	for i, asker := range []byte("aaabbc") {
		q.Put(0, wire.Key{asker}, roundAnswer(consensus.Round(i)))
	}
	if askers, _ := drain(&q, step); string(askers) != "abcaba" {
		t.Errorf("they were served in the order %s", askers)
	}
}

func TestBeatsDoNotWaitBehindRounds(t *testing.T) {
	var q Queue
	for round := range consensus.Round(50) {
		q.Put(0, wire.Key{1}, roundAnswer(round))
	}
	beats := wire.Beats{}.Bytes()
	q.Put(0, wire.Key{1}, beats)
	if _, answers := drain(&q, step); !slices.Equal(answers[1], beats) {
		t.Errorf("the first two to leave are %x", answers[:2])
	}
}

func TestANewerAnswerTakesThePlaceOfOneThatWaits(t *testing.T) {
	var q Queue
	beat := wire.Beat{Number: 1}.Sign(wire.NewKeyedHash(wire.Key{2}))
	newer := wire.RoundAnswer{Round: 7, Votes: []*wire.Beat{beat}}.Bytes()
	for _, data := range [][]byte{roundAnswer(7), roundAnswer(8), newer, roundAnswer(8)} {
		q.Put(0, wire.Key{1}, data)
	}
	if _, answers := drain(&q, step); !slices.EqualFunc(answers, [][]byte{newer, roundAnswer(8)}, slices.Equal) {
		t.Errorf("it sent %x", answers)
	}
}

// A match that was upgraded answers every knock with its manifest of version 1, and a liar may sign such beats.
func TestPacketsOfVersionOneShareALaneLikeAnyOthers(t *testing.T) {
	var q Queue
	old := fixture.SlowPrevote('a', wire.MatchID{}, 1, consensus.Value{}).Bytes()
	for range 2 * maxLaneAnswers {
		q.Put(0, wire.Key{1}, old)
	}
	if askers, _ := drain(&q, step); len(askers) != 1 {
		t.Errorf("one answer has waited %d times", len(askers))
	}
}

func TestWhatWaitsIsBoundedInNumberAndAge(t *testing.T) {
	var q Queue
	for round := range consensus.Round(2 * maxLaneAnswers) {
		q.Put(0, wire.Key{1}, roundAnswer(round))
	}
	q.PutFresh(0, wire.Key{2}, roundAnswer(0))
	if askers, _ := drain(&q, maxFreshAge+ms); len(askers) != maxLaneAnswers || slices.Contains(askers, 2) {
		t.Errorf("%d answers left", len(askers))
	}
	q.Put(0, wire.Key{1}, roundAnswer(0))
	if askers, _ := drain(&q, maxAnswerAge+ms); len(askers) > 0 {
		t.Error("a stale answer left")
	}
}

func TestAnEarlierRoundOvertakesLaterOnes(t *testing.T) {
	var q Queue
	for _, round := range []consensus.Round{8, 9, 7} {
		q.Put(0, wire.Key{1}, roundAnswer(round))
	}
	if _, answers := drain(&q, step); !slices.EqualFunc(answers, [][]byte{roundAnswer(7), roundAnswer(8), roundAnswer(9)}, slices.Equal) {
		t.Errorf("it sent %x", answers)
	}
}

func TestAnAskerWhoWaitsForEachAnswerDoesNotKeepTheLine(t *testing.T) {
	var q Queue
	for round := range consensus.Round(50) {
		q.Put(0, wire.Key{1}, roundAnswer(round))
	}
	served := map[byte]int{}
	for range 40 {
		q.Put(0, wire.Key{2}, roundAnswer(0))
		for to := range q.Due(step, &Pace{rate: 1 << 40}) {
			served[to[0]]++
			break
		}
	}
	if served[1] != served[2] {
		t.Errorf("they were served %v", served)
	}
}

func TestAMatchThatStandsStillGetsItsAnswersOnAFullLine(t *testing.T) {
	l := line{Pace: NewPace(), spare: 100}
	l.SetStalled(true, 4)
	if rate, _ := l.run(20*time.Second, true); rate < firstRate/2 || rate > firstRate*11/10 {
		t.Errorf("it sent %d bytes a second", rate)
	}
}

func TestRoundsThatTheirAskerHasGotFinalAreNotSent(t *testing.T) {
	var q Queue
	for _, round := range []consensus.Round{7, 8} {
		q.Put(0, wire.Key{'a'}, roundAnswer(round))
		q.Put(0, wire.Key{'b'}, roundAnswer(round))
	}
	q.DropRoundsBefore(wire.Key{'a'}, 8)
	if askers, answers := drain(&q, step); string(askers) != "abb" || !slices.Equal(answers[0], roundAnswer(8)) {
		t.Errorf("it sent %x to %s", answers, askers)
	}
}

func TestAStretchIsDroppedOnlyOnceItsAskerHasAllOfIt(t *testing.T) {
	var q Queue
	for _, from := range []consensus.Round{0, 4} {
		q.Put(0, wire.Key{'a'}, wire.Finals{Of: wire.FinalsRequest{From: from, Count: 4}}.Bytes())
	}
	q.DropRoundsBefore(wire.Key{'a'}, 7)
	if askers, _ := drain(&q, step); len(askers) != 1 {
		t.Errorf("it sent %d answers, want the second", len(askers))
	}
}

func TestOnlyAPaceThatIsUnprovenMakesWayForABacklog(t *testing.T) {
	for rate, want := range map[int64]int64{leastRate: leastRate, firstRate: firstRate / 2, wideRate: wideRate} {
		p := Pace{rate: rate}
		if p.MakeWayForBacklog(); p.rate != want {
			t.Errorf("from %d it goes to %d, want %d", rate, p.rate, want)
		}
	}
}

package rounds

import (
	"strings"
	"testing"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/fixture"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// behind returns b and c as helpers, with all rounds before one final.
func behind(final consensus.Round) Helpers {
	keys := []wire.Key{fixture.Key('b'), fixture.Key('c')}
	return Helpers{Keys: keys, Ahead: keys, Room: true, Furthest: final, Final: final}
}

func answerTo(request wire.FinalsRequest) wire.Finals {
	return wire.Finals{Of: request, Rounds: make([]wire.NumberedCertificate, request.Count)}
}

func TestAPeerThatIsFarBehindAsksForEachOpenRoundOnceAndSharesOutTheWork(t *testing.T) {
	r := newRig(nil)
	r.Fetch(time.Second, behind(500))
	r.Fetch(time.Second+wire.RoundLength, behind(500))
	requests, to := fixture.Take[wire.FinalsRequest](&r.sent)
	next := consensus.Round(0)
	for _, request := range requests {
		if request.From != next || request.Shared != int(min(next, wire.MaxSharedFinals)) {
			t.Fatalf("after the rounds before %d it asks for %+v", next, request)
		}
		next += consensus.Round(request.Count)
	}
	if next != wire.MaxOpenRounds || strings.Count(to, "c") != len(to)/2 {
		t.Errorf("it asks %s for the rounds before %d", to, next)
	}
}

func TestWhatOnlyALiarSaysIsFinalCausesNoStretch(t *testing.T) {
	r, helpers := newRig(nil), behind(500)
	helpers.Final = 0
	r.Fetch(time.Second, helpers)
	if requests, _ := fixture.Take[wire.FinalsRequest](&r.sent); len(requests) > 0 || r.CatchesUpByStretches(0) {
		t.Errorf("it asks for %v", requests)
	}
}

func TestAStretchThatHoldsUpTheRestIsAskedOfAHelperThatStandsIdle(t *testing.T) {
	r := newRig(nil)
	r.Fetch(time.Second, behind(500))
	first, to := fixture.Take[wire.FinalsRequest](&r.sent)
	for i, request := range first {
		if to[i] == 'c' || i == len(first)-1 {
			r.TakeStretch(time.Second+shortestStretch, fixture.Key(rune(to[i])), answerTo(request))
		}
	}
	r.Fetch(time.Second+shortestStretch+wire.RoundLength, behind(500))
	if _, again := fixture.Take[wire.FinalsRequest](&r.sent); again != "c" {
		t.Errorf("it asks %s, and then %s", to, again)
	}
	r.Fetch(time.Second+shortestStretch+stretchSilence+wire.RoundLength, behind(500))
	if _, again := fixture.Take[wire.FinalsRequest](&r.sent); again != strings.Repeat("c", strings.Count(to, "b")-2) {
		t.Errorf("when b has fallen silent it asks %s", again)
	}
}

func TestAHelperWhoseAnswerIsEmptyIsNotAskedAgainSoon(t *testing.T) {
	r := newRig(nil)
	r.Fetch(time.Second, behind(farLagRounds))
	requests, to := fixture.Take[wire.FinalsRequest](&r.sent)
	for i, request := range requests {
		if to[i] == 'b' {
			r.TakeStretch(time.Second, fixture.Key('b'), wire.Finals{Of: request})
		}
	}
	r.Fetch(time.Second+wire.RoundLength, behind(500))
	if _, again := fixture.Take[wire.FinalsRequest](&r.sent); again == "" || strings.Contains(again, "b") {
		t.Errorf("it asks %q", again)
	}
}

func TestARoundThatItsStretchLeavesIncompleteIsAskedForByItself(t *testing.T) {
	r := newRig(nil)
	r.Expect(time.Second, 500)
	r.Fetch(time.Second, behind(500))
	requests, to := fixture.Take[wire.FinalsRequest](&r.sent)
	r.Fetch(1100*time.Millisecond, behind(500))
	r.Fetch(1200*time.Millisecond, behind(500))
	if rounds, _ := fixture.Take[wire.RoundRequest](&r.sent); len(rounds) > 0 {
		t.Fatalf("while the stretches are under way it asks for %v", rounds)
	}
	r.TakeStretch(1200*time.Millisecond, fixture.Key(rune(to[0])), answerTo(requests[0]))
	r.Fetch(1300*time.Millisecond, behind(500))
	r.Fetch(1400*time.Millisecond, behind(500))
	if rounds, _ := fixture.Take[wire.RoundRequest](&r.sent); len(rounds) == 0 || rounds[len(rounds)-1].Round != consensus.Round(requests[0].Count-1) {
		t.Errorf("it asks for %v, want the rounds of %+v", rounds, requests[0])
	}
}

func TestARunIsGivenFromPinnedRoundsToo(t *testing.T) {
	r := newRig(nil)
	for range 3 {
		r.decide(t)
	}
	if run, held := r.Run(1, 1); len(run) != 1 || run[0].Round != 1 || held != 2 {
		t.Errorf("it gives %d rounds of %d", len(run), held)
	}
	r.Pin(1)
	r.Jump(100)
	if run, held := r.Run(1, 5); len(run) != 2 || held != 2 {
		t.Errorf("after a jump it gives %d rounds of %d", len(run), held)
	}
}

package beats

import (
	"slices"
	"testing"
	"time"

	"github.com/thermocline/thermocline/internal/protocol/fixture"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const ms = time.Millisecond

// rig is the exchange of one peer in a match of a, b, c and d.
type rig struct {
	*Exchange
	sent fixture.Wire
}

func newRig(self rune) *rig {
	r := new(rig)
	r.Exchange = New(Config{
		Self:    wire.Member{Key: fixture.Key(self), FirstBeat: 1},
		History: roster.NewHistory(fixture.Manifest("abcd")),
		Send:    r.sent.Send,
	})
	r.SetMembers(0, 0)
	return r
}

func (r *rig) hears(now time.Duration, from rune, beat wire.Beat) (news bool, rival *wire.Beat) {
	beat.Match = r.history.Manifest().ID()
	return r.Take(now, fixture.Key(from), r.Member(fixture.Key(from)), beat.Sign(fixture.Signer(from)))
}

func TestABeatIsNewsOnceAndASecondUnderItsNumberIsARival(t *testing.T) {
	r := newRig('a')
	r.hears(0, 'b', wire.Beat{Number: 1})
	if news, _ := r.hears(0, 'b', wire.Beat{Number: 1}); news {
		t.Error("a repeat is news")
	}
	if news, rival := r.hears(0, 'b', wire.Beat{Number: 1, Open: 1}); !news || rival == nil {
		t.Errorf("another is news: %v, with the rival %v", news, rival)
	}
}

func TestAnEchoMeasuresTheRoundTripLessTheTimeHeld(t *testing.T) {
	r, key := newRig('a'), fixture.Key('a')
	own := r.Draft(100 * ms)
	r.hears(190*ms, 'b', wire.Beat{Number: 1, Echo: wire.Echo{Number: own.Number, Member: [8]byte(key[:]), Held: 10 * ms}})
	if got := r.Member(fixture.Key('b')).RoundTrip(190 * ms); got != 80*ms {
		t.Errorf("got %v, want 80ms", got)
	}
}

func TestSilenceIsCountedInOwnBeatsAndNotInTime(t *testing.T) {
	r := newRig('a')
	for count, want := range map[uint64]bool{silentBeats: false, silentBeats + 1: true} {
		if r.SetBeatCount(count); r.Silent(r.Member(fixture.Key('b'))) != want {
			t.Errorf("after %d beats, silent is %v", count, !want)
		}
	}
}

func TestACongestedLinkIsAskedOnlyNowAndThen(t *testing.T) {
	r := newRig('a')
	for name, trips := range map[rune][]time.Duration{'b': {300 * ms, 390 * ms}, 'c': {40 * ms, 150 * ms}} {
		r.hears(time.Second, name, wire.Beat{Number: 1})
		for _, took := range trips {
			r.Member(fixture.Key(name)).link.measure(roundTrip{took: took})
		}
	}
	asked := map[byte]int{}
	for count := range uint64(120) {
		r.SetBeatCount(count)
		helpers, _ := r.Helpers(time.Second)
		for _, helper := range helpers {
			asked[helper.Key[0]]++
		}
	}
	if asked['b'] != 120 || asked['c'] != 10 {
		t.Errorf("in 120 beats a clear link may be asked %d times and a congested one %d; want 120 and 10", asked['b'], asked['c'])
	}
}

func TestAGuestIsFedForASecondAndNoFloodReachesIt(t *testing.T) {
	r := newRig('a')
	r.GrantFeed(0, fixture.Key('s'), wire.FeedRequest{})
	for number := range uint64(10) {
		r.hears(10*ms, 'b', wire.Beat{Number: number + 1})
	}
	r.FeedGuests(20 * ms)
	if feeds, to := fixture.Take[wire.Feed](&r.sent); to != "s" || len(feeds[0].Beats) != feedBeatsPerSender {
		t.Errorf("it fed %q with %+v", to, feeds)
	}
	if r.FeedGuests(feedLasts); len(r.sent) != 0 {
		t.Error("it goes on feeding unasked")
	}
}

func TestOnlyAGuestsOwnJoinIsCarried(t *testing.T) {
	r := newRig('a')
	join := wire.Join{Match: r.history.Manifest().ID()}.Sign(fixture.Signer('e'))
	for _, guest := range "xe" {
		r.GrantFeed(0, fixture.Key(guest), wire.FeedRequest{Join: join})
		if carried := len(r.JoinsFor(0, 0)) == 1; carried != (guest == 'e') {
			t.Errorf("that e's join from %c is carried is %v", guest, carried)
		}
	}
}

func TestAFeederIsKeptWhileItFeedsUnlessThePeerWaitsForMore(t *testing.T) {
	for want, test := range map[string]struct{ feeds, impatient bool }{"c": {true, false}, "cd": {true, true}, "cdabc": {}} {
		r := newRig('s')
		var asked []byte
		for now := time.Duration(0); now < 3*time.Second; now += wire.RoundLength {
			if feeder := r.FeederToAsk(now, fixture.Key('c'), test.impatient); feeder != nil {
				asked = append(asked, feeder.Key[0])
			}
			if test.feeds {
				r.NoteFeed(now, r.Feeder().Key, now)
			}
		}
		if got := string(slices.Compact(asked)); got != want {
			t.Errorf("with %+v it asks %q, want %q", test, got, want)
		}
	}
}

func TestAFeederThatIsDownIsLeftThoughTheOneBeforeStillFeeds(t *testing.T) {
	r := newRig('s')
	down := r.FeederToAsk(0, fixture.Key('c'), false)
	for now := time.Duration(0); now <= feederTimeout+wire.RoundLength; now += wire.RoundLength {
		r.NoteFeed(now, fixture.Key('b'), now)
		r.FeederToAsk(now, fixture.Key('c'), false)
	}
	if r.Feeder() == down {
		t.Error("it still waits for the one that is down")
	}
}

func TestNoBeatsAreGuessedAtBehindALongPause(t *testing.T) {
	for idleBeats, wantsRequest := range map[uint64]bool{longPauseBeats - 1: true, longPauseBeats: false} {
		r := newRig('a')
		for number := range idleBeats {
			r.hears(0, 'b', wire.Beat{Number: 2000 + number, Clock: 2 * time.Second})
		}
		r.AskForGaps(0, r.Live(0), 0)
		if requests, _ := fixture.Take[wire.GapRequest](&r.sent); len(requests) > 0 != wantsRequest {
			t.Errorf("after %d idle beats it asks for %v", idleBeats, requests)
		}
	}
}

func TestTheRestOfALongGapIsNoSignOfLoss(t *testing.T) {
	for missing, wantsLossy := range map[uint64]bool{20: false, 95: true} {
		r := newRig('a')
		for number := uint64(1); number <= 100; number++ {
			if number != missing {
				r.hears(0, 'b', wire.Beat{Number: number, Clock: time.Duration(number/missing) * time.Second, Batches: []wire.Batch{{}}})
			}
		}
		r.AskForGaps(0, r.Live(0), 20)
		if isLossy := r.Member(fixture.Key('b')).repair.lossyUntil > 0; isLossy != wantsLossy {
			t.Errorf("without beat %d of 100, the link is lossy: %v", missing, isLossy)
		}
	}
}

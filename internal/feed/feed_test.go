package feed

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/sim"
)

func TestAWatcherThatDoesNotReadMissesWholeEffectsAndHarmsNobody(t *testing.T) {
	var feed Effects
	hung, quick := feed.Watch(t.Context()), feed.Watch(t.Context())
	const count, open = 3 * maxReports, 100
	publish := func(i int, status api.EffectStatus) {
		if i < 0 || i >= count {
			return
		}
		feed.Publish(api.Effect{ID: strconv.Itoa(i), Status: status})
		if got := <-quick; got.ID != strconv.Itoa(i) || got.Status != status || got.Missed != 0 {
			t.Fatalf("effect %d was %s, and the quick watcher got %+v", i, status, got)
		}
	}
	for i := range count + open {
		publish(i, api.Predicted)
		publish(i-open, api.Confirmed)
	}

	heard, missed := map[string]string{}, uint64(0)
	for len(hung) > 0 {
		report := <-hung
		heard[report.ID] += string(report.Status) + " "
		missed += report.Missed
	}
	for id, statuses := range heard {
		if statuses != "predicted confirmed " {
			t.Fatalf("effect %s was %s", id, statuses)
		}
	}
	feed.Publish(api.Effect{ID: "next", Status: api.Predicted})
	if missed += (<-hung).Missed; len(heard) != maxReports/2 || missed != count-maxReports/2 {
		t.Errorf("of %d effects it heard %d, and was told that it missed %d", count, len(heard), missed)
	}
}

func TestANewWatcherHearsNoVerdictWithoutItsPrediction(t *testing.T) {
	var feed Effects
	feed.Publish(api.Effect{ID: "a", Status: api.Predicted})
	reports := feed.Watch(t.Context())
	feed.Publish(api.Effect{ID: "a", Status: api.Confirmed})
	if len(reports) != 0 {
		t.Errorf("it got %+v", <-reports)
	}
}

func TestAWatchEndsWithItsContextOrTheFeed(t *testing.T) {
	var feed Frames[int]
	ctx, cancel := context.WithCancel(t.Context())
	frames := feed.Watch(ctx)
	for frame := range 2 * maxFrames {
		feed.Publish(frame)
	}
	cancel()
	kept := 0
	for range frames {
		kept++
	}
	if kept != maxFrames || feed.Watched() {
		t.Errorf("%d frames were kept, and the feed is watched: %v", kept, feed.Watched())
	}
	before := feed.Watch(t.Context())
	feed.Close()
	for _, frames := range []<-chan int{before, feed.Watch(t.Context())} {
		if _, open := <-frames; open {
			t.Error("a closed feed gave a frame")
		}
	}
}

// report makes an effect whose id is its tick.
func report(tick sim.Tick, status sim.EffectStatus) sim.Effect {
	return sim.Effect{ID: sim.ID(tick), Tick: tick, Status: status}
}

func wantNews(t *testing.T, l *Ledger, bottom sim.Tick, want string, reports ...sim.Effect) {
	t.Helper()
	var got []string
	for _, effect := range l.Enter(reports, bottom) {
		got = append(got, fmt.Sprint(effect.Tick, ":", effect.Status))
	}
	if fmt.Sprint(got) != want {
		t.Errorf("with Bottom at %d the news are %v, want %s", bottom, got, want)
	}
}

func TestAnEngineThatStartsLaterSettlesWhatItInherits(t *testing.T) {
	var l Ledger
	wantNews(t, &l, 0, "[10:predicted 30:predicted 40:predicted]", report(10, sim.Predicted), report(30, sim.Predicted), report(40, sim.Predicted))
	l.Replace()
	wantNews(t, &l, 20, "[10:cancelled]", report(30, sim.Predicted))
	l.Replace()
	wantNews(t, &l, 40, "[30:confirmed]", report(30, sim.Confirmed))
	wantNews(t, &l, 41, "[40:cancelled]")
}

func TestAnEngineThatStartsEarlierRepeatsNothing(t *testing.T) {
	var l Ledger
	wantNews(t, &l, 20, "[10:predicted 10:confirmed]", report(10, sim.Predicted), report(10, sim.Confirmed))
	l.Replace()
	wantNews(t, &l, 0, "[11:predicted]", report(10, sim.Predicted), report(11, sim.Predicted))
	wantNews(t, &l, 20, "[11:confirmed]", report(10, sim.Confirmed), report(11, sim.Confirmed))
}

func TestALedgerDoesNotGrowWithTheMatch(t *testing.T) {
	var l Ledger
	for tick := range sim.Tick(maxVerdicts + 100) {
		l.Enter([]sim.Effect{report(tick, sim.Confirmed)}, tick+1)
	}
	if len(l.open) != 0 || len(l.decided) != maxVerdicts {
		t.Errorf("it holds %d open effects and %d decided ones", len(l.open), len(l.decided))
	}
}

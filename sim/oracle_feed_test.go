package sim_test

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/thermocline/thermocline/sim"
)

const (
	feedPlayTicks  = 1600
	feedRoundTicks = 20
)

// inputFeed plays the network: it decides which inputs become final, and what the engine hears about them before that.
type inputFeed struct {
	random *rand.Rand
	game   *sim.Game
	final  []sim.Input // in order
	news   []feedNews  // in order of arrival

	finalBefore  sim.Tick
	finalLag     int // the most ticks that a round takes to be final, outside stalls
	stalledUntil sim.Tick
}

// feedNews reaches the engine once the Present is at its tick, unless the input's round is final by then.
type feedNews struct {
	arrives         sim.Tick
	withdrawn, seen []sim.Input
}

func compareFeedInputs(a, b sim.Input) int {
	rank := [...]int{sim.Join: 0, sim.Act: 1, sim.Leave: 2}
	return cmp.Or(cmp.Compare(a.Tick, b.Tick), cmp.Compare(a.Player, b.Player), rank[a.Kind]-rank[b.Kind], cmp.Compare(a.Index, b.Index))
}

func newInputFeed(r *rand.Rand, game *sim.Game) *inputFeed {
	f := &inputFeed{random: r, game: game, finalLag: oneOf(r, 200, sim.HorizonTicks, sim.HorizonTicks)}
	meanGap, deepPercent := oneOf(r, 15, 60, 300), oneOf(r, 3, 30, 90)
	for player := sim.Player(1); player <= genPlayers; player++ {
		join := sim.Input{Player: player, Kind: sim.Join, Data: []byte("p")}
		f.final = append(f.final, join)
		if r.IntN(8) > 0 {
			f.news = append(f.news, feedNews{seen: []sim.Input{join}})
		}
		var index uint16
		for tick := sim.Tick(r.IntN(meanGap)); tick < feedPlayTicks; tick += f.gap(meanGap) {
			index++
			f.plan(sim.Input{Tick: tick, Player: player, Index: index}, deepPercent)
		}
	}
	slices.SortFunc(f.final, compareFeedInputs)
	slices.SortStableFunc(f.news, func(a, b feedNews) int { return cmp.Compare(a.arrives, b.arrives) })
	return f
}

// gap is often 0 or 1, since inputs in the same and the next tick are the hard cases.
func (f *inputFeed) gap(mean int) sim.Tick {
	return sim.Tick(f.random.IntN(oneOf(f.random, 2, 2*mean, 3*mean)))
}

// plan gives an input its content and its fate.
func (f *inputFeed) plan(in sim.Input, deepPercent int) {
	r := f.random
	in.Data = f.game.RandomInput(r)
	other := in
	other.Data = f.game.RandomInput(r)
	switch r.IntN(40) {
	case 0:
		in.Data = []byte{0} // invalid in every game here
	case 1:
		in.Kind, in.Data = sim.Leave, nil
		other = in
	case 2, 3, 4:
		in.Kind, in.Data, other.Kind, other.Data = sim.Join, []byte("again"), sim.Join, []byte("other")
	}
	lateness := sim.Tick(r.IntN(sim.ThermoclineTicks+40) - 40)
	if r.IntN(100) < deepPercent {
		lateness = oneOf(r, sim.Tick(r.IntN(sim.HorizonTicks+1)), sim.Tick(r.IntN(sim.HorizonTicks+1)), sim.ThermoclineTicks)
	}
	first := in.Tick + lateness
	second := first + sim.Tick(r.Int64N(int64(sim.HorizonTicks-lateness+1)))
	it, rival := []sim.Input{in}, []sim.Input{other}

	var news []feedNews
	final := it
	switch r.IntN(12) {
	case 0: // first seen when final
	case 1: // withdrawn
		news, final = []feedNews{{first, nil, it}, {second, it, nil}}, nil
	case 2: // withdrawn by being left out of its round
		news, final = []feedNews{{first, nil, it}}, nil
	case 3: // replaced
		news = []feedNews{{first, nil, rival}, {second, rival, it}}
	case 4: // replaced by its round
		news = []feedNews{{first, nil, rival}}
	case 5: // withdrawn, and final after all
		news = []feedNews{{first, nil, it}, {second, it, nil}}
	case 6: // seen twice
		news = []feedNews{{first, nil, it}, {second, nil, it}}
	default:
		news = []feedNews{{first, nil, it}}
	}
	f.news, f.final = append(f.news, news...), append(f.final, final...)
}

// updates returns what has arrived by the time that the Present is at a tick.
func (f *inputFeed) updates(present sim.Tick) []sim.Update {
	var updates []sim.Update
	for ; len(f.news) > 0 && f.news[0].arrives <= present; f.news = f.news[1:] {
		if news := f.news[0]; slices.Concat(news.seen, news.withdrawn)[0].Tick >= f.finalBefore {
			updates = append(updates, sim.Update{Withdrawn: news.withdrawn, Seen: news.seen})
		}
	}
	if present < feedPlayTicks && f.random.IntN(150) == 0 {
		f.stalledUntil = min(present+sim.Tick(f.random.IntN(600)), feedPlayTicks)
	}
	before := present - sim.Tick(f.finalLag-f.random.IntN(60))
	if f.random.IntN(100) == 0 {
		before = present + feedRoundTicks // the other peers are ahead of this one
	}
	if before -= before % feedRoundTicks; before > f.finalBefore && present >= f.stalledUntil {
		updates = append(updates, sim.Update{Final: inputsBetween(f.final, f.finalBefore, before), FinalBefore: before})
		f.finalBefore = before
	}
	return updates
}

// inputsBetween returns the part of sorted inputs from one tick up to another.
func inputsBetween(inputs []sim.Input, from, to sim.Tick) []sim.Input {
	index := func(tick sim.Tick) int {
		i, _ := slices.BinarySearchFunc(inputs, tick, func(in sim.Input, tick sim.Tick) int { return cmp.Compare(in.Tick, tick) })
		return i
	}
	return slices.Clip(inputs[index(from):index(max(from, to))])
}

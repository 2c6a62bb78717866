package main

import (
	"math/rand/v2"
	"strconv"

	"github.com/thermocline/thermocline/sim"
)

const (
	frameTicks = 16
	// Before timing starts the first, whole, checkpoint is taken and pools fill.
	quietFrames  = 100
	warmupFrames = quietFrames + 25
	// One late input in deepEvery comes from below the thermocline.
	deepEvery                    = 50
	minShallowLag, maxShallowLag = 50, sim.ThermoclineTicks - 1
	minDeepLag, maxDeepLag       = 200, 450
	// finalLag is how far behind the Present inputs become final.
	finalLag = 480
)

// script is a match's inputs and when each arrives. Frame n ends at tick n*frameTicks.
type script struct {
	frames   int
	byTick   [][]sim.Input
	arrivals []int         // by tick: the frame in which its inputs arrive
	late     [][]sim.Input // by frame: none or one
}

// newScript has the players join in tick 0, and after some quiet frames one late input arrive in each frame.
func newScript(w world, timedFrames int) *script {
	frames := warmupFrames + timedFrames
	ticks := (frames + 1) * frameTicks
	s := &script{frames, make([][]sim.Input, ticks), make([]int, ticks), make([][]sim.Input, frames+1)}
	for p := range sim.Player(w.players) {
		s.byTick[0] = append(s.byTick[0], sim.Input{Player: p + 1, Kind: sim.Join, Data: []byte(strconv.Itoa(int(p + 1)))})
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for frame := quietFrames + 1; frame <= frames; frame++ {
		least, most := minShallowLag, maxShallowLag
		if frame%deepEvery == 0 {
			least, most = minDeepLag, maxDeepLag
		}
		tick := 0
		for s.byTick[tick] != nil {
			tick = frame*frameTicks - least - random.IntN(most-least+1)
		}
		s.late[frame] = []sim.Input{{Tick: sim.Tick(tick), Player: sim.Player(1 + random.IntN(w.players)), Data: w.game.RandomInput(random)}}
		s.byTick[tick], s.arrivals[tick] = s.late[frame], frame
	}
	return s
}

// known returns a tick's inputs if they have arrived by a frame.
func (s *script) known(tick, frame int) []sim.Input {
	if s.arrivals[tick] > frame {
		return nil
	}
	return s.byTick[tick]
}

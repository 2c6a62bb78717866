package main

import (
	"testing"
	"time"
)

// With an input delay of d, d of match time takes one trip over the slowest link, whenever that is longer.
func TestLockstepStallsByWhatTheSlowestLinkExceedsTheInputDelay(t *testing.T) {
	for _, test := range []struct {
		conditions  conditions
		least, most float64
	}{
		{conditions{players: 4, roundTrip: 180 * ms}, 0, 0},
		{conditions{players: 4, roundTrip: 400 * ms}, 1 - 100.0/200, 1 - 100.0/210},
		{conditions{players: 4, roundTrip: 20 * ms, laggardDelay: 400 * ms}, 1 - 100.0/400, 1 - 100.0/410},
		{conditions{players: 4, roundTrip: 180 * ms, loss: 0.25}, 0.01, 0.5},
	} {
		if got := lockstepStall(test.conditions, 100*ms, time.Minute, 1); got < test.least-0.005 || got > test.most+0.005 {
			t.Errorf("%+v stalls for %.3f of the time, want from %.3f to %.3f", test.conditions, got, test.least, test.most)
		}
	}
}

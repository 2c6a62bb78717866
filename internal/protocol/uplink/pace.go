package uplink

import (
	"time"

	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// Rates in bytes a second.
const (
	// leastRate is a twelfth of the thinnest line that plays.
	leastRate = 4_000
	// firstRate is about what that line has to spare. It covers the repair of random loss. A larger match needs a
	// wider line, and starts at firstRatePerLink for each other member.
	firstRate        = 20_000
	firstRatePerLink = firstRate / 3
	// A line that is full at thinRate is thin. One that is clear at wideRate may be any number of times wider.
	thinRate = 2 * firstRate
	wideRate = 8 * firstRate
	// mostRate is below what a transport lets one neighbour send.
	mostRate = 6_000_000
)

const (
	keptWhenFullPercent = 65
	// burstBytes lets the rare repair of a calm match leave at once.
	burstBytes = 4_000
	// The pace rises gently for so many steps after a cut, since the line's limit is near. Then it must have moved.
	gentleSteps = 8
	thinSteps   = 60
	// showsAfter is how long a pace must have run for a queue to show.
	showsAfter   = 2 * wire.RoundLength
	longestDrain = 200 * time.Millisecond
	// longestWait bounds what one large answer makes the next wait, which askers would take for silence.
	longestWait = time.Second
)

// Verdict is what the round trips that began since the pace last changed say of the line.
type Verdict uint8

// The verdicts.
const (
	Unknown  Verdict = iota // too few have ended yet
	Clear                   // nothing waits on the line
	Full                    // packets wait, or are lost
	Rerouted                // what seemed a queue is a longer path
	Unused                  // no member is heard, so there are no beats to make way for
)

// Pace is how fast answers may leave. It changes in steps of about a round trip, so that each sees the effect of the last.
type Pace struct {
	rate    int64
	floor   int64         // at which answers leave whatever the rate
	paidAt  time.Duration // when all that has been sent would have left at the rate
	gentle  int           // steps still to be taken gently
	thin    int           // steps for which the line still counts as thin
	unused  bool
	jammed  bool
	careful bool

	// Of the present step:
	since     time.Duration
	sentBytes int64
	heldBack  bool // something had to wait
}

// NewPace returns the pace of a line of which nothing is known.
func NewPace() Pace { return Pace{rate: firstRate} }

// Since returns from when on a round trip tells of the present step.
func (p *Pace) Since() time.Duration { return p.since + showsAfter }

// Jammed reports whether the line is full though answers have given up all that they can.
func (p *Pace) Jammed() bool { return p.jammed }

// Thin reports whether the line has little room beyond the beats: it has lately been full at a low pace, or just now at
// a careful one.
func (p *Pace) Thin() bool { return p.thin > 0 || p.careful && p.gentle > 0 }

// SetCareful says whether the beats have no time to spare. The pace then rises slowly, and nothing runs ahead of it.
func (p *Pace) SetCareful(careful bool) { p.careful = careful }

// MakeWayForBacklog is called before a careful spell in which a link sends what it has stored up. A pace that the line
// has yet to prove then begins at half.
func (p *Pace) MakeWayForBacklog() {
	if !p.careful && p.rate <= firstRate {
		p.rate = min(p.rate, firstRate/2)
	}
}

// SetStalled tells the pace whether the match stands still. There is then no horizon for answers to make way for, and
// only they can end the pause, so they get at least what every line has to spare.
func (p *Pace) SetStalled(stalled bool, members int) {
	p.floor = 0
	if stalled {
		p.floor = firstRateFor(members)
	}
}

func firstRateFor(members int) int64 { return max(firstRate, firstRatePerLink*int64(members-1)) }

// Judge ends the present step, if the verdict on it is in.
func (p *Pace) Judge(now time.Duration, verdict Verdict, members int) {
	p.unused = verdict == Unused
	if verdict == Unknown || now < p.Since() {
		return
	}
	p.jammed = verdict == Full && p.rate == leastRate
	first := firstRateFor(members)
	used := p.sentBytes * int64(time.Second) / int64(now-p.since)
	pressed := p.heldBack && used >= p.rate/2
	p.thin = max(p.thin-1, 0)
	switch {
	case verdict == Rerouted:
		p.rate, p.gentle, p.thin = first, 0, 0
	case verdict == Full:
		if p.rate <= thinRate {
			p.thin = thinSteps
		}
		p.rate = max(min(p.rate, first+2*used)*keptWhenFullPercent/100, leastRate)
		p.gentle = gentleSteps
		// The step took so long because of the queue, which now gets time to drain.
		if p.floor == 0 {
			p.paidAt = max(p.paidAt, now+min((now-p.since)/2, longestDrain))
		}
	case p.rate < first && (p.gentle == 0 || p.floor != 0):
		p.rate = first
	case p.rate < first:
		p.rate += p.rate / 4
	case pressed && p.gentle > 0 && p.floor != 0:
		p.rate += p.rate / 2
	case pressed && p.gentle > 0:
		p.rate += p.rate / 8
	case pressed && p.careful:
		p.rate += p.rate * 2 / 5
	case pressed && p.rate >= wideRate:
		p.rate *= 4
	case pressed:
		p.rate *= 2
	case used > p.rate:
		p.rate = min(used, 2*p.rate) // Forwarded beats have shown that there is room.
	case used < p.rate/2:
		p.rate = max(p.rate-p.rate/8, first)
	}
	p.rate = min(p.rate, mostRate)
	if verdict != Full {
		p.gentle = max(p.gentle-1, 0)
	}
	p.since, p.sentBytes, p.heldBack = now, 0, false
}

// Hurry reports whether something urgent may leave without waiting its turn, and if so counts it as sent. It may
// unless the line has lately been full.
func (p *Pace) Hurry(now time.Duration, bytes int) bool {
	if p.gentle > 0 || p.careful {
		return false
	}
	p.sentBytes += int64(bytes)
	if p.paidAt <= now {
		p.paidAt = max(p.paidAt, now-p.savable()) + timeFor(int64(bytes), p.rate)
	}
	return true
}

// take reports whether so many bytes may leave now, and if so counts them as sent.
func (p *Pace) take(now time.Duration, bytes int) bool {
	if p.paidAt > now {
		p.heldBack = !p.unused
		return false
	}
	rate := max(p.rate, p.floor)
	if p.unused {
		rate = mostRate
	}
	p.paidAt = max(p.paidAt, now-p.savable()) + timeFor(int64(bytes), rate)
	p.paidAt = min(p.paidAt, now+longestWait)
	p.sentBytes += int64(bytes)
	return true
}

// savable returns how much unused time may be saved up. Answers leave behind each beat, so it is a round at least.
func (p *Pace) savable() time.Duration {
	if p.gentle > 0 || p.careful {
		return wire.RoundLength
	}
	return max(wire.RoundLength, timeFor(burstBytes, p.rate))
}

func timeFor(bytes, rate int64) time.Duration {
	return time.Duration(bytes * int64(time.Second) / rate)
}

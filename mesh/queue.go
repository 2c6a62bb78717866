package mesh

import (
	"context"
	"sync/atomic"
	"time"
)

// byteBudget bounds the bytes that wait in a queue.
type byteBudget struct {
	limit int64
	used  atomic.Int64
}

func (b *byteBudget) take(bytes int) bool {
	if b.used.Add(int64(bytes)) > b.limit {
		b.release(bytes)
		return false
	}
	return true
}

func (b *byteBudget) release(bytes int) { b.used.Add(-int64(bytes)) }

// The bounds of a delayLine. A longer delay has more messages in flight.
const (
	lineMessages          = 1024
	lineMessagesPerSecond = 4096
	lineMaxMessages       = 1 << 16
	lineBytes             = 32 << 20
	lineEvents            = 4 * maxPeers // room that messages cannot take
)

// delayLine runs actions on one goroutine, in order, each a fixed time after it
// was added. Adding never blocks.
type delayLine struct {
	delay   time.Duration
	actions chan heldAction
	budget  byteBudget
}

type heldAction struct {
	due   time.Time
	bytes int
	do    func()
}

func newDelayLine(delay time.Duration) *delayLine {
	messages := int(min(lineMessages+delay.Seconds()*lineMessagesPerSecond, lineMaxMessages))
	return &delayLine{
		delay:   delay,
		actions: make(chan heldAction, messages+lineEvents),
		budget:  byteBudget{limit: lineBytes},
	}
}

// addMessage reports whether there was room for an action that holds a message.
func (d *delayLine) addMessage(bytes int, do func()) bool {
	return len(d.actions) < cap(d.actions)-lineEvents && d.add(bytes, do)
}

// share returns how much of the line a message takes, in bytes: even an empty one takes a place.
func (d *delayLine) share(bytes int) int { return max(bytes, lineBytes/(cap(d.actions)-lineEvents)) }

// addEvent is addMessage for news of a link, which a flood must not crowd out.
func (d *delayLine) addEvent(do func()) bool { return d.add(0, do) }

func (d *delayLine) add(bytes int, do func()) bool {
	if bytes > 0 && !d.budget.take(bytes) {
		return false
	}
	select {
	case d.actions <- heldAction{time.Now().Add(d.delay), bytes, do}:
		return true
	default:
		d.budget.release(bytes)
		return false
	}
}

func (d *delayLine) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case action := <-d.actions:
			if !sleep(ctx, time.Until(action.due)) {
				return
			}
			d.budget.release(action.bytes)
			action.do()
		}
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

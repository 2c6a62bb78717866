package match

import "time"

const (
	// budgetBytesPerSecond lets a member of the largest match catch up at several times real time through one link.
	budgetBytesPerSecond = 2 << 20
	budgetBurst          = 250 * time.Millisecond
	// leastCostBytes is charged for the work of a request whose answer is small or empty.
	leastCostBytes = 512
)

// budget bounds what one asker can make this peer send. What exceeds it is ignored, as if lost, and honest peers ask again.
type budget struct{ paidAt time.Duration }

// within runs send unless the budget is used up, and charges it for the messages.
func (m *Match) within(b *budget, send func()) {
	if b.paidAt > m.now+budgetBurst {
		return
	}
	before, size := len(m.out.Messages), 0
	send()
	for _, message := range m.out.Messages[before:] {
		size += len(message.Data)
	}
	b.paidAt = max(b.paidAt, m.now) + time.Duration(max(size, leastCostBytes))*time.Second/budgetBytesPerSecond
}

// budgetOf returns a member's budget, or the one that all strangers share.
func (m *Match) budgetOf(asker *peer) *budget {
	if asker == nil {
		return &m.strangers
	}
	return &asker.requests
}

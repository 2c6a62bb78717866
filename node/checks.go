package node

import (
	"maps"
	"sync"
	"time"

	"github.com/thermocline/thermocline/mesh"
)

// How many signatures one neighbour may have this peer check in a second. The mesh bounds messages and bytes, but
// one small packet can hold dozens of signatures.
const (
	beatChecksPerSecond   = 500  // ten times what a member sends
	repairChecksPerSecond = 4000 // five times the beats of the largest match
	checksBurst           = time.Second

	// crowdedAccounts is more than the mesh has neighbours.
	crowdedAccounts = 256
)

// checkBudget shares out the time spent on signatures. What exceeds it is as if lost, and honest peers ask again.
type checkBudget struct {
	perSecond int

	mu     sync.Mutex
	paidAt map[mesh.Key]time.Time
}

func newCheckBudget(perSecond int) *checkBudget {
	return &checkBudget{perSecond: perSecond, paidAt: map[mesh.Key]time.Time{}}
}

func (b *checkBudget) spent(neighbour mesh.Key, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.paidAt[neighbour].Sub(now) > checksBurst
}

func (b *checkBudget) charge(neighbour mesh.Key, now time.Time, checks int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	paidAt, known := b.paidAt[neighbour]
	if !known && len(b.paidAt) >= crowdedAccounts {
		maps.DeleteFunc(b.paidAt, func(_ mesh.Key, at time.Time) bool { return at.Before(now) })
	}
	if paidAt.Before(now) {
		paidAt = now
	}
	b.paidAt[neighbour] = paidAt.Add(time.Duration(checks) * time.Second / time.Duration(b.perSecond))
}

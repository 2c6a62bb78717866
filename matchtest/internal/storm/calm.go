package storm

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/internal/protocol"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/matchtest/internal/virtual"
	"github.com/thermocline/thermocline/sim"
)

const (
	// runsWithin is how soon the match must run once a quorum is up and linked.
	runsWithin = 10 * time.Second
	// seatedWithin is how soon all must play after the roster last changed. Seats are given one after another, each
	// once the match could spare its taker.
	seatedWithin = 10 * time.Second
	// calmLimit ends a calm in which rosters or operators never come to rest.
	calmLimit = 90 * time.Second
	calmPoll  = 100 * ms
	// forgottenRounds is how far behind the last final round all of its voters can be after a power cut: the open
	// rounds, and those that a journal has not synced. A roster that ended before then is never needed again.
	forgottenRounds = 200
)

// calm is the phase in which nothing fails any more, and the peers' operators do what the peers ask of them.
type calm struct {
	*storm
	chosen    *account // the match that all must end in; nil while none has a quorum
	goal      sim.Tick // which it must finalize to have run
	hasRun    bool
	quorumAt  time.Duration
	changes   int           // of its roster
	changedAt time.Duration // when its roster last changed, or an operator last acted
}

// calmDown ends every fault, lets all come back who will, and waits until the honest peers play in one match.
func (s *storm) calmDown() error {
	s.referee.logf("calm")
	s.calmed = true
	s.cluster.Network.Heal()
	s.setLinks(func() virtual.Link { return s.plan.calm })
	for _, p := range s.peers {
		p.Skew(0)
	}
	if err := s.cluster.Run(max(s.plan.settled-s.plan.stormy, 0)); err != nil {
		return err
	}
	c := calm{storm: s}
	var lack error
	for range calmLimit / calmPoll {
		c.operate()
		if err := s.cluster.Run(calmPoll); err != nil {
			return err
		}
		lack = c.lack()
		if lack == nil {
			return nil
		}
		if overdue := c.overdue(lack); overdue != "" {
			return fmt.Errorf("stuck at %v, %s: %w", s.cluster.Now(), overdue, lack)
		}
	}
	return fmt.Errorf("stuck after %v of calm: %w", calmLimit, lack)
}

// errUnseated is the lack of a peer that keeps up and has no seat.
var errUnseated = errors.New("is not in the roster")

// overdue gives a joiner its patience on top, while the match could not spare it.
func (c *calm) overdue(lack error) string {
	now, within := c.cluster.Now(), seatedWithin
	if errors.Is(lack, errUnseated) && c.chosen.open < c.chosen.sparingSince+changeRounds {
		within += wire.StartOf(patienceRounds)
	}
	switch {
	case c.chosen == nil:
	case !c.hasRun && now-c.quorumAt >= runsWithin:
		return fmt.Sprintf("with a quorum up for %v", runsWithin)
	case c.hasRun && now-c.changedAt >= within:
		return fmt.Sprintf("in a match that has run unchanged for %v", within)
	}
	return ""
}

// operate picks the oldest match that has a quorum, and does what the peers cannot do by themselves.
func (c *calm) operate() {
	c.reformForger()
	i := slices.IndexFunc(c.referee.accounts, func(a *account) bool { return c.hasQuorum(a, 0) })
	if i < 0 {
		c.chosen = nil
		c.restoreQuorum()
		return
	}
	a, now := c.referee.accounts[i], c.cluster.Now()
	if a != c.chosen {
		c.chosen, c.goal, c.hasRun, c.quorumAt = a, c.leadingTick(a)+horizonTicks, false, now
	}
	if !c.hasRun || len(a.changes) != c.changes {
		c.changes, c.changedAt = len(a.changes), now
	}
	host := c.runningMember()
	if host == nil {
		return
	}
	c.hasRun = true
	for _, m := range c.referee.honest {
		if c.bringIn(m, host) {
			c.changedAt = now
		}
	}
}

// hasQuorum reports whether enough honest members are up in every roster that is still needed, without some peer.
func (c *calm) hasQuorum(a *account, without int) bool {
	var up []int
	open := a.open - forgottenRounds
	for _, m := range c.referee.honest {
		if m.peer.IsAlive() && m.account == a && m.isIn(a) && !a.past(m).hasLeftSeat && m.number() != without {
			up, open = append(up, m.number()), max(open, m.open)
		}
	}
	return !slices.ContainsFunc(a.rosters.since(open), func(r peerRoster) bool {
		present := slices.DeleteFunc(slices.Clone(r.peers), func(peer int) bool { return !slices.Contains(up, peer) })
		return len(present) < quorum(len(r.peers))
	})
}

// restoreQuorum has one of the members return who have stayed away. If the plan says so, or none can, the operator of
// the member that is furthest says continue.
func (c *calm) restoreQuorum() {
	var furthest, away *member
	for _, m := range c.referee.honest {
		switch {
		case m.role == wire.Spectator || !m.peer.HasStarted():
		case !m.peer.IsAlive() && c.mayReturn(m):
			away = m
		case m.peer.IsAlive() && m.account != nil && !m.leaving && (furthest == nil || m.open > furthest.open):
			furthest = m
		}
	}
	continues := furthest != nil && c.plan.continues
	if away != nil && !continues {
		c.referee.logf("peer %d returns", away.number())
		c.restart(away.number())
	} else if furthest != nil && c.plan.kind == Long {
		_ = furthest.peer.Continue() // It refuses until it has paused.
	}
}

func (c *calm) mayReturn(m *member) bool {
	return slices.Contains(c.plan.journals, m.number()) && !isShutOut(m)
}

func isShutOut(m *member) bool {
	return errors.Is(m.peer.Err(), protocol.ErrKicked) || errors.Is(m.peer.Err(), protocol.ErrClosed)
}

// runningMember returns one that shows the chosen match to have gone on in the calm, or nil.
func (c *calm) runningMember() *member {
	for _, m := range c.referee.honest {
		wentOn := m.account == c.chosen && firstTick(m.open) >= c.goal && c.chosen.rosters.latest().has(m.number())
		if wentOn && m.number() != c.plan.forger && m.peer.Status().State == api.Running {
			return m
		}
	}
	if forger := c.referee.member(c.plan.forger); forger != nil && !c.forging && firstTick(forger.open) >= c.goal && forger.account == c.chosen {
		return forger
	}
	return nil
}

// bringIn does what a peer's own words tell its operator to, and reports whether there was anything: to try again a
// join that has failed, or to follow the others to their new match.
func (c *calm) bringIn(m, host *member) bool {
	switch {
	case m.leaving || isShutOut(m):
		return false
	case m.peer.Err() != nil:
		c.referee.logf("peer %d tries again, after: %v", m.number(), m.peer.Err())
		c.join(m.number(), host.number())
		return true
	case m.peer.IsAlive() && m.mayGiveUp && !m.hasWorld:
		c.changedAt = c.cluster.Now() // Its contact may be gone, and then it gives up by itself.
	case m.hasSuccessor && m.account != c.chosen && m.peer.Continue() == nil:
		return true
	case m.peer.IsAlive() && m.account != c.chosen && c.knowsNobody(m):
		c.referee.logf("peer %d is started again with a new address", m.number())
		c.crash(m.number())
		c.join(m.number(), host.number())
		return true
	}
	return false
}

// knowsNobody reports whether a peer in another match cannot be led on: neither it, nor any whom it knows there, knows
// a living peer that is elsewhere.
func (c *calm) knowsNobody(m *member) bool {
	if m.account == nil {
		return false
	}
	circle := []*member{m}
	for i := 0; i < len(circle); i++ {
		for _, number := range c.knownTo(circle[i]) {
			switch other := c.referee.member(number); {
			case other == nil || !other.peer.IsAlive() || slices.Contains(circle, other):
			case other.account != m.account || !other.isIn(m.account):
				return false
			default:
				circle = append(circle, other)
			}
		}
	}
	return true
}

// knownTo returns the members of a peer's roster. In a provisional fork of the chosen match, it also knows those who
// were members where that forked.
func (c *calm) knownTo(m *member) []int {
	known, manifest := m.account.rosters.at(m.open), m.account.manifest
	if manifest.Provisional && manifest.Parent == c.chosen.manifest.ID() {
		return slices.Concat(known, c.chosen.rosters.at(roundOf(manifest.Tick)))
	}
	return known
}

func (c *calm) leadingTick(a *account) (leading sim.Tick) {
	for _, m := range c.referee.honest {
		if m.account == a && m.peer.IsAlive() {
			leading = max(leading, m.tick)
		}
	}
	return leading
}

// lack returns nil once every honest leaver has left, and every other honest peer that lives is in the chosen match,
// keeps up, has its inputs kept, has its seat and is whole.
func (c *calm) lack() error {
	if c.chosen == nil {
		return errors.New("no match has a quorum")
	}
	leading := c.leadingTick(c.chosen)
	var unseated error // It may wait the longest, and so must hide no other lack.
	for _, m := range c.referee.honest {
		switch lack := c.lackOf(m, max(c.goal, leading-2*horizonTicks)); lack {
		case "":
		case errUnseated.Error():
			unseated = fmt.Errorf("peer %d, at tick %d of %d, %w", m.number(), m.tick, leading, errUnseated)
		default:
			return fmt.Errorf("peer %d, at tick %d of %d, %s", m.number(), m.tick, leading, lack)
		}
	}
	return unseated
}

func (c *calm) lackOf(m *member, goal sim.Tick) string {
	unseated := slices.ContainsFunc(c.chosen.rosters.since(m.open), func(later peerRoster) bool { return !later.has(m.number()) })
	switch {
	case m.peer.Err() != nil && !m.leaving && !isShutOut(m):
		return "has given up: " + m.peer.Err().Error()
	case !m.peer.IsAlive():
		return ""
	case m.leaving:
		return "has not left"
	case m.account == nil:
		return "has no world"
	case m.account != c.chosen:
		return "is in another match, and " + string(m.peer.Status().State)
	case firstTick(m.open) < goal:
		return fmt.Sprintf("has not finalized round %d", m.open)
	case m.dropping:
		return "still has its inputs dropped"
	case unseated && m.role != wire.Spectator:
		return errUnseated.Error()
	case m.owesOrder(goal):
		return "has a reliable input that has yet to count"
	case m.peer.IsCorrupt():
		return "has not healed"
	}
	status, players := m.peer.Status(), m.account.rosters.playersOf(m.number())
	switch {
	case status.State != api.Running:
		return "is " + string(status.State)
	case !slices.Equal(ownPlayers(status), players):
		return fmt.Sprintf("does not take itself for the players %v", players)
	}
	return ""
}

// ownPlayers returns the first as a status names it, and the others from its seats.
func ownPlayers(status api.Status) []sim.Player {
	if status.Player == nil {
		return nil
	}
	players := []sim.Player{*status.Player}
	for _, seat := range status.Seats {
		if seat.Peer == status.Peer && seat.Player != *status.Player {
			players = append(players, seat.Player)
		}
	}
	return players
}

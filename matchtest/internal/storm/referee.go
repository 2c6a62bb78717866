package storm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/matchtest/internal/cluster"
	"github.com/thermocline/thermocline/sim"
)

// The protocol's figures are stated anew, so that a change to those in the match shows.
const (
	cutoffTicks    = 200
	horizonTicks   = 500
	unsyncedRounds = 50
)

// successorNotice is in the warning that tells an operator of a match to follow.
const successorNotice = "has gone on to a new match"

func maxLiars(members int) int { return (members - 1) / 3 }
func quorum(members int) int   { return (members+maxLiars(members))/2 + 1 }

func firstTick(round consensus.Round) sim.Tick { return sim.Tick(round) * wire.TicksPerRound }
func roundOf(tick sim.Tick) consensus.Round    { return consensus.Round(tick / wire.TicksPerRound) }

// referee checks every step of every honest member. The cluster's judge compares digests and checkpoints.
type referee struct {
	cluster   *cluster.Cluster
	log       io.Writer // may be nil
	honest    []*member
	accounts  []*account       // oldest first
	numbers   map[wire.Key]int // of all peers
	slowDisks bool
	seatTicks sim.Tick       // for which the game keeps a seat
	forged    []wire.MatchID // the successors that liars have made up
}

// member is what the referee knows of an honest peer.
type member struct {
	peer       *cluster.Peer
	role       wire.Role
	hasJournal bool

	// What the plan has done to it.
	corrupted, kicked, hasLeft bool
	absent                     bool // for so long that it may be evicted

	// Where its process before this one had come to.
	lastAccount *account
	lastOpen    consensus.Round

	beats []*wire.Beat // the last keptBeats
	run
}

// run is what the referee knows of a peer's newest process.
type run struct {
	leaving      bool
	mayGiveUp    bool // It has run in the storm, where it may have found nobody to give it a world.
	hasWorld     bool
	hasSuccessor bool // It has told its operator of one.

	account    *account        // of the match that its world is from; nil without one
	steppedAt  sim.Tick        // the tick of the step that is being checked
	tick       sim.Tick        // the same, once checked
	open       consensus.Round // the first that is not final
	passedFrom consensus.Round // what that was before this step

	lastReceipt uint64
	pending     map[uint64]posting // by receipt
	orders      map[uint64]*order  // pending, by receipt
	leftBehind  []posting          // answered on the way to another match
	dropping    bool               // Its last receipt said so.
}

func newReferee(c *cluster.Cluster, log io.Writer) *referee {
	return &referee{cluster: c, log: log, numbers: map[wire.Key]int{}}
}

func (r *referee) watch(p *cluster.Peer, role wire.Role) {
	m := &member{peer: p, role: role, run: run{pending: map[uint64]posting{}, orders: map[uint64]*order{}}}
	r.honest = append(r.honest, m)
	p.ObserveStored = func(out *protocol.Output, tick sim.Tick) {
		m.steppedAt = tick
		for _, notice := range out.Notices {
			r.logf("peer %d, before round %d: %s", p.Number(), m.open, notice.Text)
		}
		if err := r.check(m, out); err != nil {
			p.Fail(err)
		}
	}
}

func (r *referee) logf(format string, args ...any) {
	if r.log != nil {
		_, _ = fmt.Fprintf(r.log, "%9v  %s\n", r.cluster.Now().Truncate(ms), fmt.Sprintf(format, args...))
	}
}

// member returns nil for a liar.
func (r *referee) member(peer int) *member {
	for _, m := range r.honest {
		if m.number() == peer {
			return m
		}
	}
	return nil
}

// beginRun is called before a peer's process starts.
func (m *member) beginRun(mayGiveUp bool) {
	if m.account != nil {
		m.account.forget(m)
	}
	m.lastAccount, m.lastOpen = m.account, m.open
	m.run = run{mayGiveUp: mayGiveUp, pending: map[uint64]posting{}, orders: map[uint64]*order{}}
}

func (m *member) number() int { return m.peer.Number() }

func (m *member) has(player sim.Player) bool { return m.account.rosters.peerOf(player) == m.number() }

// mask is by the peer's number, which unlike its place in the roster never changes.
func (m *member) mask() consensus.Mask { return consensus.MaskOf(consensus.Member(m.number() - 1)) }

// isIn reports whether the peer says that it is in a match. It may be on its way to one, with the world of another.
func (m *member) isIn(a *account) bool { return m.peer.Match() == a.manifest.ID() }

// invariants are checked in this order: each relies on what those before it have noted. They need a world.
var invariants = []func(*referee, *member, *protocol.Output) error{
	(*referee).checkClock,
	(*referee).checkNotices,
	(*referee).checkSeen,
	(*referee).checkBeats,
	(*referee).checkFinals,
	(*referee).checkReceipts,
	(*referee).checkOrders,
}

func (r *referee) check(m *member, out *protocol.Output) error {
	if err := r.checkStart(m, out); err != nil {
		return err
	}
	if out.Err != nil && !r.mayEndWith(m, out.Err) {
		return fmt.Errorf("it gave up: %w", out.Err)
	}
	if m.account == nil {
		return nil
	}
	for _, invariant := range invariants {
		if err := invariant(r, m, out); err != nil {
			return err
		}
	}
	return nil
}

// mayEndWith reports whether an error is the true answer to what the plan has done.
func (r *referee) mayEndWith(m *member, err error) bool {
	switch {
	case errors.Is(err, protocol.ErrKicked):
		return m.kicked
	case errors.Is(err, protocol.ErrClosed):
		return m.account != nil && m.account.isClosedTo(m.number())
	}
	return m.mayGiveUp && (!m.hasWorld || errors.Is(err, protocol.ErrNoSnapshot))
}

// checkClock allows for slew, skew, and the error of a round trip on a lopsided link.
func (r *referee) checkClock(m *member, _ *protocol.Output) error {
	before, elapsed := m.tick, r.cluster.Now()
	m.tick = m.steppedAt
	if m.tick < before {
		return fmt.Errorf("its clock ran backwards, from tick %d to %d", before, m.tick)
	}
	if time.Duration(m.tick)*ms > elapsed+elapsed/10+time.Second {
		return fmt.Errorf("its clock ran away, to tick %d", m.tick)
	}
	if m.tick > before {
		past := m.account.past(m)
		past.reached = max(past.reached, m.tick)
	}
	return nil
}

// checkNotices looks at the status only after a warning, since every accusation, desync and unasked move to another
// match comes with one.
func (r *referee) checkNotices(m *member, out *protocol.Output) error {
	warned := false
	for _, notice := range out.Notices {
		warned = warned || notice.Warning
		m.hasSuccessor = m.hasSuccessor || strings.Contains(notice.Text, successorNotice)
	}
	if !warned {
		return nil
	}
	if slices.Contains(r.forged, m.peer.Match()) {
		return errors.New("it followed a successor that a liar made up")
	}
	accused := m.peer.Accused()
	for _, other := range r.honest {
		if slices.Contains(accused, other.peer.Key()) {
			return fmt.Errorf("it holds proof against peer %d, which is honest", other.number())
		}
	}
	desyncs := m.peer.Status().Desyncs
	if desyncs > 1 || desyncs == 1 && !m.corrupted {
		return fmt.Errorf("it reports a desync at tick %d", m.tick)
	}
	return nil
}

func (r *referee) checkSeen(m *member, out *protocol.Output) error {
	for _, inputs := range [][]sim.Input{out.World.Seen, out.World.Withdrawn} {
		for _, in := range inputs {
			if roundOf(in.Tick) < m.open {
				return fmt.Errorf("it changed round %d, which was final", roundOf(in.Tick))
			}
		}
	}
	for _, in := range out.World.Seen {
		round := roundOf(in.Tick)
		switch {
		case in.Kind != sim.Act:
		case m.has(in.Player):
			record := m.account.record(round)
			if !holds(record.posted, in) { // A new world sees it again.
				record.posted = append(record.posted, in)
			}
		case r.isForged(m.account, in):
			return fmt.Errorf("it took an input for tick %d that player %d never posted", in.Tick, in.Player)
		default:
			m.noteHeld(round, m.account.rosters.peerOf(in.Player))
		}
	}
	return nil
}

func (r *referee) isForged(a *account, in sim.Input) bool {
	return in.Kind == sim.Act && r.member(a.rosters.peerOf(in.Player)) != nil && !holds(a.record(roundOf(in.Tick)).posted, in)
}

func (m *member) noteHeld(round consensus.Round, sender int) {
	if m.tick < cutoffOf(round) {
		m.account.record(round).timely[sender] |= m.mask()
	}
}

func cutoffOf(round consensus.Round) sim.Tick { return firstTick(round+1) + cutoffTicks }

func holds(inputs []sim.Input, in sim.Input) bool {
	return slices.ContainsFunc(inputs, func(other sim.Input) bool { return sameInput(in, other) })
}

func sameInput(a, b sim.Input) bool {
	return a.Tick == b.Tick && a.Player == b.Player && a.Index == b.Index && a.Kind == b.Kind && a.Sequence == b.Sequence && bytes.Equal(a.Data, b.Data)
}

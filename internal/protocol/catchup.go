package protocol

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/beats"
	"github.com/thermocline/thermocline/internal/protocol/rounds"
	"github.com/thermocline/thermocline/internal/protocol/snapshots"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	// A peer turns to a snapshot if others are farBehindRounds ahead, and fetching rounds has brought nothing for stalledAfter.
	farBehindRounds = 2 * wire.MaxOpenRounds
	stalledAfter    = 1500 * time.Millisecond

	// pinnedRoundsTimeout is how long a snapshot waits for the rounds that tell what became of this peer's last inputs.
	pinnedRoundsTimeout = 3 * time.Second

	// The wait after a refused snapshot doubles, from firstRefusalWait up to longestRefusalWait.
	firstRefusalWait   = 50 * time.Millisecond
	longestRefusalWait = 2 * time.Second
	maxRefusals        = 10

	reportProgressEvery = 2 * time.Second
)

// ErrUnusableSnapshot ends the part of a peer that needs a world, and can use none that it is given.
var ErrUnusableSnapshot = errors.New("the members' snapshots cannot be used")

// catchUp is the state of a peer that lacks final rounds, or a world.
type catchUp struct {
	leads      []lead
	refusals   refusals
	noticedAt  time.Duration // when a peer without a world last said what it waits for
	reportedAt time.Duration // when the progress of a transfer was last told, or there was none

	withinKeptAt  time.Duration // when it last could hope to catch up by rounds
	hasSmallWorld bool          // It has begun from a small snapshot, and has not run since.
}

// refusals counts the snapshots that were refused since the last good one.
type refusals struct {
	count   int
	cause   error
	retryAt time.Duration
	donors  consensus.Mask // the voters whose certified world could not be opened
}

// ahead returns the members that have lately reported over so many more final rounds than this peer has.
func (m *Match) ahead(by consensus.Round) []*beats.Member {
	var ahead []*beats.Member
	for _, member := range m.beats.Members() {
		heard := member != m.beats.Self() && member.Silence(m.now) < heardWithin
		if heard && member.Open > m.rounds.First()+by && !m.rounds.Lies(member.Key) {
			ahead = append(ahead, member)
		}
	}
	return ahead
}

// farBehind reports whether a member, or a certified checkpoint, says that the match has long gone on without this peer.
func (m *Match) farBehind() bool {
	if m.now-m.finalAt <= stalledAfter {
		return false
	}
	return m.fetcher.CertifiedAfter(wire.FirstTick(m.rounds.First())) || len(m.ahead(farBehindRounds)) > 0
}

// leftBehind reports whether this peer makes no headway though the match goes on: it is far behind, or an honest
// member's clock runs beyond its own.
func (m *Match) leftBehind() bool {
	if !m.stalled() {
		return m.farBehind()
	}
	running := slices.DeleteFunc(m.ahead(0), func(member *beats.Member) bool {
		return member.Clock <= m.clock.At(m.now) || member.Clock >= wire.StartOf(member.Open+wire.MaxOpenRounds)
	})
	return len(running) > consensus.MaxLiars(len(m.history.At(m.rounds.First()).Members)) || m.farBehind()
}

// isBeyondKeptRounds reports whether this peer is behind all that others keep.
func (m *Match) isBeyondKeptRounds() bool {
	return len(m.ahead(rounds.KeptRounds)) > consensus.MaxLiars(len(m.history.At(m.rounds.First()).Members))
}

// hasNoUseForRounds reports whether only a snapshot can help. The few rounds that others have pinned for this peer are
// worth a short wait, if its receipts depend on them.
func (m *Match) hasNoUseForRounds() bool {
	return m.isBeyondKeptRounds() && (!m.outbox.AwaitsRounds() || m.now-m.catchUp.withinKeptAt > pinnedRoundsTimeout)
}

// isBetterOffWithANewWorld reports whether this peer is so far behind that its small world costs less than the rounds.
// It has not run since it got that world, and so has nothing to lose in those that it passes over.
func (m *Match) isBetterOffWithANewWorld() bool {
	return m.catchUp.hasSmallWorld && m.finalAtAnHonestMember() > m.rounds.First()+2*farBehindRounds
}

// need says which snapshot would help, if any would. A stalled peer asks for one as soon as anybody is ahead of it:
// after a restart, the other may not have the certificates of even the last few rounds.
func (m *Match) need() (snapshots.Need, bool) {
	var need snapshots.Need
	switch {
	case m.phase == fetching:
		return m.entryNeed(), true
	case m.farBehind() || m.hasNoUseForRounds() || m.stalled() && len(m.catchUp.leads)+len(m.ahead(0)) > 0:
		need.From = wire.FirstTick(m.rounds.First()) + 1
	case m.isBetterOffWithANewWorld():
		need.From = wire.FirstTick(m.rounds.First() + farBehindRounds)
	case m.checkpoints.Diverged():
		need.From, need.Own = m.checkpoints.Next(), m.rounds.Since
	default:
		return snapshots.Need{}, false
	}
	need.Anchor = new(m.history.Anchor(m.rounds.First()))
	return need, true
}

func (m *Match) tendFetcher() {
	c := &m.catchUp
	c.leads = slices.DeleteFunc(c.leads, func(l lead) bool { return m.now >= l.until || l.open <= m.rounds.First() })
	if m.phase == fetching || !m.isBeyondKeptRounds() {
		c.withinKeptAt = m.now
	}
	c.hasSmallWorld = c.hasSmallWorld && m.stateAt(m.now) != Running
	need, needed := m.need()
	need.Self = m.seat.Key
	switch {
	case !needed:
		m.fetcher.Stop()
		c.refusals = refusals{}
	case m.now < c.refusals.retryAt:
	case need.Anchor == nil:
		m.out.Check = m.fetcher.Tend(m.now, need, func() []wire.Key { return []wire.Key{m.contact} })
	default:
		m.out.Check = m.fetcher.Tend(m.now, need, m.donors)
	}
	m.reportProgress()
}

// reportProgress tells the user of a transfer that takes a while.
func (m *Match) reportProgress() {
	bytes, of := m.fetcher.Progress()
	switch c := &m.catchUp; {
	case of == 0:
		c.reportedAt = m.now
	case m.now-c.reportedAt >= reportProgressEvery && bytes < of:
		c.reportedAt, c.noticedAt = m.now, m.now
		m.noticef("fetching the match's world: %d%% of %.2f MB", int64(bytes)*100/int64(of), float64(of)/1e6)
	}
}

func (m *Match) takeSnapshotPart(from wire.Key, packet wire.Packet) {
	m.takeParentsPart(from, packet)
	check, err := m.fetcher.Take(m.now, from, packet)
	if err != nil {
		m.refuseSnapshot(err)
	}
	m.out.Check = check
}

// checked goes on from a snapshot whose world the driver has found to be the certified one.
func (m *Match) checked(event Checked) {
	if m.phase == inLobby || !m.fetcher.Awaits(event.Snapshot) {
		return
	}
	if event.Err != nil {
		position := m.history.At(m.rounds.First()).Position(m.fetcher.Refuse(m.now))
		if position != consensus.Observer {
			m.catchUp.refusals.donors |= consensus.MaskOf(position)
		}
		m.refuseSnapshot(event.Err)
		return
	}
	s, audit := m.fetcher.Finish()
	if m.phase == playing && audit.Next() < m.rounds.Oldest() {
		m.refuseSnapshot(fmt.Errorf("tick %d is too long ago", s.Tick))
		return
	}
	if own := m.checkpoints.EvidenceAt(s.Tick); own != nil {
		m.out.Desync = &Desync{Own: own, Certified: event.Snapshot}
	}
	m.noticef("going on from a certified snapshot at tick %d", s.Tick)
	m.begin(s, event.Sequences, audit.History(), audit.Next())
	m.finalize()
}

// refuseSnapshot asks again, ever more slowly, and in the end gives up. A peer that has a world does that only if an
// honest member's snapshot was among the unusable ones, or else liars could drive it out.
func (m *Match) refuseSnapshot(cause error) {
	r := &m.catchUp.refusals
	r.retryAt = m.now + min(firstRefusalWait<<min(r.count, maxRefusals), longestRefusalWait)
	r.cause = cause
	r.count++
	honestDonor := r.donors.Len() > consensus.MaxLiars(len(m.history.At(m.rounds.First()).Members))
	if r.count >= maxRefusals && (m.phase == fetching || honestDonor) {
		m.giveUp(fmt.Errorf("%w: %d were refused, the last because %w", ErrUnusableSnapshot, r.count, cause))
		return
	}
	m.warnf("refused a snapshot, and asking another member: %v", cause)
}

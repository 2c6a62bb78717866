package protocol

import (
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/snapshots"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/sim"
)

// The wait after a return to the parent that came to nothing doubles, or a liar could keep a provisional match from
// running with an offer of a world that it never gives.
const (
	firstReturnWait   = time.Second
	longestReturnWait = time.Minute
)

// fork is the state of a peer in a provisional match, or on its way back from one.
//
// A founding witness cannot tell whether the others are gone or it is itself cut off. So all members of the match that
// it founds unasked keep looking for the parent. They go back once they are shown a checkpoint that a quorum of the
// parent has signed after the fork.
type fork struct {
	parent *wire.Manifest
	proof  *snapshots.Fetcher // goes only as far as the certificate of an offer
	hosts  []lead             // the neighbours that have lately said that they are in the parent

	returnWait, returnAt time.Duration // after a return that came to nothing

	anchor *wire.Anchor // of this match, as the provisional one knew it; nil unless this peer has come back
	tick   sim.Tick     // at which that one forked
}

func (f *fork) afterTurningBack(now time.Duration) fork {
	wait := min(max(2*f.returnWait, firstReturnWait), longestReturnWait)
	return fork{returnWait: wait, returnAt: now + wait}
}

func (m *Match) tendFork() {
	own, f := m.manifest(), &m.fork
	if !own.Provisional || m.leaving() || m.now < f.returnAt {
		return
	}
	if m.onceASecond() {
		m.lookForParent()
	}
	f.hosts = slices.DeleteFunc(f.hosts, func(host lead) bool { return m.now >= host.until })
	if len(f.hosts) == 0 {
		return
	}
	if f.proof.CertifiedAfter(own.Tick) {
		m.goBack(f.proof.Donor())
		return
	}
	f.proof.Tend(m.now, snapshots.Need{From: own.Tick + 1, Anchor: &own.Origin}, func() []wire.Key {
		keys := make([]wire.Key, len(f.hosts))
		for i, host := range f.hosts {
			keys[i] = host.key
		}
		return keys
	})
}

// lookForParent knocks at the parent's members that are not heard here, and at this match's, who may have gone back.
func (m *Match) lookForParent() {
	knock := m.config.inquiry()
	asked := map[wire.Key]bool{m.seat.Key: true}
	for _, entry := range slices.Concat(parentsMembers(m.manifest()), m.history.Latest().Members) {
		member := m.beats.Member(entry.Key)
		heard := member != nil && member.Silence(m.now) <= heardWithin
		if !heard && !asked[entry.Key] {
			asked[entry.Key] = true
			m.send(entry.Key, knock)
		}
	}
}

// parentsMembers returns those who had a vote where a provisional match forked. The players of a roster that began at
// that very tick are not in the world yet, and so stand first among those who have gone.
func parentsMembers(provisional *wire.Manifest) []wire.Member {
	if wire.FirstTick(provisional.Origin.From) < provisional.Tick {
		return provisional.Former
	}
	return slices.Concat(provisional.Former, provisional.Gone[:min(len(provisional.Gone), consensus.MaxMembers)])
}

func (m *Match) takeParent(from wire.Key, parent *wire.Manifest) {
	f := &m.fork
	if f.parent == nil {
		f.parent = parent
		f.proof = snapshots.NewFetcher(snapshots.NewCheckpoints(roster.NewHistory(parent)), m.send)
	}
	f.hosts = withLead(f.hosts, lead{key: from, until: m.now + leadLasts})
}

// takeParentsPart ignores a false offer. The next donor is asked, and this match goes on meanwhile.
func (m *Match) takeParentsPart(from wire.Key, packet wire.Packet) {
	if m.fork.proof != nil {
		_, _ = m.fork.proof.Take(m.now, from, packet)
	}
}

// goBack joins the parent anew. What was played in the provisional match is lost.
func (m *Match) goBack(via wire.Key) {
	if m.crossing.isBackTo(m.fork.parent) {
		m.turnBack("it has a quorum after all")
		return
	}
	provisional := m.manifest()
	m.warnf("the match that this one was carried on from has a quorum after all; going back to it")
	m.contact = via
	m.switchTo(m.fork.parent)
	m.fork.anchor, m.fork.tick = &provisional.Origin, provisional.Tick
}

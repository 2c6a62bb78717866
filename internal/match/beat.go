package match

import (
	"fmt"
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/wire"
)

// cutoff is how long after a round's end its batches are waited for. The rest of the horizon is what agreeing takes.
const cutoff = 200 * time.Millisecond

// pulse is the state of this peer's own beats.
type pulse struct {
	number uint64 // of the last
	sentAt [keptBeats]time.Duration
	votes  []wire.Vote // cast, and not yet in a beat
	echoed int         // whose turn it was
	paused bool        // as last told to the log
}

// beat does all that is due once a round. Beats fall on the ends of rounds, so that a batch leaves at once.
func (m *Match) beat() {
	m.repeatManifest()
	m.steerClock()
	m.runTimers()
	m.sendBeat()
	m.finalize()

	live := m.nearestLive()
	m.repairLinks(live)
	m.fetchRounds(live)
	m.repeatProofs()
	m.reportPause()
	m.checkNotLeftBehind()
	m.deadline = m.now + m.clock.untilRoundEnds(m.now)
}

// repeatManifest makes up for a lost manifest far sooner than the member's next knock would.
func (m *Match) repeatManifest() {
	if m.config.Founding == nil || m.pulse.number == 0 || m.pulse.number > uint64(knockEvery/roundLength) {
		return
	}
	for _, p := range m.peers {
		if p.beats.highest == 0 {
			m.send(p.Key, m.manifest)
		}
	}
}

// aligning reports whether the clock may still be behind by the time that the manifest took. Inputs stamped by it
// could miss the cutoff, so none is taken yet.
func (m *Match) aligning() bool {
	return m.config.Founding == nil && !m.clock.followed && m.pulse.number <= roundsPerSecond
}

func (m *Match) steerClock() {
	clocks := append(make([]time.Duration, 0, consensus.MaxMembers), m.clock.at(m.now))
	for _, p := range m.peers {
		if clock, known := p.link.clockAt(m.now); known {
			clocks = append(clocks, clock)
		}
	}
	if len(clocks) >= m.membership.at(m.ledger.first).quorum() {
		m.clock.steer(m.now, median(clocks))
		m.clock.followed = true
	} else {
		m.clock.steer(m.now, m.leastMatchTime())
	}
}

// leastMatchTime returns a time that this clock or an honest member's has reached, going by beats that came by any path.
// It keeps up a member with few direct links, and tells the true age of rounds to one that has been cut off.
func (m *Match) leastMatchTime() time.Duration {
	clocks := make([]time.Duration, 0, consensus.MaxMembers)
	for _, p := range m.peers {
		clocks = append(clocks, p.newest.clock)
	}
	slices.Sort(clocks)
	return max(m.clock.at(m.now), clocks[len(clocks)-1-consensus.MaxLiars(len(clocks))])
}

// runTimers lets every open round see the time. Votes leave only with beats, so no finer timer is needed.
func (m *Match) runTimers() {
	matchTime := m.clock.at(m.now)
	for number := m.ledger.first; number < m.ledger.end(); number++ {
		r := m.ledger.get(number)
		if end := startOf(number + 1); end <= matchTime {
			if r = m.round(number); r.endedAt == 0 {
				r.endedAt = m.now
			}
			if end+cutoff <= matchTime {
				r.instance.PassCutoff()
			}
		}
		if r != nil {
			m.step(r)
		}
	}
}

func (m *Match) sendBeat() {
	p := &m.pulse
	p.number++
	p.sentAt[p.number%keptBeats] = m.now
	matchTime := m.clock.at(m.now)
	votes := slices.Clone(p.votes[:min(len(p.votes), wire.MaxVotesPerBeat)])
	p.votes = slices.Delete(p.votes, 0, len(votes))

	beat := wire.Beat{
		Match:      m.manifest.ID(),
		Number:     p.number,
		Clock:      matchTime.Truncate(time.Microsecond),
		Open:       m.ledger.first,
		Echo:       m.nextEcho(),
		Batches:    m.outbox.seal(roundAt(matchTime)),
		Votes:      votes,
		Checkpoint: m.checkpoints.takeUnsent(),
	}.Sign(m.config.Signer)
	m.send(wire.Key{}, beat)
	m.takeBeat(m.self.Key, beat)
	m.repeatBeats()
}

// nextEcho answers the members that are heard directly, one per beat.
func (m *Match) nextEcho() wire.Echo {
	for range m.peers {
		m.pulse.echoed = (m.pulse.echoed + 1) % len(m.peers)
		if p := m.peers[m.pulse.echoed]; p.link.heardWithin(m.now, clockHeardWithin) {
			held := (m.now - p.link.heardAt).Truncate(time.Microsecond)
			return wire.Echo{Number: p.link.newest.Number, Member: [8]byte(p.Key[:]), Held: held}
		}
	}
	return wire.Echo{}
}

func (m *Match) takeEcho(from *peer, echo wire.Echo) {
	recent := echo.Number != 0 && echo.Number <= m.pulse.number && m.pulse.number-echo.Number < keptBeats
	if recent && echo.Member == [8]byte(m.self.Key[:]) {
		sentAt := m.pulse.sentAt[echo.Number%keptBeats]
		from.link.measure(roundTrip{sentAt: sentAt, took: m.now - sentAt - echo.Held})
	}
}

func (m *Match) reportPause() {
	paused := m.clock.pausedAt(m.now)
	if paused && !m.pulse.paused {
		m.warnf("the match is paused: no round has become final for two seconds; not heard: %s", listOf(m.unheard()))
	} else if !paused && m.pulse.paused {
		m.noticef("the match goes on")
	}
	m.pulse.paused = paused
}

// unheard returns the members from whom no new beat has come lately, by any path.
func (m *Match) unheard() []*peer {
	var silent []*peer
	for _, p := range m.peers {
		if m.now-p.heardAt > time.Second {
			silent = append(silent, p)
		}
	}
	return silent
}

// checkNotLeftBehind fails once an honest member is sure to have forgotten the rounds that this one needs.
func (m *Match) checkNotLeftBehind() {
	gone := 0
	for _, p := range m.peers {
		if p.newest.open > m.ledger.first+keptRounds {
			gone++
		}
	}
	if gone > consensus.MaxLiars(len(m.peers)) {
		m.out.Err = fmt.Errorf("the match is lost: this peer fell more than %v behind the others", startOf(keptRounds))
	}
}

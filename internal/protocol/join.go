package protocol

import (
	"errors"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// patienceLasts is how long a joiner waits, with no change in the roster, for a moment at which the match could spare it.
// That is longer than an eviction takes. Whoever is still absent then is heard but never in time, and would otherwise
// keep everybody out.
const patienceLasts = 8 * time.Second

// announceEveryBeats is a quarter of a second.
const announceEveryBeats = 12

// Why a peer cannot join a running match.
var (
	ErrFull      = errors.New("the match is full: it has seats for 16 voting members and 16 players, and may be keeping some for those who are away; join with --role spectator, or wait for one to leave")
	ErrExhausted = errors.New("the match takes no more joins: its roster has changed too often; found a new one")
	ErrClosed    = errors.New("the match is closed: only those who have had a seat in it may take one; join with --role spectator")
	ErrBanned    = errors.New("this peer's key was evicted for signing two things at once; do not run one key twice, and join with a new one")
	ErrKicked    = errors.New("the other members have kicked this peer out of the match")
)

// joining is the state of a peer that asks for a seat.
type joining struct {
	lapses consensus.Round // the first in which no join that this peer has signed can hold
	roster *roster.Roster  // the latest at the last request
	since  consensus.Round // when it first asked under that roster
	warned bool
}

// askForFeed keeps the feed of a peer that sends no beats coming. One that wants to vote sends its join along.
func (m *Match) askForFeed() {
	joins := m.config.Role != wire.Spectator && !m.leaving()
	if joins {
		m.announceWhileBehind()
	}
	feeder := m.beats.FeederToAsk(m.now, m.contact, joins || m.clock.PausedAt(m.now))
	if feeder == nil {
		return
	}
	request := wire.FeedRequest{SentAt: m.now}
	if joins {
		request.Join = m.signJoin()
		m.out.Err = m.refusal()
	}
	m.send(feeder.Key, request)
}

// announceWhileBehind tells the members that this peer lives. It may have been given a seat in a round that it has yet
// to reach, and sends no beats until it knows.
func (m *Match) announceWhileBehind() {
	behind := m.clock.At(m.now) > wire.StartOf(m.rounds.First())+wire.Horizon
	if !behind || m.beatCount%announceEveryBeats != 0 {
		return
	}
	for _, member := range m.beats.Members() {
		if member != m.beats.Self() {
			m.sendStanding(member.Key)
		}
	}
}

// noteLateJoiner spares a member that cannot know of its seat yet the eviction for silence.
func (m *Match) noteLateJoiner(key wire.Key, open consensus.Round) {
	newestKnown := m.history.At(open + roster.ChangeDelay - 1)
	if member := m.beats.Member(key); member != nil && !newestKnown.Has(key) {
		m.beats.NoteAlive(member)
	}
}

func (m *Match) signJoin() *wire.Join {
	join := wire.Join{
		Match:        m.manifest().ID(),
		Round:        m.joinRound(),
		Role:         m.config.Role,
		Name:         m.config.Name,
		FirstBeat:    m.beats.NextNumber(),
		Patient:      m.patient(),
		ExtraPlayers: m.config.ExtraPlayers,
	}
	m.joining.lapses = max(m.joining.lapses, join.Round+roster.ChangeDelay+1)
	return join.Sign(m.config.Signer)
}

// joinRound returns the round from which a join is to hold for two seconds. To a peer that is far away, its first open
// round is old news, and a join that named it would lapse on the way. A pause opens no later one.
func (m *Match) joinRound() consensus.Round {
	if m.clock.PausedAt(m.now) {
		return m.rounds.First()
	}
	return max(m.rounds.First(), wire.RoundAt(m.clock.At(m.now)-wire.Horizon))
}

// patient counts in final rounds, so that neither a pause nor catching up wears the patience out.
func (m *Match) patient() bool {
	j := &m.joining
	if j.roster != m.history.Latest() || m.catchingUp(m.now) {
		reached := wire.RoundAt(m.leastMatchTime() - wire.Horizon) // Catching up may end with seconds of rounds at once.
		j.roster, j.since, j.warned = m.history.Latest(), max(m.rounds.First(), reached), false
	}
	waited := wire.StartOf(m.rounds.First() - j.since)
	if waited > patienceLasts/2 && !j.warned {
		j.warned = true
		m.noticef("waiting for a seat, which is given once enough of the members are in time to make a quorum without this peer")
	}
	return waited < patienceLasts
}

// refusal says why no join of this peer's can hold. A roster that is full counts only once this peer has caught up with it.
func (m *Match) refusal() error {
	caughtUp := m.clock.Compared() && m.leastMatchTime()-wire.StartOf(m.rounds.First()) < time.Second
	latest := m.history.Latest()
	reason, banned := m.history.Banned(m.seat.Key)
	switch {
	case banned && reason == roster.Kicked:
		return ErrKicked
	case banned:
		return ErrBanned
	case m.history.ClosedTo(m.seat.Key):
		return ErrClosed
	case m.history.Exhausted():
		return ErrExhausted
	case caughtUp && !latest.Has(m.seat.Key) && !m.history.HasRoomFor(m.seat.Key, m.config.players(), m.rounds.First()):
		return ErrFull
	}
	return nil
}

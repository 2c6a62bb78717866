package match

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/wire"
	"github.com/thermocline/thermocline/sim"
)

// Config says who a peer is, and how it comes to its match.
type Config struct {
	Signer            wire.Signer
	Name              string
	Role              wire.Role
	Game, GameVersion string

	Founding *Founding // nil for a joiner
	Contact  wire.Key  // the peer through which a joiner joins
}

// Founding is what only the founder chooses.
type Founding struct {
	Params             []byte
	Players, Witnesses int // how many of each must be in before tick 0, the founder included
	Nonce              [16]byte
}

// Match is one peer's part in one match. It is not safe for concurrent use.
type Match struct {
	config    Config
	now       time.Duration
	deadline  time.Duration
	out       Output
	discarded uint64
	strangers budget

	lobby *lobby // nil once the match has started, when the rest is set

	manifest    *wire.Manifest
	membership  membership
	peers       []*peer // every member, this one too, in the roster's order
	self        *peer
	clock       clock
	ledger      ledger
	outbox      outbox
	pulse       pulse
	checkpoints checkpoints
	finality    finality
}

// New returns a Match that waits for its first Step.
func New(config Config) (*Match, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	return &Match{config: config, lobby: newLobby(config)}, nil
}

func (c Config) check() error {
	switch {
	case len(c.Name) > wire.MaxNameBytes || !utf8.ValidString(c.Name):
		return fmt.Errorf("a name is at most %d bytes of UTF-8", wire.MaxNameBytes)
	case c.Role != wire.Player && c.Role != wire.Witness:
		return errors.New("a member is a player or a witness")
	case len(c.Game) > wire.MaxGameNameBytes || len(c.GameVersion) > wire.MaxGameNameBytes:
		return fmt.Errorf("a game's name and version are at most %d bytes each", wire.MaxGameNameBytes)
	case c.Founding == nil:
		return nil
	case len(c.Founding.Params) > wire.MaxParamsBytes:
		return fmt.Errorf("a game's parameters are at most %d bytes", wire.MaxParamsBytes)
	}
	witnesses := c.Founding.Witnesses
	if c.Role == wire.Witness {
		witnesses = max(witnesses, 1)
	}
	if c.Founding.Players < 1 || c.Founding.Players+witnesses > consensus.MaxMembers {
		return fmt.Errorf("a match has at least 1 player, and at most %d players and witnesses", consensus.MaxMembers)
	}
	return nil
}

func (c Config) game() wire.Game { return wire.Game{Name: c.Game, Version: c.GameVersion} }

// Step takes one event. now is the local monotonic time, from any origin that makes it at least 0.
func (m *Match) Step(now time.Duration, event Event) *Output {
	m.out.reset()
	m.now = max(m.now, now)
	if m.out.Err == nil {
		m.handle(event)
	} else if _, posted := event.(Posted); posted {
		m.out.Refused = ErrNotRunning
	}
	m.out.Deadline = m.deadline
	return &m.out
}

func (m *Match) handle(event Event) {
	switch event := event.(type) {
	case Timer:
		if m.now < m.deadline {
			return
		}
		if m.lobby != nil {
			m.tendLobby()
		} else {
			m.beat()
		}
	case Received:
		if m.lobby != nil {
			m.receiveInLobby(event.From, event.Packet)
		} else {
			m.receive(event.From, event.Packet)
		}
	case Posted:
		m.out.Refused = m.post(event)
	case Checkpointed:
		m.checkpoint(event)
	case Disconnected:
		if m.lobby != nil { // later, only silence counts
			m.leftLobby(event.Peer)
		}
	}
}

// start begins the match, whose manifest lists this peer.
func (m *Match) start(manifest *wire.Manifest) {
	m.lobby, m.manifest, m.out.Started = nil, manifest, manifest
	m.membership = newMembership(manifest)
	for _, member := range manifest.Members {
		p := &peer{Member: member, heardAt: m.now, link: link{heardAt: m.now}}
		m.peers = append(m.peers, p)
		if member.Key == m.config.Signer.Key() {
			m.self = p
		} else {
			m.send(member.Key, manifest) // it may have no link to the founder
		}
	}
	m.clock = clock{anchor: m.now, limit: m.ledger.clockLimit()}
	m.out.World.Seen = m.membership.joinsIn(0)
	m.noticef("the match starts with %s", listOf(m.peers))
	m.beat()
}

// Tick returns the tick at which the Present may stand. Inputs posted from now on are stamped after it.
func (m *Match) Tick(now time.Duration) sim.Tick {
	if m.lobby != nil {
		return 0
	}
	return sim.Tick(m.clock.at(max(now, m.now)) / time.Millisecond)
}

func (m *Match) send(to wire.Key, packet wire.Packet) {
	m.out.Messages = append(m.out.Messages, Message{To: to, Data: packet.Bytes()})
}

func (m *Match) noticef(format string, args ...any) {
	m.out.Notices = append(m.out.Notices, Notice{Text: fmt.Sprintf(format, args...)})
}

func (m *Match) warnf(format string, args ...any) {
	m.out.Notices = append(m.out.Notices, Notice{Warning: true, Text: fmt.Sprintf(format, args...)})
}

package protocol

import (
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/beats"
	"github.com/thermocline/thermocline/internal/protocol/clock"
	"github.com/thermocline/thermocline/internal/protocol/inputs"
	"github.com/thermocline/thermocline/internal/protocol/lobby"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/rounds"
	"github.com/thermocline/thermocline/internal/protocol/snapshots"
	"github.com/thermocline/thermocline/internal/protocol/uplink"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/sim"
)

// phase says how far a peer has come towards playing. A match that is carried on as a new one goes through the last two again.
type phase uint8

const (
	inLobby  phase = iota // it has no manifest
	fetching              // it has a manifest, and no world
	playing               // it has a world, whether or not it has a seat
)

// Match is one peer's part in one match. It is not safe for concurrent use.
type Match struct {
	config   Config
	phase    phase
	now      time.Duration
	deadline time.Duration
	out      Output

	// beatCount is how many beats have been due. Unlike the time, it does not go on while the process stands still.
	beatCount   uint64
	contact     wire.Key
	vouched     wire.Standing // the contact's, of whichever match it is in
	restingTick sim.Tick      // where the world of the last match stands
	leaveBy     time.Duration // 0 until asked to leave
	desyncs     uint64
	discarded   uint64

	lobby  lobby.Lobby
	outbox inputs.Outbox
	delay  inputs.Delay
	// earliestInput is the first tick that an input may get.
	earliestInput sim.Tick
	answers       uplink.Queue
	pace          uplink.Pace
	crossing      *crossing // nil unless it has left a match, and has no world of the next
	play
}

// play is all that belongs to one manifest.
type play struct {
	history     *roster.History
	seat        roster.Seat
	clock       clock.Clock
	beats       *beats.Exchange
	rounds      *rounds.Ledger
	pledges     *rounds.Pledges
	checkpoints *snapshots.Checkpoints
	offers      *snapshots.Offers
	fetcher     *snapshots.Fetcher
	sequences   sim.Sequences // after the last final round

	followedUnasked bool // This peer came to it by checking that it carries on its own world.

	founded   bool          // by this process
	justBeat  bool          // at the last pulse
	enteredAt time.Duration // when the manifest came
	begunAt   time.Duration // when the first world did
	finalAt   time.Duration // when a round last became final
	leastTime time.Duration // where the Present has been put ahead of the clock

	// signedClock and signedOpen are from this member's last beat before a restart. The journal may have lost final
	// rounds before those, which are then caught up.
	signedClock time.Duration
	signedOpen  consensus.Round

	joining  joining
	catchUp  catchUp
	fork     fork
	drifts   drifts
	kicks    []wire.Key // whom this peer's user wants out
	pause    pause
	finality finality
	lags     map[wire.Key]lag
}

// New returns a Match that waits for its first Step.
func New(config Config) (*Match, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	m := &Match{config: config, contact: config.Contact, pace: uplink.NewPace()}
	m.SetInputDelay(config.InputDelay, config.MaxInputDelay)
	gathering := lobby.Config{
		Signer: config.Signer,
		Knock:  config.knock(config.firstBeat()),
		Send:   m.send,
		Notice: func(text string, about *wire.Member) {
			m.out.Notices = append(m.out.Notices, Notice{Text: text, Member: about})
		},
	}
	if config.founds() {
		m.lobby = lobby.Found(gathering, *config.Founding)
	} else {
		m.lobby = lobby.Join(gathering, config.Contact)
	}
	return m, nil
}

// Step takes one event. now is the local monotonic time, from any origin that makes it at least 0.
func (m *Match) Step(now time.Duration, event Event) *Output {
	m.out.reset()
	m.now = max(m.now, now)
	if m.out.Err == nil && !m.out.Left {
		m.handle(event)
	} else if _, posted := event.(Posted); posted {
		m.out.Refused = ErrNotRunning
	}
	m.raiseLeastTime()
	m.out.Deadline = m.deadline
	m.out.CaptureAt = m.captureAt()
	m.out.Listening = m.listening()
	return &m.out
}

func (m *Match) handle(event Event) {
	switch event := event.(type) {
	case Timer:
		m.runTimer()
	case Received:
		m.receive(event.From, event.Packet)
	case Posted:
		m.out.Refused = m.post(event)
	case Checkpointed:
		m.checkpoint(event)
	case Captured:
		m.captured(event)
	case Checked:
		m.checked(event)
	case Leave:
		m.leave()
	case Continue:
		m.out.Refused = m.carryOn()
	case Kick:
		m.out.Refused = m.kick(event.Member)
	case Disconnected:
		if m.phase == inLobby { // Later, only silence counts.
			m.lobby.Disconnected(m.now, event.Peer)
		}
	}
}

func (m *Match) runTimer() {
	switch {
	case m.now < m.deadline:
	case m.phase == inLobby:
		m.tendLobby()
	default:
		m.pulse()
	}
}

// listening reports whether this peer wants what others publish. A stalled one listens for strangers, since all whom
// it knows may have gone.
func (m *Match) listening() bool {
	if m.phase == inLobby {
		return m.config.Role != wire.Spectator
	}
	return m.beating() || m.stalled()
}

// Tick returns the tick at which the Present may stand. Inputs posted from now on are stamped after it.
func (m *Match) Tick(now time.Duration) sim.Tick { return sim.Tick(m.Time(now).Milliseconds()) }

// Time is [Match.Tick] with the fraction of a tick.
func (m *Match) Time(now time.Duration) time.Duration {
	if m.phase != playing {
		return time.Duration(m.restingTick) * time.Millisecond
	}
	return max(m.clock.At(max(now, m.now)), m.leastTime)
}

// Pledges returns all that a journal must still hold of [Output.Pledges], in the order in which to store it.
func (m *Match) Pledges() []*wire.Beat {
	if m.phase == inLobby {
		return m.config.Pledges
	}
	return m.outbox.AppendCarriers(slices.Clip(m.pledges.All()))
}

func (m *Match) manifest() *wire.Manifest { return m.history.Manifest() }

// onceASecond holds for one beat in fifty.
func (m *Match) onceASecond() bool { return m.beatCount%wire.RoundsPerSecond == 0 }

func (m *Match) send(to wire.Key, packet wire.Packet) {
	m.out.Messages = append(m.out.Messages, Message{To: to, Data: packet.Bytes(), Unpledged: m.isUnpledged(packet)})
}

// isUnpledged lists what a crash cannot make a lie of. A kind of packet that is not listed waits, which is always safe.
func (m *Match) isUnpledged(packet wire.Packet) bool {
	isOwn := func(beat *wire.Beat) bool { return beat.Sender == m.seat.Key }
	switch packet := packet.(type) {
	case *wire.Beat:
		return !isOwn(packet)
	case wire.Beats:
		return !slices.ContainsFunc(packet, isOwn)
	case wire.GapRequest, wire.ForwardRequest, wire.RepeatRequest, wire.RoundRequest, wire.ChunkRequest:
		return true
	}
	return false
}

package cluster

import (
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/internal/match"
	"github.com/thermocline/thermocline/internal/status"
	"github.com/thermocline/thermocline/internal/virtual"
	"github.com/thermocline/thermocline/internal/wire"
	"github.com/thermocline/thermocline/sim"
)

// Peer is one machine: its key, its clock, its place on the network, and the process that runs on it.
type Peer struct {
	// Observe, if set, sees all that the peer's match hands back. It must not keep the Output or call the peer.
	Observe func(*match.Output)
	// Tamper, if set, sees each datagram that the peer's match sends to another peer, and returns what leaves in
	// its place: nil for nothing. It must not change data, which other links carry too.
	Tamper func(to *Peer, data []byte) []byte

	cluster   *Cluster
	number    int
	role      wire.Role
	signer    wire.Signer
	clock     *virtual.Clock
	random    *rand.Rand
	bot       Bot
	process   *process // the newest, even if it has ended; nil before the first
	mayTwin   bool
	twin      *process // the second copy, once it is heard
	sentBytes uint64
}

// Add sets up a peer with the next number. It does nothing until it founds or joins a match. Its bot may be nil.
func (c *Cluster) Add(role wire.Role, bot Bot) *Peer {
	number := len(c.peers) + 1
	p := &Peer{cluster: c, number: number, role: role, bot: bot, random: c.random("host", number)}
	p.clock = virtual.NewClock(&c.scheduler, p.upTo(24*time.Hour))
	secret := c.secret("key", number)
	if c.config.Ed25519 {
		p.signer = wire.NewEd25519(ed25519.NewKeyFromSeed(secret[:]))
	} else {
		p.signer = wire.NewKeyedHash(secret)
	}
	c.peers = append(c.peers, p)
	return p
}

// Number returns the peer's number, from 1.
func (p *Peer) Number() int { return p.number }

// Key returns the key that the peer signs with.
func (p *Peer) Key() wire.Key { return p.signer.Key() }

// Found starts the peer as the founder of a match that begins when so many players and witnesses are in.
func (p *Peer) Found(players, witnesses int) {
	nonce := p.cluster.secret("nonce", p.number)
	founding := match.Founding{Params: p.cluster.params, Players: players, Witnesses: witnesses, Nonce: [16]byte(nonce[:])}
	p.start(match.Config{Founding: &founding})
}

// Join starts the peer with the address of another.
func (p *Peer) Join(contact *Peer) { p.start(match.Config{Contact: contact.Key()}) }

// Crash ends the peer's process at once. What it has sent still arrives.
func (p *Peer) Crash() { p.eachCopy((*process).crash) }

// Freeze stops the peer's process for a while, as a hung machine would. Its clock runs on, and datagrams wait for it.
func (p *Peer) Freeze(span time.Duration) {
	p.eachCopy(func(running *process) { running.freeze(span) })
}

// Skew makes the peer's clock gain so many parts per million, or lose them if ppm is negative.
func (p *Peer) Skew(ppm int) {
	p.clock.Skew(ppm)
	p.eachCopy((*process).armTimer)
}

// Post gives the peer an input in JSON, as a client would, and returns its receipt.
func (p *Peer) Post(input []byte) (match.Receipt, error) {
	data, err := p.cluster.config.Game.EncodeInput(input)
	if err != nil {
		return match.Receipt{}, err
	}
	if !p.alive() || p.process.frozen() {
		return match.Receipt{}, match.ErrNotRunning
	}
	return p.process.post(data)
}

// State returns one of the peer's layers in JSON, or nil before its match starts.
func (p *Peer) State(role sim.Role) []byte {
	if p.process == nil || p.process.engine == nil {
		return nil
	}
	return p.process.engine.AppendState(nil, role, sim.Filter{})
}

// Err returns the error with which the peer's process exited, if it did.
func (p *Peer) Err() error {
	if p.process == nil {
		return nil
	}
	return p.process.exitErr
}

// Status returns the peer's status. That of a process which has ended is its last, with the state crashed.
// That of a twin is its first copy's, with the state twin.
func (p *Peer) Status() api.Status {
	var layers []sim.Layer
	var stats sim.Stats
	if p.process != nil && p.process.engine != nil {
		layers, stats = p.process.engine.Layers(), p.process.engine.Stats()
	}
	keyInHex := func(key wire.Key) string { return hex.EncodeToString(key[:]) }
	s := status.Compose(p.cluster.config.Game, p.matchStatus(), p.Key(), layers, stats, keyInHex)
	if p.IsTwin() {
		s.State = api.Twin
	} else if p.process != nil && p.process.ended {
		s.State = api.Crashed
	}
	return s
}

func (p *Peer) matchStatus() match.Status {
	if p.process == nil || p.process.match == nil {
		return match.Status{Role: p.role}
	}
	return p.process.status()
}

func (p *Peer) start(config match.Config) {
	if p.alive() {
		panic(fmt.Sprintf("cluster: peer %d is already running", p.number))
	}
	game := p.cluster.config.Game
	config.Signer, config.Role, config.Name = p.signer, p.role, fmt.Sprintf("peer%d", p.number)
	config.Game, config.GameVersion = game.Name(), game.Version()
	p.process = &process{peer: p}
	p.process.start(config)
}

func (p *Peer) alive() bool { return p.process != nil && !p.process.ended }

func (p *Peer) host() virtual.Host { return virtual.Host(p.number) }

// upTo returns a random span below the limit.
func (p *Peer) upTo(limit time.Duration) time.Duration {
	return time.Duration(p.random.Int64N(int64(limit)))
}

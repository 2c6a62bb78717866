package protocol

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/sim"
)

const (
	// continueAfter is how long a pause lasts before a founding witness carries the world on, and others follow it.
	continueAfter = 60 * time.Second
	// successorLasts outlasts two lost answers to a paused peer's knocks.
	successorLasts = 3 * time.Second
)

// Why a peer cannot carry its world on.
var (
	ErrNotPaused = errors.New("the match is not paused")
	ErrNotVoter  = errors.New("a spectator cannot found a match")
)

// continuing says whether this peer is about to found a successor, for which it needs its final world captured.
type continuing uint8

const (
	notContinuing continuing = iota
	continuingUnasked
	continuingAsTold
)

// successor is a match in which a member says that it has carried this world on. Only its founder vouches for that.
type successor struct {
	manifest *wire.Manifest
	via      wire.Key
	until    time.Duration
}

// finalWorld is the hash of this peer's world after its last final round.
type finalWorld struct {
	known bool
	tick  sim.Tick
	hash  [32]byte
}

func (m *Match) takeManifest(from wire.Key, manifest *wire.Manifest) {
	own := m.manifest()
	switch {
	case manifest.ID() == own.ID() || manifest.Game != own.Game:
	case from == m.contact && m.crossing.isBackTo(manifest):
		m.turnBack("the member that this peer followed is there again")
	case m.phase == fetching && from == m.contact && m.trustsContact():
		m.enter(manifest)
	case own.Provisional && manifest.ID() == own.Parent:
		m.takeParent(from, manifest)
	case m.pause.since != 0 && m.beats.Member(from) != nil && descends(manifest, own):
		m.noteSuccessor(successor{manifest: manifest, via: from, until: m.now + successorLasts})
	}
}

// trustsContact reports whether a user has chosen the contact, who may then lead this peer on to any match.
func (m *Match) trustsContact() bool { return m.fork.anchor == nil && !m.followedUnasked }

// descends reports whether a manifest claims to carry on another's world, at any remove. All successors keep the nonce.
func descends(manifest, from *wire.Manifest) bool {
	later := manifest.Parent == from.ID() || manifest.Tick > from.Tick
	return later && manifest.Nonce == from.Nonce && manifest.World != [32]byte{}
}

// noteSuccessor keeps one for each member, so that a liar's cannot push out an honest one's.
func (m *Match) noteSuccessor(news successor) {
	p := &m.pause
	if i := slices.IndexFunc(p.successors, func(known successor) bool { return known.via == news.via }); i >= 0 {
		p.successors[i] = news
		return
	}
	p.successors = append(p.successors, news)
	m.warnf("%s has gone on to a new match, from tick %d; this peer follows if it is told to continue",
		describe(m.beats.Member(news.via).Member), news.manifest.Tick)
	m.about(m.beats.Member(news.via).Member)
}

// tendSuccession ends a long pause unasked where that loses nothing.
func (m *Match) tendSuccession() {
	p := &m.pause
	p.successors = slices.DeleteFunc(p.successors, func(s successor) bool { return m.now >= s.until })
	if m.now-p.since < continueAfter || p.continuing != notContinuing || m.leaving() {
		return
	}
	foundingWitness := m.manifest().Founder == m.seat.Key && m.manifest().Members[0].Role == wire.Witness
	if i := slices.IndexFunc(p.successors, m.isOwnWorld); i >= 0 {
		m.warnf("the match has been paused for %v", continueAfter)
		m.follow(p.successors[i])
		m.followedUnasked = true
	} else if foundingWitness {
		m.warnf("the match has been paused for %v", continueAfter)
		p.continuing = continuingUnasked
	}
}

// isOwnWorld reports whether a successor goes on from the very world that is final here, under the same rules.
func (m *Match) isOwnWorld(s successor) bool {
	own, next := m.manifest(), s.manifest
	sameRules := next.Parent == own.ID() && bytes.Equal(next.Params, own.Params) && next.Closed == own.Closed && next.SeatRounds == own.SeatRounds
	return sameRules && m.pause.final == finalWorld{known: true, tick: next.Tick, hash: next.World}
}

// carryOn gives up on a paused match: for one in which another member has carried its world on, or else for a new one.
func (m *Match) carryOn() error {
	p := &m.pause
	switch {
	case !m.paused() || m.leaving():
		return ErrNotPaused
	case len(p.successors) > 0:
		m.follow(p.successors[max(slices.IndexFunc(p.successors, m.isOwnWorld), 0)])
	case m.ownEntry().Role == wire.Spectator:
		return ErrNotVoter
	default:
		p.continuing = continuingAsTold
	}
	return nil
}

func (m *Match) follow(s successor) {
	m.noticef("following the member that has carried the world on as a new match")
	m.contact = s.via
	m.enter(s.manifest)
}

// wantsFinalWorld reports whether the world after the last final round is needed: to found a successor on it, or to
// compare it with another member's.
func (m *Match) wantsFinalWorld() bool {
	p, tick := &m.pause, wire.FirstTick(m.rounds.First())
	sameTick := slices.ContainsFunc(p.successors, func(s successor) bool { return s.manifest.Tick == tick })
	return p.continuing != notContinuing || sameTick && !p.final.known
}

func (m *Match) takeFinalWorld(world Captured) {
	m.pause.final = finalWorld{known: true, tick: world.Tick, hash: world.World}
	if m.pause.continuing != notContinuing {
		m.foundSuccessor(world)
	}
}

// foundSuccessor starts a match of one from the final world. The other players are away or leave, and keep their numbers.
func (m *Match) foundSuccessor(world Captured) {
	old, self := m.manifest(), m.beats.Self().Member
	self.FirstBeat = m.beats.NextNumber()
	if self.Player == 0 && self.Role == wire.Player { // It has not had a seat yet.
		self = self.WithPlayers(m.history.NumbersOf(self.Key, m.config.players()))
	}
	manifest := wire.Manifest{
		Nonce:    old.Nonce,
		Game:     old.Game,
		Params:   old.Params,
		Members:  []wire.Member{self},
		Closed:   old.Closed,
		Parent:   old.ID(),
		Tick:     world.Tick,
		World:    world.World,
		Numbered: slices.Max(append(self.Players(), m.history.Numbered())),
	}
	m.history.Carry(&manifest)
	if m.pause.continuing == continuingUnasked {
		manifest.Provisional, manifest.Origin = true, m.history.Anchor(m.rounds.First())
	}
	sequences := m.sequences
	m.switchTo(manifest.Sign(m.config.Signer))
	m.founded = true
	carried := roster.Snapshot{Manifest: m.manifest(), Tick: world.Tick, World: world.World, Data: world.Data}
	m.begin(carried, sequences, m.history, wire.RoundOf(world.Tick))
	m.warnf("carrying the world on from tick %d as a new match, which others may join", world.Tick)
	m.pulse()
}

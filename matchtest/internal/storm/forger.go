package storm

import (
	"fmt"
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/internal/storage/snapshot"
	"github.com/thermocline/thermocline/matchtest/internal/cluster"
	"github.com/thermocline/thermocline/sim"
)

// A forger is the founder of a long storm's match. It votes truly, so the referee watches its match as it does any
// other. Besides that it shows the others worlds that no quorum of today's members stands behind.

const (
	forgeEvery = 100 * ms
	// forgedBeat numbers the beats in a forgery, apart from the forger's true ones.
	forgedBeat = 1 << 30
	// forgedChunkBytes is what a fetcher begins by asking for, since the forger sends its chunks unasked.
	forgedChunkBytes = 1 << 10
)

func (p *planner) planForger() {
	p.forger = 1
	if p.founders > 1 || p.oneIn(4) {
		p.add(p.lead, "peer 1 lies: forged successors", (*storm).forgeSuccessors)
		return
	}
	f := falseOffer{victim: 2 + p.IntN(p.peers()-1), span: p.between(3000*ms, 5000*ms)}
	f.withChanges = p.peers() == 2 || p.oneIn(4) // Only in a duel did the founder decide the last change alone.
	f.voucher = f.victim
	at := p.lead + p.between(0, 2000*ms)
	if p.oneIn(3) {
		p.roles = append(p.roles, wire.Spectator)
		f.victim, f.span = p.peers(), f.span+2*time.Second
		p.joinAt(at, f.victim, f.voucher)
	}
	p.add(at, fmt.Sprintf("peer 1 lies: %+v", f), func(s *storm) { s.forgeOffers(f) })
	p.stormy = max(p.stormy, at+f.span)
	p.lead = at + f.span - time.Second
}

// falseOffer is a world that only the forger's keys have signed. For a span its victim gets no other, and no beats.
type falseOffer struct {
	victim      int
	voucher     int // whose word on the membership the victim has: its own, or its contact's
	span        time.Duration
	withChanges bool
}

// whileForging calls a function again and again, until it returns false or the forger has been made to stop.
func (s *storm) whileForging(period time.Duration, forge func() bool) {
	if s.forging && forge() {
		s.cluster.After(period, func() { s.whileForging(period, forge) })
	}
}

// reformForger makes the forger stop once the calm needs it as a member, or an operator is to say continue, which
// takes a successor on trust.
func (c *calm) reformForger() {
	if c.forging && (len(c.referee.accounts) != 1 || !c.hasQuorum(c.referee.accounts[0], c.plan.forger)) {
		c.forging = false
		_ = c.cluster.Run(successorLapses) // The next run gives the error again.
	}
}

// successorLapses is how long a peer remembers a successor that nobody speaks of any more.
const successorLapses = 4 * time.Second

// forgeSuccessors keeps showing all others a match that claims to carry this one on, from the last final tick.
func (s *storm) forgeSuccessors() {
	forger := s.cluster.Peer(s.plan.forger)
	s.whileForging(time.Second, func() bool {
		if len(s.referee.accounts) == 0 { // Nobody has stored the start yet.
			return true
		}
		a := s.referee.accounts[0]
		forged := *a.manifest
		forged.Parent, forged.Tick, forged.World = a.manifest.ID(), firstTick(a.open), [32]byte{1}
		forged.Former, forged.Members = a.manifest.Members, a.manifest.Members[:1]
		forged.Numbered = a.rosters.numbered
		signed := forged.Sign(forger.Signer())
		s.referee.forged = append(s.referee.forged, signed.ID())
		for _, to := range s.peers[1:] {
			forger.Send(to, signed.Bytes())
		}
		return true
	})
}

// forgeOffers goes on only while the voucher knows that the forger does not have the match to itself.
func (s *storm) forgeOffers(f falseOffer) {
	if len(s.referee.accounts) == 0 { // It crashed before it had stored the start.
		return
	}
	forger, victim, a := s.cluster.Peer(s.plan.forger), s.cluster.Peer(f.victim), s.referee.accounts[0]
	voucher, until := s.referee.member(f.voucher), s.cluster.Now()+f.span
	mayForge := func() bool {
		isAlone := func(r peerRoster) bool { return len(r.peers) == 1 }
		return s.cluster.Now() < until && voucher.account == a && !slices.ContainsFunc(a.rosters.since(voucher.open), isAlone)
	}
	if !mayForge() {
		return
	}
	packets, err := s.forgeWorld(a, (voucher.tick/1000+10)*1000, f.withChanges)
	if err != nil {
		forger.Fail(fmt.Errorf("forging a world: %w", err))
		return
	}
	for _, p := range s.peers {
		p.Tamper = func(to *cluster.Peer, data []byte) []byte {
			if to == victim && s.cluster.Now() < until && !s.answersKnock(data) {
				return nil
			}
			return data
		}
	}
	s.whileForging(forgeEvery, func() bool {
		if !mayForge() {
			return false
		}
		for _, packet := range packets {
			forger.Send(victim, packet.Bytes())
		}
		return true
	})
}

func (s *storm) answersKnock(data []byte) bool {
	packet, _ := s.cluster.Open(data) // The cluster fails if this does.
	switch packet.(type) {
	case *wire.Manifest, wire.Standing:
		return true
	}
	return false
}

// forgeWorld returns all that a donor sends of a world in which nobody has played. Without changes, it is of a match
// that the forger never let anybody into. With them, the forger goes on from a join that it did decide alone, and lets
// in two keys of its own before that join begins.
func (s *storm) forgeWorld(a *account, tick sim.Tick, withChanges bool) ([]wire.Packet, error) {
	signers := []wire.Signer{s.cluster.Peer(s.plan.forger).Signer()}
	var changes []wire.Certificate
	if withChanges {
		signers = append(signers, s.cluster.MadeUpSigner(0), s.cluster.MadeUpSigner(1))
		changes = []wire.Certificate{a.changes[0], forgeChange(a.manifest, a.changes[0].Round+1, signers)}
	}
	audit := roster.BeginAudit(a.manifest)
	for _, change := range changes {
		if err := audit.Change(change); err != nil {
			return nil, err
		}
	}
	engine, err := idleWorld(s.game, a.manifest.Params, tick)
	if err != nil {
		return nil, err
	}
	data := snapshot.Pack(engine.AppendSnapshot(nil))
	offer := wire.Offer{Size: len(data), Tick: tick, World: engine.Hash(), Changes: len(changes)}
	claim := wire.Beat{Match: a.manifest.ID(), Number: forgedBeat, Checkpoint: wire.Checkpoint{Tick: tick, Hash: audit.Checkpoint(tick, offer.World)}}
	for _, signer := range signers {
		offer.Claims = append(offer.Claims, claim.Sign(signer))
	}
	packets := []wire.Packet{wire.Standing{Match: a.manifest.ID(), Open: roundOf(tick)}, offer}
	if withChanges {
		packets = append(packets, wire.Changes{From: 1, Certificates: changes[1:]})
	}
	for i, part := range slices.Collect(slices.Chunk(data, forgedChunkBytes)) {
		packets = append(packets, wire.Chunk{Of: wire.ChunkRequest{Tick: tick, Size: len(data), Offset: i * forgedChunkBytes, Length: len(part)}, Data: part})
	}
	return packets, nil
}

// forgeChange returns a round in which the first signer, as the only member, lets the others in.
func forgeChange(manifest *wire.Manifest, round consensus.Round, signers []wire.Signer) wire.Certificate {
	batch := wire.Batch{Round: round, Joins: madeUpJoins(manifest.ID(), round, signers[1:])}
	sealed := wire.Beat{Match: manifest.ID(), Number: forgedBeat + 1, Batches: []wire.Batch{batch}}.Sign(signers[0])
	value := consensus.ValueOf(round, roster.NewHistory(manifest).Latest().Digest, 1, &consensus.Batches{sealed.Batches[0].Digest()})
	vote := wire.Vote{Round: round, Vote: consensus.Vote{Kind: consensus.Precommit, Value: value}}
	voted := wire.Beat{Match: manifest.ID(), Number: forgedBeat + 2, Votes: []wire.Vote{vote}}.Sign(signers[0])
	return wire.Certificate{Round: round, Batches: wire.Beats{sealed}, Votes: wire.Beats{voted}}
}

func madeUpJoins(match wire.MatchID, round consensus.Round, signers []wire.Signer) (joins []*wire.Join) {
	for _, signer := range signers {
		joins = append(joins, wire.Join{Match: match, Round: round, Role: wire.Witness, FirstBeat: 1}.Sign(signer))
	}
	return joins
}

// idleWorld returns an engine whose Bottom has come to a tick without any input.
func idleWorld(game *sim.Game, params []byte, tick sim.Tick) (*sim.Engine, error) {
	engine, err := sim.NewEngine(game, params)
	if err != nil {
		return nil, err
	}
	engine.Apply(sim.Update{FinalBefore: tick})
	for now := sim.Tick(0); err == nil && engine.Tick(sim.Bottom) < tick; now += horizonTicks {
		err = engine.Advance(now)
		if err == nil {
			_, err = engine.Correct(1 << 20)
		}
	}
	return engine, err
}

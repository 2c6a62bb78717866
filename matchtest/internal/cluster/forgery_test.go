package cluster_test

import (
	"slices"
	"testing"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/internal/storage/snapshot"
	"github.com/thermocline/thermocline/matchtest/internal/cluster"
	"github.com/thermocline/thermocline/sim"
)

// cheap is a match whose world costs next to nothing, for tests that play for minutes.
func cheap(seed uint64) cluster.Config {
	config := ordinary(seed)
	config.Set = map[string]string{"critters": "1"}
	return config
}

// forger is a founder who began alone, as `peer run` does. It is one of four now, but still a quorum of the first roster.
type forger struct {
	*cluster.Peer
	cluster  *cluster.Cluster
	manifest *wire.Manifest
	number   uint64 // far above those of its true beats
}

// withForger returns a match of four that peer 1 began alone.
func withForger(t *testing.T) (*cluster.Cluster, *forger) {
	t.Helper()
	c := withPlayers(t, cheap(1), 4, cluster.RandomBot)
	d := keepDiary(c.Peer(1))
	must(t, c.GatherFirst(1))
	for _, p := range c.Peers()[1:] {
		p.Join(c.Peer(1))
	}
	awaitState(t, c, 12*sec, api.Running, c.Peers()...)
	expectPlaying(t, c, c.Peers()...)
	return c, &forger{Peer: c.Peer(1), cluster: c, manifest: d.starts[0].Manifest, number: 1 << 32}
}

func (f *forger) sign(beat wire.Beat, signer wire.Signer) *wire.Beat {
	f.number++
	beat.Match, beat.Number = f.manifest.ID(), f.number
	return beat.Sign(signer)
}

// certify decides a round of the first roster with one batch.
func (f *forger) certify(batch wire.Batch) wire.Certificate {
	beat := f.sign(wire.Beat{Batches: []wire.Batch{batch}}, f.Signer())
	value := consensus.ValueOf(batch.Round, roster.NewHistory(f.manifest).Latest().Digest, 1, &consensus.Batches{beat.Batches[0].Digest()})
	precommit := wire.Vote{Round: batch.Round, Vote: consensus.Vote{Kind: consensus.Precommit, Value: value}}
	return wire.Certificate{Round: batch.Round, Batches: wire.Beats{beat}, Votes: wire.Beats{f.sign(wire.Beat{Votes: []wire.Vote{precommit}}, f.Signer())}}
}

// offer makes a world a little ahead of the match, and returns the packets that give it out under some changes of membership.
func (f *forger) offer(t *testing.T, changes []wire.Certificate, signers ...wire.Signer) []wire.Packet {
	t.Helper()
	tick := f.Tick()/1000*1000 + 4000
	engine, err := sim.NewEngine(arena.Game, f.manifest.Params)
	must(t, err)
	engine.Apply(sim.Update{FinalBefore: tick})
	for now := sim.Tick(0); engine.Tick(sim.Bottom) < tick; now += 100 {
		must(t, engine.Advance(now))
		_, err = engine.Correct(1 << 20)
		must(t, err)
	}
	audit, err := roster.AuditOwn(&roster.Snapshot{Manifest: f.manifest, Changes: changes, Tick: tick})
	must(t, err)
	data := snapshot.Pack(engine.AppendSnapshot(nil))
	offer := wire.Offer{Size: len(data), Tick: tick, World: engine.Hash(), Changes: len(changes)}
	for _, signer := range signers {
		claim := wire.Checkpoint{Tick: tick, Hash: audit.Checkpoint(tick, offer.World)}
		offer.Claims = append(offer.Claims, f.sign(wire.Beat{Checkpoint: claim}, signer))
	}
	must(t, audit.CheckClaims(tick, offer.World, offer.Claims))

	packets := []wire.Packet{offer}
	for from := range changes {
		packets = append(packets, wire.Changes{From: from, Certificates: changes[from:]})
	}
	return append(packets, wire.Chunk{Of: wire.ChunkRequest{Tick: tick}, Data: data})
}

// press sends a victim nothing true any more, but claims to be far ahead and sends the packets every 100 ms. To the
// others the forger stays an honest member.
func (f *forger) press(victim *cluster.Peer, packets []wire.Packet) {
	f.Tamper = func(to *cluster.Peer, data []byte) []byte {
		if to == victim {
			return nil
		}
		return data
	}
	f.Send(victim, f.sign(wire.Beat{Open: 1 << 20}, f.Signer()).Bytes())
	for _, packet := range packets {
		f.Send(victim, packet.Bytes())
	}
	f.cluster.After(100*ms, func() { f.press(victim, packets) })
}

// expectRefusal leaves peer 4 alone with the forger for a while. The cluster compares all that the peers finalize.
func expectRefusal(t *testing.T, c *cluster.Cluster, f *forger, packets []wire.Packet, cause string) {
	t.Helper()
	victim := c.Peer(4)
	d := keepDiary(victim)
	f.press(victim, packets)
	c.Network.Cut(4, 2)
	c.Network.Cut(4, 3)
	must(t, c.Run(3*sec))
	if len(d.starts) > 0 {
		t.Fatalf("it took a world at tick %d, and now has %d members", d.starts[0].Tick, len(victim.Status().Members))
	}
	d.expectNotice(t, cause)
	c.Network.Heal()
	awaitState(t, c, 10*sec, api.Running, c.Peers()...)
	must(t, c.Run(3*sec))
}

func madeUpKey(n int) wire.Signer { return wire.NewKeyedHash(wire.Key{0xff, byte(n)}) }

func TestOneLiarOfFourCannotSplitTheMatchWithARosterThatIsPast(t *testing.T) {
	c, f := withForger(t)
	expectRefusal(t, c, f, f.offer(t, nil, f.Signer()), "changes of membership that are known to be final")
}

// Counting the changes is not enough. For 100 rounds after the first, the founder alone was still the roster, so it can
// sign further changes for those rounds.
func TestAMemberRefusesChangesInRoundsThatItHasFinal(t *testing.T) {
	c := withPlayers(t, cheap(1), 2, cluster.RandomBot)
	d := keepDiary(c.Peer(1))
	must(t, c.GatherFirst(1))
	victim := c.Peer(2)
	victim.Join(c.Peer(1))
	awaitState(t, c, 6*sec, api.Running, victim)
	watcher := join(c, wire.Spectator, victim)
	watched := keepDiary(watcher)
	awaitState(t, c, 6*sec, api.Running, watcher)
	watcher.Crash()

	f := &forger{Peer: c.Peer(1), cluster: c, manifest: d.starts[0].Manifest, number: 1 << 32}
	changes, signers := slices.Clone(watched.starts[0].Changes), []wire.Signer{f.Signer(), madeUpKey(1), madeUpKey(2)}
	batch := wire.Batch{Round: changes[0].Round + 1}
	for _, signer := range signers[1:] {
		batch.Joins = append(batch.Joins, wire.Join{Match: f.manifest.ID(), Round: batch.Round, Role: wire.Witness, FirstBeat: 1}.Sign(signer))
	}
	diary := keepDiary(victim)
	f.press(victim, f.offer(t, append(changes, f.certify(batch)), signers...))
	must(t, c.Run(4*sec))
	if len(diary.starts) > 0 {
		t.Fatalf("it took a world that only the founder's keys signed, and has %d members", len(victim.Status().Members))
	}
	diary.expectNotice(t, "which is known to have changed nothing")
}

func TestAJoinerTakesNoWorldFromARosterThatItsContactKnowsIsPast(t *testing.T) {
	c, f := withForger(t)
	contact := c.Peer(2)
	joiner := c.Add(wire.Player, cluster.RandomBot)
	d := keepDiary(joiner)
	contact.Tamper = func(to *cluster.Peer, data []byte) []byte { // It is slow to give a world, so the founder is asked.
		packet, _ := c.Open(data)
		if _, offers := packet.(wire.Offer); offers && len(d.notices) < 2 {
			return nil
		}
		return data
	}
	f.press(joiner, append(f.offer(t, nil, f.Signer()), wire.Standing{Match: f.manifest.ID(), Open: 1}))
	joiner.Join(contact)
	awaitState(t, c, 20*sec, api.Running, joiner)
	d.expectNotice(t, "changes of membership that are known to be final")
	if len(d.starts) != 1 || len(d.starts[0].Changes) != 3 {
		t.Errorf("it began %d times, first after %d changes", len(d.starts), len(d.starts[0].Changes))
	}
}

func TestMembersDoNotFollowASuccessorThatIsNotTheirWorld(t *testing.T) {
	c := withPlayers(t, cheap(1), 4, cluster.RandomBot)
	victim, liar := c.Peer(1), c.Peer(4)
	d := keepDiary(victim)
	must(t, c.Gather())
	must(t, c.Run(2*sec))
	old := d.starts[0].Manifest
	plant := func(tick sim.Tick) {
		planted := wire.Manifest{Nonce: old.Nonce, Game: old.Game, Params: old.Params, Members: old.Members[3:], Parent: old.ID(), Tick: tick, World: [32]byte{1}}
		liar.Send(victim, planted.Sign(liar.Signer()).Bytes())
	}
	plant(0)
	must(t, c.Run(sec))
	c.Peer(3).Crash()
	liar.Tamper = func(*cluster.Peer, []byte) []byte { return nil }
	for range 70 { // It names the right tick, and another world.
		must(t, c.Run(sec))
		plant(victim.Tick() - 2000)
	}
	d.expectNotice(t, "has gone on to a new match")
	if *victim.Status().Match != *c.Peer(2).Status().Match || victim.Status().State != api.Paused {
		t.Errorf("it has left its match, and is %s", victim.Status().State)
	}
}

package rounds

import (
	"slices"
	"testing"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/fixture"
	"github.com/thermocline/thermocline/internal/protocol/roster"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/sim"
)

// rig is a's ledger in a match of a, b, c and d.
type rig struct {
	*Ledger
	sent    fixture.Wire
	world   sim.Update
	proofs  []wire.Proof
	numbers map[rune]uint64
	journal []*wire.Beat
}

func newRig(journal []*wire.Beat) *rig {
	r, manifest := &rig{numbers: map[rune]uint64{}}, fixture.Manifest("abcd")
	pledges := NewPledges(journal, fixture.Key('a'), manifest.ID())
	r.Ledger = NewLedger(Config{
		History: roster.NewHistory(manifest),
		Seat:    pledges.Seat(fixture.Key('a'), 1),
		Pledges: pledges,
		Send:    r.sent.Send,
		World:   &r.world,
		Proven:  func(proof wire.Proof) { r.proofs = append(r.proofs, proof) },
	})
	r.SetMembers()
	return r
}

func (r *rig) says(names string, beat wire.Beat) {
	for _, name := range names {
		r.numbers[name]++
		beat.Match, beat.Number, beat.Open = r.config.History.Manifest().ID(), r.numbers[name], r.First()
		signed := beat.Sign(fixture.Signer(name))
		if name == 'a' {
			r.journal = r.Pledge(r.journal, signed)
		}
		r.Apply(0, signed)
	}
}

func batchOf(round consensus.Round, data string) wire.Beat {
	return wire.Beat{Batches: []wire.Batch{{Round: round, Inputs: []wire.Input{{Data: []byte(data)}}}}}
}

// decide closes the first round with the batches of b, c and d.
func (r *rig) decide(t *testing.T) {
	t.Helper()
	certificate, _ := fixture.Certificate(r.config.History, "bcd", wire.Batch{Round: r.First()})
	r.TakeAnswer(0, wire.RoundAnswer(certificate))
	_, certificate, decided := r.Decided()
	if !decided {
		t.Fatal("a certificate does not decide its round")
	}
	r.Close(certificate)
	r.ApplyEarly(0)
}

func TestABatchIsSeenAtOnceAndWithdrawnWhenItsRoundIsDecidedWithoutIt(t *testing.T) {
	r := newRig(nil)
	r.says("d", batchOf(0, "late"))
	certificate, _ := fixture.Certificate(r.config.History, "abc", wire.Batch{})
	if len(r.world.Seen) != 1 || len(r.world.Withdrawn) != 0 {
		t.Fatalf("the world is told %+v", r.world)
	}
	if r.TakeAnswer(0, wire.RoundAnswer(certificate)); len(r.world.Withdrawn) != 1 || r.world.Withdrawn[0].Player != 4 {
		t.Errorf("the world is told %+v", r.world)
	}
}

func TestABeatWaitsUntilItsRoundMayBeOpened(t *testing.T) {
	r := newRig(nil)
	if r.says("b", batchOf(wire.MaxOpenRounds, "early")); len(r.world.Seen) != 0 {
		t.Fatal("it is seen before its roster is known")
	}
	if r.decide(t); len(r.world.Seen) != 1 {
		t.Error("it is lost")
	}
}

func TestAFinalRoundIsAnsweredWithItsCertificate(t *testing.T) {
	r := newRig(nil)
	r.decide(t)
	r.Answer(0, fixture.Key('b'), wire.RoundRequest{})
	certificates, _ := fixture.Take[wire.Certificate](&r.sent)
	if _, err := roster.BeginAudit(r.config.History.Manifest()).Final(certificates[0]); err != nil {
		t.Error(err)
	}
}

func TestAnAskerWhoLacksOnlySomeBatchesIsSentOnlyThose(t *testing.T) {
	r := newRig(nil)
	r.says("bc", batchOf(0, "input"))
	r.Answer(0, fixture.Key('b'), wire.RoundRequest{Only: 0b1100})
	answers, _ := fixture.Take[wire.Beats](&r.sent)
	if len(answers) != 1 || len(answers[0]) != 1 || answers[0][0].Sender != fixture.Key('c') {
		t.Errorf("it is sent %v, want the batch of c", answers)
	}
}

func TestTwoBatchesForOneRoundAreProvenOnceAndToAllOthers(t *testing.T) {
	r := newRig(nil)
	for _, data := range []string{"one", "two", "three"} {
		r.says("d", batchOf(0, data))
	}
	if _, to := fixture.Take[wire.Proof](&r.sent); len(r.proofs) != 1 || to != "bc" || !r.Lies(fixture.Key('d')) {
		t.Errorf("it has %d proofs, and sent them to %q", len(r.proofs), to)
	}
}

func TestARestartedMemberHoldsToItsVoteAndTheBatchesBehindIt(t *testing.T) {
	before := newRig(nil)
	before.says("abcd", batchOf(0, "x"))
	votes := before.TakeVotes()
	before.says("a", wire.Beat{Votes: votes})

	after := newRig(before.journal)
	after.RunTimers(time.Second, time.Second)
	if again := after.TakeVotes(); len(votes) != 1 || len(again) != 0 {
		t.Errorf("it voted %+v, and after the restart %+v", votes, again)
	}
	if len(after.world.Seen) != 3 {
		t.Errorf("it has %d of the others' 3 batches", len(after.world.Seen))
	}
}

func TestPledgesOfFinalRoundsAreDroppedAndThoseRoundsAbstainedFrom(t *testing.T) {
	r := newRig(nil)
	r.says("a", batchOf(0, "x"))
	r.decide(t)
	r.says("a", batchOf(1, "y"))
	kept := r.config.Pledges.All()
	if restarted := newRig(kept); len(kept) != 1 || restarted.VotesIn(0) || !restarted.VotesIn(1) {
		t.Errorf("it keeps %d beats, and then votes in round 0: %v", len(kept), restarted.VotesIn(0))
	}
}

func TestARestartedMemberCanShowThePrevotesThatBackItsLock(t *testing.T) {
	before := newRig(nil)
	before.says("abcd", batchOf(0, "x"))
	before.says("abc", wire.Beat{Votes: before.TakeVotes()})
	before.says("a", wire.Beat{Votes: before.TakeVotes()})

	after := newRig(before.journal)
	after.RunTimers(time.Second, time.Second)
	shown := after.opened(0).answer(consensus.Value{}, func(*wire.Beat) bool { return true }).Votes
	for _, name := range "bc" {
		if !slices.ContainsFunc(shown, func(beat *wire.Beat) bool { return beat.Sender == fixture.Key(name) }) {
			t.Errorf("it has lost the prevote of %c", name)
		}
	}
}

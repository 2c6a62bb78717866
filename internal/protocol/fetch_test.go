package protocol_test

import (
	"testing"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

var unheld = consensus.Value{Mask: 0b1110, Digest: consensus.Digest{1}}

func TestAVoterWhoNamesBatchesThatAreLackingIsAskedEvery100ms(t *testing.T) {
	s := newScript(t).until(30*ms).says("c", vote(consensus.Prevote, 0, unheld))
	hasSent[wire.RoundRequest](s.until(250*ms), "c@41", "c@141", "c@241")
	if got, want := packets[wire.RoundRequest](s)[0], (wire.RoundRequest{Value: unheld, Only: unheld.Mask}); got != want {
		t.Errorf("it asked for %+v, want %+v", got, want)
	}
}

func TestADecidedRoundThatLacksBatchesIsAskedOfEachPeerInTurn(t *testing.T) {
	s := newScript(t).until(30*ms).says("bcd", vote(consensus.Precommit, 0, unheld))
	hasSent[wire.RoundRequest](s.until(250*ms).hasFinalized(), "b@41", "c@141", "d@241")
}

func TestARoundIsAskedFor40msAfterItIsHeardToBeFinalElsewhere(t *testing.T) {
	s := newScript(t).until(20 * ms)
	s.fill = func(_ rune, beat *wire.Beat) { beat.Open = 1 }
	hasSent[wire.RoundRequest](s.until(200*ms), "b@81", "c@181")
}

func TestARoundInViewFourIsAskedFor(t *testing.T) {
	for view, want := range map[consensus.View][]string{3: nil, 4: {"b@61"}} {
		s := newScript(t).says("bcd", batch()).until(50 * ms)
		own := s.valueOf(packets[*wire.Beat](s)[1])
		hasSent[wire.RoundRequest](s.says("bc", vote(consensus.Prevote, view, own)).until(70*ms), want...)
	}
}

// d has given a one batch and the others another under the same number. No number is missing, so only the round can be asked for.
func TestALiarsOtherBatchIsFetchedByRound(t *testing.T) {
	s := newScript(t).until(20 * ms)
	b, c, d := s.signs('b', batch()), s.signs('c', batch()), s.signs('d', batch(1))
	other := batch(2)
	other.Number = d.Number
	decided := []*wire.Beat{b, c, s.signs('d', other)}
	s.hears('b', b).hears('c', c).hears('d', d).says("bcd", vote(consensus.Precommit, 0, s.valueOf(decided...)))

	s.until(30 * ms).hasFinalized()
	hasSent[wire.GapRequest](s)
	hasSent[wire.RoundRequest](s, "b@21")
	s.hears('b', wire.RoundAnswer{Batches: decided}).hasFinalized(s.valueOf(decided...))
}

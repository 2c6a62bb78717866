package storm

import (
	"testing"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/matchtest/internal/cluster"
	"github.com/thermocline/thermocline/matchtest/internal/virtual"
)

// In these storms a peer is behind the rest, or has no world yet.

func TestAJoinerThatHasYetToLearnOfItsSeatIsNotEvictedAndDoesNotSayPaused(t *testing.T) {
	p := script(4, players(5)...)
	const starvedUntil = 9 * time.Second
	p.do(0, func(s *storm) {
		joiner := s.cluster.Peer(5)
		for _, member := range s.peers[:4] {
			member.Tamper = func(to *cluster.Peer, data []byte) []byte {
				switch packet, _ := s.cluster.Open(data); packet.(type) {
				case wire.Beats, wire.RoundAnswer, wire.Finals, wire.Offer:
					if to == joiner && s.referee.member(5).hasWorld && s.cluster.Now() < starvedUntil {
						return nil
					}
				}
				return data
			}
		}
	})
	p.do(5*time.Second, func(s *storm) {
		if state := s.cluster.Peer(5).Status().State; state != api.Joining {
			t.Errorf("it is %s while the match runs", state)
		}
	})
	p.stormy = starvedUntil
	if changes := playLogged(t, p).referee.accounts[0].changes; len(changes) != 1 {
		t.Errorf("the roster changed %d times, want only for the join", len(changes))
	}
}

func TestAJoinerWhoseContactIsSlowAsksNoFounderWhoIsGone(t *testing.T) {
	p := script(5, players(6)...)
	p.faults = nil
	for peer := 1; peer <= 3; peer++ {
		p.do(time.Duration(peer-1)*3*time.Second, func(s *storm) { s.leave(peer) })
	}
	p.do(10*time.Second, func(s *storm) {
		s.cluster.Peer(5).Tamper = func(_ *cluster.Peer, data []byte) []byte {
			if packet, _ := s.cluster.Open(data); isOffer(packet) {
				return nil
			}
			return data
		}
		s.join(6, 5)
	})
	p.do(16*time.Second, func(s *storm) {
		if !s.referee.member(6).hasWorld {
			t.Error("it has no world after 6 s")
		}
	})
	playLogged(t, p)
}

func isOffer(packet wire.Packet) bool {
	_, is := packet.(wire.Offer)
	return is
}

func TestAQuorumGoesOnOverThinLinesThoughOneOfItIsFarBehindAndAllHaveRestarted(t *testing.T) {
	p := script(4, players(4)...)
	p.line = virtual.Line{UpBitsPerSecond: 1_000_000, DownBitsPerSecond: 1_000_000, Queue: 300 * ms}
	p.do(time.Second, func(s *storm) { s.crash(4) })
	p.do(7500*ms, func(s *storm) { s.crash(1); s.crash(2); s.crash(3) })
	p.do(9*time.Second, func(s *storm) { s.restart(2); s.restart(3); s.restart(4) })
	p.do(14*time.Second, func(s *storm) {
		if state := s.cluster.Peer(2).Status().State; state != api.Running {
			t.Errorf("5 s after the restart the match is %s", state)
		}
	})
	playLogged(t, p)
}

func TestAWitnessThatForkedAtTheFirstTickGoesBack(t *testing.T) {
	p := script(3, wire.Witness, wire.Player, wire.Player)
	p.split(64*time.Second, []virtual.Host{1})
	playLogged(t, p, "from tick 0 as a new match", "going back to it")
}

func TestAPeerThatGotAStaleWorldTakesANewOne(t *testing.T) { playSeed(t, 312723) }

func TestAJoinerOfASmallWorldDoesNotWaitForItsTrail(t *testing.T) { playSeed(t, 300373) }

func TestAPeerBehindAllKeptRoundsSoonTurnsToASnapshot(t *testing.T) { playSeed(t, 300215) }

package storm

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/internal/storage/memdisk"
	"github.com/thermocline/thermocline/matchtest/internal/virtual"
	"github.com/thermocline/thermocline/sim"
)

// script returns a planner for a long storm that a test writes itself. Those who are not founders join at once.
func script(founders int, roles ...wire.Role) *planner {
	p := &planner{plan: quiet(founders), dice: newDice(1, 0)}
	p.kind, p.roles, p.framePeriod = Long, roles, longFramePeriod
	for peer := 1; peer <= len(roles); peer++ {
		p.journals = append(p.journals, peer)
		if peer > founders {
			p.joinAt(0, peer, 1)
		}
	}
	return p
}

func players(count int) []wire.Role { return slices.Repeat([]wire.Role{wire.Player}, count) }

func (p *planner) do(at time.Duration, apply func(*storm)) {
	p.add(at, "a step of the test", apply)
	p.stormy = max(p.stormy, at+ms)
}

// playLogged plays a script, and expects its log to have some phrases.
func playLogged(t *testing.T, p *planner, phrases ...string) *storm {
	t.Helper()
	var log strings.Builder
	s, err := newStorm(Config{Game: tally, Log: &log}, p.plan)
	must(t, err)
	if err := s.play(); err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	for _, phrase := range phrases {
		if !strings.Contains(log.String(), phrase) {
			t.Errorf("the log lacks %q:\n%s", phrase, &log)
		}
	}
	return s
}

func TestTheCalmBringsBackAMemberThatTheQuorumNeeds(t *testing.T) {
	p := script(1, players(2)...)
	p.do(3*time.Second, func(s *storm) { s.crash(2) })
	playLogged(t, p, "peer 2 returns")
}

func TestTheCalmMayCarryTheWorldOnInstead(t *testing.T) {
	p := script(4, players(4)...)
	p.continues = true
	p.do(time.Second, func(s *storm) { s.crash(3); s.crash(4) })
	playLogged(t, p, "carrying the world on", "following the member")
}

func TestTheCalmTriesAFailedJoinAgain(t *testing.T) {
	p := script(3, players(3)...)
	p.roles = append(p.roles, wire.Player)
	p.do(0, func(s *storm) { s.crash(3) })
	p.joinAt(100*ms, 4, 3)
	playLogged(t, p, "peer 4 tries again")
}

func TestAForgeryIsRefusedForTheAnchorAlone(t *testing.T) {
	for refusal, withChanges := range map[string]bool{"it lacks some of the 1 changes": false, "known to have changed nothing": true} {
		p := script(1, players(2)...)
		p.forger = 1
		p.do(5*time.Second, func(s *storm) {
			s.forgeOffers(falseOffer{victim: 2, voucher: 2, span: 4 * time.Second, withChanges: withChanges})
		})
		p.stormy = 9 * time.Second
		playLogged(t, p, refusal)
	}
}

func TestAForgedSuccessorIsHeardOf(t *testing.T) {
	p := script(2, players(2)...)
	p.forger = 1
	p.do(0, (*storm).forgeSuccessors)
	p.do(0, func(s *storm) { s.cluster.Network.SetLink(2, 1, virtual.Link{Loss: 1}) })
	p.transport, p.stormy = virtual.Bare, 5*time.Second
	playLogged(t, p, successorNotice)
}

// The tests below are storms that once failed.

func TestAQuorumGoesOnAfterAPowerCutWithoutTheFounderWhoBeganAlone(t *testing.T) {
	p := script(1, players(4)...)
	p.do(14*time.Second, func(s *storm) {
		for _, peer := range s.peers {
			peer.Disk().Crash(memdisk.PowerCut)
			peer.Crash()
		}
		for peer := 2; peer <= 4; peer++ {
			s.restart(peer)
		}
	})
	if playLogged(t, p).cluster.Peer(1).IsAlive() {
		t.Error("the founder had to return")
	}
}

func TestTwoSidesFinishTheirRoundsAfterAPartitionThatOutlastsTheirBeats(t *testing.T) {
	p := script(5, players(5)...)
	p.calm, p.transport = virtual.Link{Delay: 53 * ms}, virtual.TCP
	p.split(25*time.Second, []virtual.Host{1, 5})
	playLogged(t, p)
}

func TestAMemberThatFollowsUnaskedIsNotLedOnToAForgedSuccessor(t *testing.T) {
	p := script(4, wire.Witness, wire.Player, wire.Player, wire.Player)
	p.forger = 1
	p.do(0, (*storm).forgeSuccessors)
	p.split(65*time.Second, []virtual.Host{1, 2})
	playLogged(t, p, "following the member")
}

func TestAPlayerWhoLeftBeforeTheWorldWasCarriedOnKeepsItsNumber(t *testing.T) {
	p := script(3, players(3)...)
	p.continues = true
	p.do(time.Second, func(s *storm) { s.leave(3) })
	p.do(5*time.Second, func(s *storm) { s.crash(2) })
	p.do(8*time.Second, func(s *storm) { must(t, s.cluster.Peer(1).Continue()) })
	p.do(9*time.Second, func(s *storm) { s.join(3, 1) })
	successor := playLogged(t, p).referee.accounts[1]
	if got := successor.rosters.playersOf(3); !slices.Equal(got, []sim.Player{3}) {
		t.Errorf("it plays as %v", got)
	}
}

func TestThePresentDoesNotGoBackWhenAPauseEndsInWhichASuccessorWasCompared(t *testing.T) {
	playSeed(t, 5727)
}

func TestAJoinerThatALiarKeepsTheMatchFromSparingIsSeatedAfterItsPatience(t *testing.T) {
	playSeed(t, 6025)
}

func TestAPeerMayFindTheMatchClosedInTheStepInWhichItResumes(t *testing.T) {
	playSeed(t, 100095)
}

func TestAForgerMayCrashBeforeItHasStoredTheStart(t *testing.T) {
	playSeed(t, 321987)
}

func TestASpectatorThatOnlyKnowsOfAForgedSuccessorIsToldOfTheTrueOne(t *testing.T) {
	playSeed(t, 350435)
}

func TestAWitnessGoesBackJustAsTheLastMemberIsToldToFollowIt(t *testing.T) {
	playSeed(t, 361495)
}

func TestFollowersTurnBackWhenTheFounderOfASuccessorCrashes(t *testing.T) {
	playSeed(t, 365243)
}

func TestBeatsThatWaitedThroughAHangDoNotThrowTheClockAhead(t *testing.T) {
	playSeed(t, 357935)
}

func TestAFollowerThatGetsNoWorldTurnsBackWithItsInputs(t *testing.T) {
	p := script(3, players(3)...)
	p.do(time.Second, func(s *storm) { s.cluster.Network.Partition([]virtual.Host{1}, []virtual.Host{2}) })
	p.do(2*time.Second, func(s *storm) { s.crash(3) })
	p.do(5*time.Second, func(s *storm) { must(t, s.cluster.Peer(1).Continue()) })
	p.do(6*time.Second, func(s *storm) { s.cluster.Network.Partition() })
	p.do(9*time.Second, func(s *storm) { s.crash(1); must(t, s.cluster.Peer(2).Continue()) })
	p.do(16*time.Second, func(s *storm) { s.restart(3) })
	s := playLogged(t, p, "following the member", "staying in the earlier match")
	if status := s.cluster.Peer(2).Status(); status.Inputs.Unknown > 0 || !s.referee.member(2).isIn(s.referee.accounts[0]) {
		t.Errorf("it is in match %s, with %+v", *status.Match, status.Inputs)
	}
}

func TestMembersAreToldOfAMatchThatAnEvictedPeerHasFounded(t *testing.T) {
	playSeed(t, 341107)
}

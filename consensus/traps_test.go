package consensus_test

import (
	"testing"

	"github.com/thermocline/thermocline/consensus"
)

// Each case here fails if a rule that looks needless is taken out.

// group is the first members of four, past the cutoff. Each hears the others' votes a millisecond after they are cast.
type group struct {
	t       *testing.T
	members []*consensus.Instance
	now     consensus.Millis
}

// newGroup takes the batches that each member holds.
func newGroup(t *testing.T, held ...string) *group {
	g := &group{t: t}
	for i, batches := range held {
		s := newScript(t, 'a'+rune(i), 4).holds(batches)
		s.PassCutoff()
		g.members = append(g.members, s.Instance)
	}
	return g
}

func (g *group) allHold(batches string) *group {
	for _, in := range g.members {
		(&script{Instance: in}).holds(batches)
	}
	return g
}

func (g *group) allHear(v consensus.Vote, voter consensus.Member) {
	for _, in := range g.members {
		in.AddVotes(v, consensus.MaskOf(voter))
	}
}

func (g *group) run(span consensus.Millis) *group {
	for range span {
		cast := make([][]consensus.Vote, len(g.members))
		for member, in := range g.members {
			cast[member] = in.Step(g.now)
		}
		for member, votes := range cast {
			for _, v := range votes {
				g.allHear(v, consensus.Member(member))
			}
		}
		g.now++
	}
	return g
}

func (g *group) allHaveDecided(want vote) {
	g.t.Helper()
	for member, in := range g.members {
		if got, decided := in.Decision(); !decided {
			g.t.Errorf("at %d ms %c is undecided in view %d", g.now, 'a'+rune(member), in.View())
		} else if vote(got) != want {
			g.t.Errorf("%c decided on %v, want %v", 'a'+rune(member), vote(got), want)
		}
	}
}

// Nothing is backed in view 0, and only d's prevote could change that. So the view must end by a timer.
func TestACrashedMemberWhoseLastBeatReachedOnlyOneDoesNotStopTheRound(t *testing.T) {
	g := newGroup(t, "abcd", "abc", "abc").run(61)
	g.allHold("d") // fetched from a, whose prevote names it
	g.run(100).allHaveDecided(precommit(1, "abcd"))
}

// d completes each quorum for a alone, just as all leave the view. So a prevotes one value and the others the other,
// in every view, although each of d's votes is passed on to all at once. Only a leader brings them together.
func TestALiarThatCompletesEachQuorumForOneMemberIsStoppedByALeader(t *testing.T) {
	g := newGroup(t, "abc", "abc", "abcd").run(61).allHold("d")
	for a := g.members[0]; g.now < 10_000; {
		leaving := a.Clone()
		leaving.Step(g.now)
		if leaving.View() == a.View() {
			g.run(1)
			continue
		}
		lie := consensus.Vote(prevote(a.View(), [...]string{"abc", "abcd"}[a.View()%2]))
		a.AddVotes(lie, consensus.MaskOf(liar))
		g.run(1).allHear(lie, liar)
	}
	g.allHaveDecided(precommit(consensus.FirstLedView, "abcd"))
}

// The liars e and f, with an honest a who is ahead, would have c prevote without g's batch before the cutoff.
func TestTwoLiarsOfSevenCannotHurryAMemberPastATimelyBatch(t *testing.T) {
	s := newScript(t, 'c', 7).holds("abcdef")
	s.hears("aef", prevote(1, "abcdef")).after(forEver).castsNothing().isInView(0)
	s.holds("g").casts(prevote(0, "abcdefg"), prevote(1, "abcdefg"))
}

// Every batch comes after the cutoff, and some batch has to come last.
func TestAMatchThatIsSlowForAllKeepsTheBatchThatComesLast(t *testing.T) {
	g := newGroup(t, "a", "b", "c", "d").run(100)
	g.allHold("abc").run(59)
	g.allHold("d").run(10).allHaveDecided(precommit(0, "abcd"))
}

package consensus_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/thermocline/thermocline/consensus"
)

// The scripts name members by the letters from a, and a value by the members whose batches count in it.
// In round 0, a leads view 4 of four members, b view 5, and so on.

func maskOf(names string) consensus.Mask {
	var mask consensus.Mask
	for _, name := range names {
		mask |= consensus.MaskOf(consensus.Member(name - 'a'))
	}
	return mask
}

func namesOf(mask consensus.Mask) string {
	var names []rune
	for member := range mask.All() {
		names = append(names, 'a'+rune(member))
	}
	return string(names)
}

func batchOf(member consensus.Member) consensus.Digest { return consensus.Digest{1, byte(member)} }

func allBatches() *consensus.Batches {
	var batches consensus.Batches
	for member := range batches {
		batches[member] = batchOf(consensus.Member(member))
	}
	return &batches
}

func valueOf(names string) consensus.Value {
	return consensus.ValueOf(0, consensus.Digest{}, maskOf(names), allBatches())
}

// vote prints as it is written in a script.
type vote consensus.Vote

func prevote(view consensus.View, value string) vote {
	return vote{Kind: consensus.Prevote, View: view, Value: valueOf(value)}
}

func precommit(view consensus.View, value string) vote {
	return vote{Kind: consensus.Precommit, View: view, Value: valueOf(value)}
}

func (v vote) String() string {
	return fmt.Sprintf("%s(%d, %s)", [...]string{"prevote", "precommit"}[v.Kind], v.View, namesOf(v.Value.Mask))
}

// script plays all the others against one member.
type script struct {
	*consensus.Instance
	t   *testing.T
	now consensus.Millis
}

func newScript(t *testing.T, self rune, members int) *script {
	return &script{Instance: consensus.New(consensus.Config{Members: members, Self: consensus.Member(self - 'a')}), t: t}
}

// started returns member c of four, which has prevoted the given batches in view 0 after the cutoff.
func started(t *testing.T, held string) *script {
	t.Helper()
	s := newScript(t, 'c', 4).holds(held)
	s.PassCutoff()
	s.Step(s.now)
	s.after(60).Step(s.now)
	return s
}

// skipsTo has a and d prevote in a view, each a value of its own, and passes over the member's answer.
func (s *script) skipsTo(view consensus.View) *script {
	s.t.Helper()
	s.hears("a", prevote(view, "a")).hears("d", prevote(view, "d")).Step(s.now)
	return s.isInView(view)
}

func (s *script) holds(batches string) *script {
	for member := range maskOf(batches).All() {
		s.AddBatch(member, batchOf(member))
	}
	return s
}

// hears adds a vote of each voter, one by one.
func (s *script) hears(voters string, v vote) *script {
	for voter := range maskOf(voters).All() {
		s.AddVotes(consensus.Vote(v), consensus.MaskOf(voter))
	}
	return s
}

func (s *script) after(wait consensus.Millis) *script {
	s.now += wait
	return s
}

// casts steps the member, which must cast exactly these votes.
func (s *script) casts(want ...vote) *script {
	s.t.Helper()
	var got []vote
	for _, v := range s.Step(s.now) {
		got = append(got, vote(v))
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("at %d ms it cast %v, want %v", s.now, got, want)
	}
	return s
}

func (s *script) castsNothing() *script {
	s.t.Helper()
	return s.casts()
}

func (s *script) isInView(want consensus.View) *script {
	s.t.Helper()
	if got := s.View(); got != want {
		s.t.Fatalf("at %d ms it is in view %d, want %d", s.now, got, want)
	}
	return s
}

func (s *script) hasDecided(want vote) *script {
	s.t.Helper()
	if got, decided := s.Decision(); !decided || vote(got) != want {
		s.t.Fatalf("its decision is %v, %v; want %v", vote(got), decided, want)
	}
	return s
}

func (s *script) isUndecided() *script {
	s.t.Helper()
	s.Step(s.now)
	if got, decided := s.Decision(); decided {
		s.t.Fatalf("it decided %v", vote(got))
	}
	return s
}

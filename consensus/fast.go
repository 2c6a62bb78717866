package consensus

// NewFast is [New] with four more rules, which decide sooner:
//
//   - A round is also decided once every member has prevoted all batches in view 0. That takes two steps in place of
//     three, and [Instance.Decision] then returns this prevote. To make that safe, a member keeps to such a prevote for
//     as long as the round may have been decided by it.
//   - In view 1 and under a leader, a member leaves out a batch that the prevotes of view 0 show to be late.
//   - The first led views, of which at least one has an honest leader, all have the same timeout. It then doubles
//     with every second view.
//   - Under a leader, a member still precommits in an earlier view if it has prevoted that value in its own.
//
// Members of both kinds may share a round, if the votes of those from [New] are given to [Instance.AddSlowVotes].
func NewFast(config Config) *Instance {
	in := New(config)
	in.fast = true
	return in
}

// decideUnanimously reports whether every member has prevoted all batches in view 0, and has promised to keep to that.
func (in *Instance) decideUnanimously() bool {
	for _, t := range in.tallies {
		if in.fast && in.isFull(t) && t.keepers == in.everyone() {
			in.decided, in.decision = true, t.Vote
		}
	}
	return in.decided
}

func (t tally) isFirstPrevote() bool { return t.Kind == Prevote && t.View == 0 }

// isFull reports whether a tally is of the only kind that can decide in two steps.
func (in *Instance) isFull(t tally) bool { return t.isFirstPrevote() && t.Value.Mask == in.everyone() }

// stands reports whether a full value may have been decided in two steps. It has not once an honest member is sure to
// have prevoted another in view 0. Proof against a liar does not tell: the liar may have given its vote to somebody else.
func (in *Instance) stands(full tally) bool {
	var against Mask
	for _, t := range in.tallies {
		if t.isFirstPrevote() && t.Value != full.Value {
			against |= t.voters
		}
	}
	return against.Len() <= MaxLiars(in.config.Members)
}

// kept returns this member's prevote of view 0, if that is full and stands. It then prevotes no other value unless
// that is backed.
func (in *Instance) kept() (Value, bool) {
	for _, t := range in.tallies {
		if in.fast && in.isFull(t) && t.voters.Has(in.config.Self) && in.stands(t) {
			return t.Value, true
		}
	}
	return Value{}, false
}

// keptByOthers returns a full value that so many keep to that no other is likely to be backed. This member need not
// follow them, but saves the wait for a leader if it does.
func (in *Instance) keptByOthers() (Value, bool) {
	enough := in.quorum - MaxLiars(in.config.Members)
	for _, t := range in.tallies {
		if in.fast && in.view > 0 && in.isFull(t) && t.voters.Len() >= enough && in.stands(t) && in.Holds(t.Value) {
			return t.Value, true
		}
	}
	return Value{}, false
}

// late returns the batches that an honest member lacked in view 0, so that no promise covers them, and that none is
// sure to have held. Liars could otherwise hand such batches to one member, one in each view, and so keep it apart
// from the rest. Liars can do that with their prevotes of view 0 too, by making a batch look timely to one member. So
// views 2 and 3 take all that is held, and it needs both tricks at once to get as far as a leader.
func (in *Instance) late() Mask {
	if in.view != 1 && in.view < FirstLedView {
		return 0
	}
	var late Mask
	for sender := range in.lacked().All() {
		if with, _ := in.firstPrevotesOn(sender); with.Len() <= MaxLiars(in.config.Members) {
			late |= MaskOf(sender)
		}
	}
	return late
}

// lacked returns the batches that an honest member is sure to have lacked in view 0. A leader may leave out any of them.
// To ask that they be late would not do: one more prevote, which only a follower has seen, would set it against an
// honest leader for good.
func (in *Instance) lacked() Mask {
	if !in.fast {
		return 0
	}
	var lacked Mask
	for sender := range in.everyone().All() {
		if _, without := in.firstPrevotesOn(sender); without.Len() > MaxLiars(in.config.Members) {
			lacked |= MaskOf(sender)
		}
	}
	return lacked
}

// firstPrevotesOn returns who has prevoted a member's batch in view 0, and who a value without it.
func (in *Instance) firstPrevotesOn(sender Member) (with, without Mask) {
	for _, t := range in.tallies {
		switch {
		case !t.isFirstPrevote():
		case t.Value.Mask.Has(sender):
			with |= t.voters
		default:
			without |= t.voters
		}
	}
	return with, without
}

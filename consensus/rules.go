package consensus

import "slices"

const (
	// FirstLedView is the first view that has a leader. Before it, all prevote at once, which is faster
	// and nearly always enough.
	FirstLedView View = 4

	// stragglerWait is how long the other batches may trail a quorum of them. Without it, a match
	// that is slow for all would drop whichever batch happened to come last.
	stragglerWait Millis = 60

	firstTimeout Millis = 20
)

// timeout is 0 in view 0, firstTimeout in view 1, and doubles with each view. A fast Instance skips as many doublings
// after the first led view as there may be liars, and then every second one. Otherwise a row of lying leaders, or a
// few seconds of lost votes, would leave a round in views that take seconds each.
func (in *Instance) timeout() Millis {
	view := in.view
	if view == 0 {
		return 0
	}
	if in.fast && view > FirstLedView {
		later := view - min(view-FirstLedView, View(MaxLiars(in.config.Members))) - FirstLedView
		view = FirstLedView + (later+1)/2
	}
	return firstTimeout << (view - 1)
}

// applyFirstRule reports whether any rule changed something. A member precommits before it decides in two steps, since
// others may never get the last prevote.
func (in *Instance) applyFirstRule(now Millis) bool {
	if in.decide() {
		return false
	}
	voting := in.config.Self != Observer && in.start(now)
	if voting && in.precommit() {
		return true
	}
	if in.decideUnanimously() || !voting {
		return false
	}
	return in.prevote(now) || in.skip() || in.moveOn(now)
}

// decide reports whether a quorum has precommitted one value in one view.
func (in *Instance) decide() bool {
	for _, t := range in.tallies {
		if !in.decided && t.Kind == Precommit && t.voters.Len() >= in.quorum {
			in.decided, in.decision = true, t.Vote
		}
	}
	return in.decided
}

// start reports whether voting may begin. It holds back every view, not only view 0: or else liars could
// hurry a member into a later view, and have it prevote before a timely batch has come.
func (in *Instance) start(now Millis) bool {
	if !in.started {
		waited := in.held.Len() >= in.quorum && in.quorumOfBatch.elapsed(now, stragglerWait)
		in.started = (in.held | in.liars).covers(in.everyone()) || in.pastCutoff && waited
	}
	return in.started
}

// precommit answers a backed value, in the view where it is backed.
func (in *Instance) precommit() bool {
	for _, t := range in.tallies {
		if !in.backs(t) || in.hasCast(Precommit, t.View) || in.isTooLateFor(t) {
			continue
		}
		movedAway := slices.ContainsFunc(in.cast, func(own Vote) bool {
			return own.Kind == Prevote && own.View > t.View && own.Value != t.Value
		})
		if !movedAway {
			in.castVote(Precommit, t.View, t.Value)
			return true
		}
	}
	return false
}

// isTooLateFor reports whether to lock on an earlier view could set this member against its leader. Liars would do that
// to every honest leader, by showing their prevotes late. They cannot once it has prevoted that value in its own view.
func (in *Instance) isTooLateFor(backed tally) bool {
	if in.view < FirstLedView || backed.View >= in.view {
		return false
	}
	return !in.fast || !slices.Contains(in.cast, Vote{Prevote, in.view, backed.Value})
}

// prevote casts this view's prevote: at once in the first views, and after the leader in the later ones.
func (in *Instance) prevote(now Millis) bool {
	if in.hasCast(Prevote, in.view) {
		return false
	}
	var wait Millis
	if in.view >= FirstLedView {
		leader := Member((in.config.Round + Round(in.view)) % Round(in.config.Members))
		wait = in.timeout()
		if leader == in.config.Self {
			wait /= 4
		} else if value, ok := in.acceptablePrevote(leader); ok {
			in.castVote(Prevote, in.view, value)
			return true
		}
	}
	if !in.entered.elapsed(now, wait) {
		return false
	}
	in.castVote(Prevote, in.view, in.choice())
	return true
}

// choice is the value backed in the highest view; if none is, a full value that is kept to; or else all batches held,
// less those of proven liars and those that came late.
func (in *Instance) choice() Value {
	var best *tally
	for i, t := range in.tallies {
		if in.backs(t) && (best == nil || t.View > best.View) {
			best = &in.tallies[i]
		}
	}
	if best != nil {
		return best.Value
	}
	value, found := in.kept()
	if !found {
		value, found = in.keptByOthers()
	}
	if found {
		return value
	}
	return in.valueOfHeld(in.held &^ in.liars &^ in.late())
}

func (in *Instance) acceptablePrevote(leader Member) (Value, bool) {
	for _, t := range in.tallies {
		if t.Kind == Prevote && t.View == in.view && t.voters.Has(leader) && in.mayCopy(t.Value) {
			return t.Value, true
		}
	}
	return Value{}, false
}

// mayCopy reports whether following the leader neither breaks a lock nor drops a timely batch.
func (in *Instance) mayCopy(value Value) bool {
	var locked bool
	var lockView View
	var timely Mask
	for _, own := range in.cast {
		if own.Kind == Precommit {
			locked, lockView = true, max(lockView, own.View)
		} else if own.View == 0 {
			timely = own.Value.Mask &^ in.liars &^ in.lacked()
		}
	}
	kept, keeps := in.kept()
	locked = locked || keeps && kept != value
	return in.backedSince(lockView, value) || !locked && value.Mask.covers(timely) && in.Holds(value)
}

// skip goes to the highest later view that an honest member is sure to have reached.
func (in *Instance) skip() bool {
	view := in.view
	for view < MaxView && in.prevotedSince(view+1) > MaxLiars(in.config.Members) {
		view++
	}
	if view == in.view {
		return false
	}
	in.enter(view)
	return true
}

// moveOn leaves a view by a timer, precommitted or not: the votes that would end it may never come.
func (in *Instance) moveOn(now Millis) bool {
	ready := in.view < MaxView && in.hasCast(Prevote, in.view) && in.prevotedSince(in.view) >= in.quorum
	if !ready || !in.quorumInView.elapsed(now, in.timeout()) {
		return false
	}
	in.enter(in.view + 1)
	return true
}

func (in *Instance) enter(view View) {
	in.view, in.entered, in.quorumInView = view, timer{}, timer{}
}

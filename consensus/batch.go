package consensus

import (
	"iter"
	"slices"
)

// AddBatch notes that a member's batch is held. Only the first of each member counts; a liar's others come by [Instance.AddValue].
func (in *Instance) AddBatch(from Member, batch Digest) {
	if in.everyone().Has(from) && !in.held.Has(from) {
		in.held |= MaskOf(from)
		in.batches[from] = batch
	}
}

// AddValue notes that all the batches of one value are held, though a liar may have sent others first. It returns
// the value, and whether it was taken: that is, a vote names it and its batches were not held before.
func (in *Instance) AddValue(mask Mask, batches *Batches) (Value, bool) {
	value := ValueOf(in.config.Round, in.config.Roster, mask, batches)
	named := slices.ContainsFunc(in.tallies, func(t tally) bool { return t.Value == value })
	if !named || in.Holds(value) {
		return value, false
	}
	in.wholeValues = append(in.wholeValues, value)
	return value, true
}

// Holds reports whether all the batches of a value are held.
func (in *Instance) Holds(value Value) bool {
	if slices.Contains(in.wholeValues, value) {
		return true
	}
	if !in.held.covers(value.Mask) || in.valueOfHeld(value.Mask) != value {
		return false
	}
	if len(in.wholeValues) < len(in.tallies) { // a cache, which strangers' questions must not grow
		in.wholeValues = append(in.wholeValues, value)
	}
	return true
}

// Lacking yields each prevoted value whose batches are not all held, with those who prevoted it.
func (in *Instance) Lacking() iter.Seq2[Value, Mask] {
	return func(yield func(Value, Mask) bool) {
		for _, t := range in.tallies {
			if t.Kind == Prevote && !in.Holds(t.Value) && !yield(t.Value, t.voters) {
				return
			}
		}
	}
}

func (in *Instance) valueOfHeld(mask Mask) Value {
	return ValueOf(in.config.Round, in.config.Roster, mask, &in.batches)
}

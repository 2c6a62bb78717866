package storm

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/thermocline/thermocline/internal/protocol"
	"github.com/thermocline/thermocline/internal/protocol/inputs"
	"github.com/thermocline/thermocline/sim"
)

// order is a reliable input that an honest member has posted.
type order struct {
	posted  sim.Input
	account *account
	synced  bool       // A restart on the journal must find it.
	excused bool       // It may count, and need not.
	counted *sim.Input // the final input that did
}

// countOrders takes the inputs of a round that is final for the first time. A reliable one counts if it has its
// player's next number, and must then be the oldest order that the player is still owed.
func (r *referee) countOrders(a *account, final []sim.Input) error {
	for _, in := range final {
		if in.Sequence == 0 || in.Sequence != a.sequences[in.Player]+1 {
			continue
		}
		a.sequences[in.Player]++
		a.counted = append(a.counted, in)
		m := r.member(a.rosters.peerOf(in.Player))
		if m == nil {
			continue
		}
		owed := a.past(m).orders
		next := slices.IndexFunc(owed, func(o *order) bool {
			return o.posted.Player == in.Player && (!o.excused || bytes.Equal(o.posted.Data, in.Data))
		})
		if next < 0 || !bytes.Equal(owed[next].posted.Data, in.Data) {
			return fmt.Errorf("the reliable input of player %d at tick %d counts twice, or before an earlier one", in.Player, in.Tick)
		}
		owed[next].counted = &in
		others := slices.DeleteFunc(slices.Clone(owed[:next]), func(o *order) bool { return o.posted.Player == in.Player })
		a.past(m).orders = slices.Concat(others, owed[next+1:])
	}
	return nil
}

// inheritOrders gives a successor's account the counts that are in the world which it carries on.
func (r *referee) inheritOrders(a *account) {
	a.sequences = map[sim.Player]uint64{}
	for _, parent := range r.accounts {
		if parent.manifest.ID() != a.manifest.Parent {
			continue
		}
		maps.Copy(a.sequences, parent.sequences)
		for _, in := range parent.counted {
			if in.Tick >= a.manifest.Tick {
				a.sequences[in.Player]--
			}
		}
	}
}

// excuseOrders frees a member of the orders that it owes in a match, or only of those that were never synced.
func (a *account) excuseOrders(m *member, evenSynced bool) {
	for _, o := range a.past(m).orders {
		o.excused = o.excused || evenSynced || !o.synced
	}
}

// checkOrders follows a member's reliable inputs, from the journal to their receipts.
func (r *referee) checkOrders(m *member, out *protocol.Output) error {
	if out.Started != nil || len(out.Notices) > 0 { // A peer says so when it gives up a match.
		for _, a := range r.accounts {
			if !m.isIn(a) {
				a.excuseOrders(m, true)
			}
		}
	}
	r.noteSynced(m, out)
	for id, o := range m.orders {
		if o.counted != nil && o.account == m.account && roundOf(o.counted.Tick) < m.open {
			return fmt.Errorf("its receipt %d has no answer, though its reliable input has counted", id)
		}
	}
	return nil
}

// noteSynced knows that an order is in its sender's journal if syncs take no time, or else once another peer has it.
func (r *referee) noteSynced(m *member, out *protocol.Output) {
	for _, in := range out.World.Seen {
		if in.Sequence != 0 && !m.has(in.Player) {
			m.account.markSynced(r.member(m.account.rosters.peerOf(in.Player)), in)
		}
	}
	for _, beat := range out.Pledges {
		if r.slowDisks || beat.Sender != m.peer.Key() {
			continue
		}
		players := m.account.rosters.playersOf(m.number())
		for _, batch := range beat.Batches {
			for _, in := range batch.Inputs {
				if in.Sequence != 0 {
					m.account.markSynced(m, sim.Input{Player: players[in.Local], Sequence: in.Sequence, Data: in.Data})
				}
			}
		}
	}
}

// markSynced goes by an order's number too, since one that has long counted may have had the same data.
func (a *account) markSynced(sender *member, in sim.Input) {
	if sender == nil || !sender.hasJournal {
		return
	}
	for _, o := range a.past(sender).orders {
		same := o.posted.Player == in.Player && o.posted.Sequence == in.Sequence && bytes.Equal(o.posted.Data, in.Data)
		o.synced = o.synced || same
	}
}

// noteOrder lets an order take the place of a like one that an earlier process lost, and whose number is free again.
// A bot that is restarted repeats itself, and nobody could tell the two apart.
func (m *member) noteOrder(id uint64, posted sim.Input) {
	o := &order{posted: posted, account: m.account}
	past := m.account.past(m)
	past.orders = slices.DeleteFunc(past.orders, func(old *order) bool {
		alike := old.posted.Player == posted.Player && bytes.Equal(old.posted.Data, posted.Data)
		return old.excused && alike && old.posted.Sequence >= posted.Sequence
	})
	m.orders[id], past.orders = o, append(past.orders, o)
}

// checkOrderOutcome allows only the tick that counted, unless the peer has given up the match.
func (m *member) checkOrderOutcome(receipt inputs.Receipt) error {
	o := m.orders[receipt.ID]
	delete(m.orders, receipt.ID)
	if receipt.Outcome != inputs.Final && !m.isIn(o.account) {
		return nil
	}
	if receipt.Outcome != inputs.Final || o.counted == nil || o.counted.Tick != receipt.Tick {
		return posting{receipt: receipt}.untrue()
	}
	return nil
}

// owesOrder reports whether a reliable input that the member posted before a tick has yet to count.
func (m *member) owesOrder(before sim.Tick) bool {
	return slices.ContainsFunc(m.account.past(m).orders, func(o *order) bool { return !o.excused && o.posted.Tick < before })
}

package match

import (
	"cmp"
	"slices"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/wire"
	"github.com/thermocline/thermocline/sim"
)

// show tells the world of a member's first batch, unless the round is decided without it.
func (m *Match) show(r *round, member consensus.Member) {
	if decision, decided := r.instance.Decision(); r.seen.Has(member) || decided && !decision.Value.Mask.Has(member) {
		return
	}
	r.seen |= consensus.MaskOf(member)
	if beat := r.batches.beats[member]; beat.Sender != m.self.Key { // its own inputs it saw as they were posted
		m.out.World.Seen = r.appendInputs(m.out.World.Seen, beat)
	}
}

// withdraw takes back batches that the world has seen, without waiting for earlier rounds to be final.
func (m *Match) withdraw(r *round, members consensus.Mask) {
	r.seen &^= members
	for member := range members.All() {
		m.out.World.Withdrawn = r.appendInputs(m.out.World.Withdrawn, r.batches.beats[member])
	}
}

// appendInputs appends the inputs of a beat's batch for this round. A witness has none, whatever it sends.
func (r *round) appendInputs(inputs []sim.Input, beat *wire.Beat) []sim.Input {
	batch := beat.BatchOf(r.number)
	if len(batch.Inputs) == 0 {
		return inputs
	}
	if player := r.roster.members[r.roster.position(beat.Sender)].Player; player != 0 {
		for i := range batch.Inputs {
			inputs = append(inputs, inputOf(batch, i, player))
		}
	}
	return inputs
}

func inputOf(batch *wire.Batch, index int, player sim.Player) sim.Input {
	in := batch.Inputs[index]
	return sim.Input{Tick: firstTick(batch.Round) + sim.Tick(in.Offset), Player: player, Index: uint16(index), Data: in.Data}
}

// finalize closes every round that is decided and whole, and has none open before it.
func (m *Match) finalize() {
	for r := m.ledger.get(m.ledger.first); r != nil; r = m.ledger.get(m.ledger.first) {
		value, certificate, ok := r.certificate()
		if !ok {
			return
		}
		m.finality.add(r.number, m.leastMatchTime())
		m.ledger.close(certificate)
		m.clock.raiseLimit(m.now, m.ledger.clockLimit())
		m.out.Finals = append(m.out.Finals, Final{Round: r.number, Digest: value.Digest})
		m.deliver(r, certificate.Batches)
		m.applyEarlyBeats()
	}
}

// deliver hands a final round to the world, and its receipts to the player.
func (m *Match) deliver(r *round, batches []*wire.Beat) {
	inputs := m.membership.joinsIn(r.number)
	var own *wire.Batch
	for _, beat := range batches {
		inputs = r.appendInputs(inputs, beat)
		if beat.Sender == m.self.Key {
			own = beat.BatchOf(r.number)
		}
	}
	slices.SortStableFunc(inputs, func(a, b sim.Input) int {
		return cmp.Or(cmp.Compare(a.Tick, b.Tick), cmp.Compare(a.Player, b.Player))
	})
	m.out.World.Final = append(m.out.World.Final, inputs...)
	m.out.World.FinalBefore = firstTick(r.number + 1)

	m.out.Receipts = m.outbox.settle(m.out.Receipts, r.number, own)
	m.repeatHeld()
}

package storm

import (
	"math"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/cluster"
	"github.com/thermocline/thermocline/internal/wire"
)

// The lies in this file send more than the liar's own beats.

// replayer sends old beats again, passes them off as answers for another round, and votes for another round's values.
type replayer struct{}

func (replayer) tell(l *liar, to *cluster.Peer, truth *wire.Beat) {
	beat, d := draft(truth), l.dice(truth.Number)
	for i := range beat.Votes {
		beat.Votes[i].Round++
	}
	l.send(to, l.sign(beat))

	age := d.IntN(keptBeats)
	var old []*wire.Beat
	for _, member := range l.storm.peers {
		if beats := l.overheard(member.Number()); age < len(beats) {
			old = append(old, beats[age])
		}
	}
	if len(old) > 0 && d.oneIn(4) {
		l.sendAfter(d.between(0, 3000*ms), to, pick(d, old))
		l.send(to, wire.RoundAnswer{Round: truth.Open + consensus.Round(d.IntN(10)), Batches: old, Votes: old})
	}
}

// smuggler brings in what an honest member signed in another match, with the same key.
type smuggler struct{}

func (smuggler) tell(l *liar, to *cluster.Peer, truth *wire.Beat) {
	l.send(to, truth)
	d := l.dice(truth.Number)
	if victim, newest := l.victim(d); newest != nil {
		elsewhere := successor(newest)
		elsewhere.Match[0]++
		l.plant(to, d, newest, elsewhere.Sign(victim.Signer()))
	}
}

// forger signs beats in an honest member's name.
type forger struct{}

func (forger) tell(l *liar, to *cluster.Peer, truth *wire.Beat) {
	l.send(to, truth)
	d := l.dice(truth.Number)
	if victim, newest := l.victim(d); newest != nil {
		l.plant(to, d, newest, successor(newest).Sign(impostor{l.peer.Signer(), victim.Key()}))
	}
}

type impostor struct {
	wire.Signer
	claimed wire.Key
}

func (i impostor) Key() wire.Key { return i.claimed }

// successor returns a false beat to follow a true one.
func successor(beat *wire.Beat) wire.Beat {
	next := draft(beat)
	next.Number++
	next.Batches = invented([]wire.Batch{{Round: consensus.Round(beat.Clock / ms / wire.TicksPerRound)}})
	return next
}

// plant sends a false beat in one of the packets that can carry it.
func (l *liar) plant(to *cluster.Peer, d dice, genuine, planted *wire.Beat) {
	l.send(to, pick(d, []wire.Packet{
		planted,
		wire.Beats{genuine, planted},
		wire.Proof{A: genuine, B: planted},
		wire.RoundAnswer{Round: planted.Batches[0].Round, Batches: wire.Beats{planted}, Votes: wire.Beats{planted}},
	}))
}

// flooder sends full beats that never repeat, and asks for all that it can. Each beat, it turns on another member.
type flooder struct{}

const floodRequests = 8

func (flooder) tell(l *liar, to *cluster.Peer, truth *wire.Beat) {
	l.send(to, truth)
	if int(truth.Number%uint64(len(l.storm.peers))) != to.Number()-1 {
		return
	}
	beat, d := draft(truth), l.dice(truth.Number)
	anyRound := func() consensus.Round { return truth.Open + consensus.Round(d.IntN(200)<<pick(d, []int{0, 0, 20})) }
	beat.Number += uint64(d.IntN(200))
	for len(beat.Batches) < wire.MaxBatchesPerBeat/2 {
		beat.Batches = append(beat.Batches, wire.Batch{Round: anyRound(), Inputs: []wire.Input{{Data: make([]byte, d.IntN(64))}}})
	}
	for len(beat.Votes) < wire.MaxVotesPerBeat {
		value := consensus.Value{Mask: consensus.Mask(d.Uint32())}
		vote := consensus.Vote{Kind: consensus.Kind(d.IntN(2)), View: consensus.View(d.IntN(8)), Value: value}
		beat.Votes = append(beat.Votes, wire.Vote{Round: anyRound(), Vote: vote})
	}
	l.send(to, l.sign(beat))

	sender := pick(d, l.storm.peers).Key()
	l.send(to, wire.RepeatRequest{})
	l.send(to, wire.ForwardRequest{Sender: sender})
	l.send(to, wire.GapRequest{Sender: sender, First: max(truth.Number, 32) - 32, Missing: math.MaxUint32})
	for range floodRequests {
		l.send(to, wire.RoundRequest{Round: max(0, truth.Open+10-consensus.Round(d.IntN(100)))})
	}
}

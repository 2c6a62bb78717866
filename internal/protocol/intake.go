package protocol

import (
	"slices"

	"github.com/thermocline/thermocline/internal/protocol/beats"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

func (m *Match) receive(from wire.Key, packet wire.Packet) {
	if standing, ok := packet.(wire.Standing); ok {
		m.takeStanding(from, standing) // The contact's may overtake its manifest.
		return
	}
	if types, ok := packet.(wire.Types); ok {
		m.takeTypes(from, types)
		return
	}
	if m.phase == inLobby {
		if knock, ok := packet.(*wire.Knock); ok && m.refuseTypes(from, knock) {
			return
		}
		m.leaveLobby(m.lobby.Receive(m.now, from, packet))
		return
	}
	switch packet := packet.(type) {
	case *wire.Knock:
		m.serve(from, packet)
	case *wire.Manifest:
		m.takeManifest(from, packet)
	case wire.RelayedKnock, wire.Lobby:
		// These are from peers who have yet to hear of the start.
	case wire.Offer, wire.Changes, wire.Chunk:
		m.takeSnapshotPart(from, packet)
	case wire.Finals: // A transfer asks for them, and so does a peer that is behind.
		m.takeSnapshotPart(from, packet)
		m.receiveInPlay(from, packet)
	default:
		m.receiveInPlay(from, packet)
	}
}

func (m *Match) receiveInPlay(from wire.Key, packet wire.Packet) {
	if m.phase != playing {
		return
	}
	switch packet := packet.(type) {
	case *wire.Beat:
		m.takeBeat(from, packet)
	case wire.Beats:
		m.beats.NoteAnswer(m.now, from)
		m.takeBeats(from, packet...)
	case wire.Proof:
		if m.beats.SenderOf(packet.A) != nil {
			m.rounds.Accuse(packet)
		}
		m.takeBeats(from, packet.A, packet.B)
	case wire.RoundAnswer:
		m.rounds.TakeAnswer(m.now, packet)
		m.takeBeats(from, packet.Batches...)
		m.takeBeats(from, packet.Votes...)
	case wire.Finals:
		m.rounds.TakeStretch(m.now, from, packet)
		m.takeBeats(from, packet.Beats...)
	case wire.Feed:
		m.takeBeats(from, packet.Beats...)
		m.beats.NoteFeed(m.now, from, packet.Echo)
	default:
		m.serve(from, packet)
	}
	m.finalize()
}

func (m *Match) takeBeats(from wire.Key, list ...*wire.Beat) {
	for _, beat := range list {
		m.takeBeat(from, beat)
	}
}

// takeBeat hands a beat that came from the given neighbour to every part that it concerns.
func (m *Match) takeBeat(from wire.Key, beat *wire.Beat) {
	sender := m.beats.SenderOf(beat)
	if sender == nil {
		m.takeStrangersBeat(from, beat)
		return
	}
	news, rival := m.beats.Take(m.now, from, sender, beat)
	if !news {
		return
	}
	if from == sender.Key {
		m.answers.DropRoundsBefore(from, beat.Open)
	}
	// A beat that proves a lie is taken all the same, since others may have counted it.
	if rival != nil {
		m.rounds.Accuse(wire.Proof{A: rival, B: beat})
	}
	if alone := (wire.Proof{A: beat, B: beat}); !m.rounds.Lies(sender.Key) && alone.Lie() != "" {
		m.rounds.Accuse(alone)
	}
	m.reportVerdict(m.checkpoints.TakeClaim(beat), beat.Checkpoint.Tick)
	m.rounds.Apply(m.now, beat)
	m.followRival()
}

// takeStrangersBeat discards a beat whose sender is no known member. If it is ahead in this very match, its sender
// may have joined after all whom this peer knows had gone.
func (m *Match) takeStrangersBeat(from wire.Key, beat *wire.Beat) {
	ofThisMatch := beat.Match == m.manifest().ID()
	if ofThisMatch && beat.Sender == from {
		m.noteLead(from, beat.Open)
	}
	if !ofThisMatch || !m.history.EverSeated(beat.Sender) {
		m.discarded++
	}
}

// serve queues the answer to a request, unless its sender has used up its budget, and charges the budget for the answer.
func (m *Match) serve(from wire.Key, request wire.Packet) {
	budgetOf, bytesPerSecond := m.beats.BudgetOf, int64(beats.RepairBytesPerSecond)
	if _, bulk := request.(wire.ChunkRequest); bulk {
		budgetOf, bytesPerSecond = m.beats.BulkBudgetOf, beats.BulkBytesPerSecond
	}
	budget := budgetOf(m.now, from)
	if budget == nil || budget.Spent(m.now) {
		return
	}
	before := len(m.out.Messages)
	m.answer(from, request)
	answers := slices.Clone(m.out.Messages[before:])
	m.out.Messages = m.out.Messages[:before]
	sentBytes := 0
	for _, answer := range answers {
		sentBytes += len(answer.Data)
		m.queueAnswer(request, answer)
	}
	budget.Charge(m.now, sentBytes, bytesPerSecond)
	m.sendAnswers()
}

func (m *Match) answer(from wire.Key, request wire.Packet) {
	switch request := request.(type) {
	case *wire.Knock:
		// On its way to another match a peer leads nobody there, since it may yet turn back.
		if m.crossing == nil && !m.refuseTypes(from, request) {
			m.send(from, m.manifest())
			m.sendStanding(from)
		}
	case wire.GapRequest:
		m.beats.AnswerGap(m.now, from, request)
	case wire.ForwardRequest:
		m.beats.GrantForwarding(m.now, from, request)
	case wire.FeedRequest:
		if m.beating() {
			m.beats.GrantFeed(m.now, from, request)
		}
	case wire.RoundRequest:
		m.rounds.Answer(m.now, from, request)
	case wire.SnapshotRequest:
		m.offers.AnswerSnapshot(m.now, from, request, m.stalled())
	case wire.CaptureRequest:
		m.offers.TakeWish(request)
	case wire.FinalsRequest:
		m.offers.AnswerFinals(from, request, m.rounds.Run)
	case wire.ChangesRequest:
		m.offers.AnswerChanges(from, request)
	case wire.ChunkRequest:
		m.offers.AnswerChunk(m.now, from, request)
	}
}

package wire

import (
	"bytes"
	"slices"

	"github.com/thermocline/thermocline/consensus"
)

// What follows sorts this peer's own packets on their way out. It looks at no more than their first bytes.

// IsExpendable reports whether a packet is better lost than late: it is a published beat, mends a gap in beats or is part
// of knocking, and whoever misses it soon asks again.
func IsExpendable(data []byte) bool {
	kinds := []kind{kindShortBeat, kindBeats, kindGapRequest, kindKnock, kindRelayedKnock, kindLobby, kindManifest}
	return slices.ContainsFunc(kinds, func(k kind) bool { return hasKind(data, k) })
}

// SameKind reports whether two packets are of one type, in whichever version.
func SameKind(a, b []byte) bool {
	first, second := reader{rest: a}, reader{rest: b}
	return first.header() == second.header()
}

// Supersedes reports whether a packet makes an older one needless: it is the same, or tells of the same round.
func Supersedes(newer, older []byte) bool {
	if !hasKind(newer, kindRoundAnswer) || !hasKind(older, kindRoundAnswer) {
		return bytes.Equal(newer, older)
	}
	return roundOfAnswer(newer) == roundOfAnswer(older)
}

// Precedes reports whether a packet should overtake another: it tells of an earlier round, which holds up the later ones.
func Precedes(a, b []byte) bool {
	return hasKind(a, kindRoundAnswer) && hasKind(b, kindRoundAnswer) && roundOfAnswer(a) < roundOfAnswer(b)
}

// IsOfRoundBefore reports whether a packet tells of a round before the given one.
func IsOfRoundBefore(data []byte, round consensus.Round) bool {
	if !hasKind(data, kindFinals) {
		return hasKind(data, kindRoundAnswer) && roundOfAnswer(data) < round
	}
	r := reader{rest: data}
	r.header()
	asked := readFinalsRequest(&r)
	return asked.Count > 0 && asked.From+consensus.Round(asked.Count) <= round
}

// IsBeats reports whether a packet brings each of its beats only once.
func IsBeats(data []byte) bool { return hasKind(data, kindBeats) || hasKind(data, kindFinals) }

func roundOfAnswer(data []byte) consensus.Round {
	r := reader{rest: data}
	r.header()
	return r.round()
}

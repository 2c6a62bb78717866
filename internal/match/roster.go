package match

import (
	"slices"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/wire"
	"github.com/thermocline/thermocline/sim"
)

// roster is the voting members from one round on. It never changes once made.
type roster struct {
	from    consensus.Round
	members []wire.Member
	digest  consensus.Digest
}

// position returns a key's place in the roster, or consensus.Observer.
func (r *roster) position(key wire.Key) consensus.Member {
	for i := range r.members {
		if r.members[i].Key == key {
			return consensus.Member(i)
		}
	}
	return consensus.Observer
}

func (r *roster) quorum() int { return consensus.Quorum(len(r.members)) }

// membership knows the roster of every round that may be open.
type membership struct {
	rosters []*roster // oldest first
}

func newMembership(manifest *wire.Manifest) membership {
	first := &roster{members: manifest.Members, digest: wire.RosterDigest(manifest.ID(), manifest.Members)}
	return membership{rosters: []*roster{first}}
}

func (ms *membership) at(round consensus.Round) *roster {
	for _, r := range slices.Backward(ms.rosters) {
		if r.from <= round {
			return r
		}
	}
	panic("match: a round precedes the first roster")
}

// joinsIn returns the inputs by which the game learns of the players who enter with a round.
func (ms *membership) joinsIn(round consensus.Round) []sim.Input {
	r := ms.at(round)
	if r.from != round {
		return nil
	}
	var joins []sim.Input
	for _, member := range r.members {
		if member.Role == wire.Player {
			joins = append(joins, sim.Input{Tick: firstTick(round), Player: member.Player, Kind: sim.Join, Data: []byte(member.Name)})
		}
	}
	return joins
}

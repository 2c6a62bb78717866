package wire

import (
	"crypto/sha256"
	"errors"
	"math"
	"slices"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/sim"
)

// MaxNameBytes bounds a member's name, which is UTF-8.
const MaxNameBytes = 32

// Role says what a peer does in a match.
type Role uint8

// The roles.
const (
	Player    Role = iota // plays and votes
	Witness               // only votes
	Spectator             // only watches, and is in no roster
)

func (r Role) String() string { return [...]string{"player", "witness", "spectator"}[r] }

// Member is one entry of a roster.
type Member struct {
	Key    Key
	Player sim.Player // 0 for a witness
	Role   Role
	Name   string
}

// RosterDigest identifies a roster within a match.
func RosterDigest(match MatchID, members []Member) consensus.Digest {
	w := writer{buf: []byte("thermocline roster 1\x00")}
	w.fixed(match[:])
	w.roster(members)
	return sha256.Sum256(w.buf)
}

func (w *writer) roster(members []Member) {
	w.count(len(members))
	for _, m := range members {
		w.fixed(m.Key[:])
		w.uint(uint64(m.Player))
		w.uint(uint64(m.Role))
		w.text(m.Name)
	}
}

func (r *reader) roster() []Member {
	var members []Member
	for range r.count("number of members", consensus.MaxMembers) {
		m := Member{r.key(), sim.Player(r.uint("player", math.MaxUint32)), r.votingRole(), r.text("name", MaxNameBytes)}
		taken := slices.ContainsFunc(members, func(o Member) bool { return o.Key == m.Key || m.Player != 0 && o.Player == m.Player })
		if taken || m.Key == (Key{}) || (m.Role == Player) != (m.Player != 0) {
			r.fail(errors.New("its roster has a wrong or repeated key or player number"))
		}
		members = append(members, m)
	}
	if len(members) == 0 {
		r.fail(errors.New("its roster is empty"))
	}
	return members
}

func (r *reader) votingRole() Role { return Role(r.uint("role", uint64(Witness))) }

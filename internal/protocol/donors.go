package protocol

import (
	"slices"
	"time"

	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/beats"
	"github.com/thermocline/thermocline/internal/protocol/rounds"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

const (
	// leadLasts outlasts two lost answers to a paused peer's knocks.
	leadLasts = 3 * time.Second
	maxLeads  = 2 * consensus.MaxMembers
)

// lead is a neighbour that has told this peer, which is stalled or has no world, that it is further. It need not be a
// member, or a known one: the rounds that this peer lacks may be the very ones in which that neighbour came or went.
type lead struct {
	key   wire.Key
	open  consensus.Round
	until time.Duration
}

func (m *Match) noteLead(key wire.Key, open consensus.Round) {
	if m.stalled() {
		m.addLead(key, open)
	}
}

func (m *Match) addLead(key wire.Key, open consensus.Round) {
	if open > m.rounds.First() && !m.rounds.Lies(key) {
		m.catchUp.leads = withLead(m.catchUp.leads, lead{key: key, open: open, until: m.now + leadLasts})
	}
}

// withLead renews a neighbour's entry, or adds one if there is room.
func withLead(leads []lead, news lead) []lead {
	if i := slices.IndexFunc(leads, func(known lead) bool { return known.key == news.key }); i >= 0 {
		leads[i] = news
	} else if len(leads) < maxLeads {
		leads = append(leads, news)
	}
	return leads
}

func (c *catchUp) furthestLead() (furthest consensus.Round) {
	for _, l := range c.leads {
		furthest = max(furthest, l.open)
	}
	return furthest
}

// addLeads has the rounds fetched that the leads say are final.
func (m *Match) addLeads(helpers *rounds.Helpers) {
	for _, l := range m.catchUp.leads {
		if !slices.Contains(helpers.Keys, l.key) {
			helpers.Keys = append(helpers.Keys, l.key)
		}
	}
	helpers.Furthest = max(helpers.Furthest, m.catchUp.furthestLead())
	m.rounds.Expect(m.now, m.catchUp.furthestLead())
}

// donors returns whom to ask for a snapshot: those who are heard and may have one or, if there is none, all who are known.
func (m *Match) donors() []wire.Key {
	live := m.beats.Live(m.now)
	if !m.checkpoints.Diverged() {
		live = slices.DeleteFunc(live, func(member *beats.Member) bool { return member.Open <= m.rounds.First() })
	}
	donors := keysOf(live)
	for _, l := range m.catchUp.leads {
		donors = m.withOther(donors, l.key)
	}
	if m.phase == fetching {
		for _, key := range m.fetcher.Answering(m.now) {
			donors = m.withOther(donors, key)
		}
	}
	if len(donors) == 0 {
		return m.possibleDonors()
	}
	return donors
}

// possibleDonors returns the contact and all known members, many of whom may be long gone.
func (m *Match) possibleDonors() []wire.Key {
	donors := m.withOther(nil, m.contact)
	for _, member := range slices.Concat(m.fetcher.Rumoured(), m.history.Latest().Members) {
		donors = m.withOther(donors, member.Key)
	}
	return donors
}

// withOther adds another peer's key to a list that lacks it.
func (m *Match) withOther(keys []wire.Key, key wire.Key) []wire.Key {
	if key == m.seat.Key || key == wire.Everyone || slices.Contains(keys, key) {
		return keys
	}
	return append(keys, key)
}

package match

import "time"

// leaveWithin bounds a leave, whatever the others do.
const leaveWithin = 4 * time.Second

func (m *Match) leaving() bool { return m.leaveBy != 0 }

func (m *Match) leave() {
	if !m.leaving() {
		m.leaveBy = m.now + leaveWithin
		m.left = !m.beating()
	}
}

// mayExit reports whether the others can do without this member, or there is no point in waiting for that.
func (m *Match) mayExit() bool {
	if m.now >= m.leaveBy || m.clock.pausedAt(m.now) && m.now-m.finalAt > stalledAfter || !m.beating() {
		return true
	}
	if len(m.outbox.batches) > 0 {
		return false
	}
	rosters := m.membership.rosters
	last := len(rosters) - 1
	if rosters[last].has(m.self.Key) { // the leave is not final yet, or never will be: the last member stays
		return len(rosters[last].members) == 1 && m.self.newest.open >= rosters[last].from
	}
	for !rosters[last-1].has(m.self.Key) {
		last--
	}
	without := rosters[last]
	for _, member := range without.members {
		if p := m.peerOf(member.Key); p != nil && p.newest.open < without.from {
			return false
		}
	}
	return true
}

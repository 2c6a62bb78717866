package sim

// alarms lists versions by the tick of their alarm. The list runs through the
// versions themselves, so replacing one cancels its alarm in that layer and no
// other, and leaves nothing behind to visit.
type alarms struct{ byTick table }

func (a *alarms) add(s *store, r ref) {
	if v := s.at(r); v.alarm != Never {
		a.byTick.insert(s, alarmList, uint64(v.alarm), r)
	}
}

func (a *alarms) remove(s *store, v *version) {
	if v.alarm != Never {
		a.byTick.remove(s, alarmList, uint64(v.alarm), v)
	}
}

// appendRinging appends the entities whose alarm is at a tick.
func (a *alarms) appendRinging(dst []ID, s *store, tick Tick) []ID {
	for r := a.byTick.get(uint64(tick)); r != 0; r = s.at(r).links[alarmList].next {
		dst = append(dst, s.at(r).id)
	}
	return dst
}

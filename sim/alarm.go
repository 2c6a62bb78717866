package sim

// alarms files versions by the tick of their alarm. Replacing a version cancels
// its alarm in that layer and no other, and leaves nothing behind to visit.
type alarms struct{ byTick shelf }

func (a *alarms) add(r ref, v *version) {
	if v.alarm != Never {
		v.alarmBerth = a.byTick.add(uint64(v.alarm), r, 0)
	}
}

func (a *alarms) remove(s *store, v *version) {
	if v.alarm != Never {
		s.at(a.byTick.remove(uint64(v.alarm), v.alarmBerth)).alarmBerth = v.alarmBerth
	}
}

// appendRinging appends the entities whose alarm is at a tick.
func (a *alarms) appendRinging(dst []ID, s *store, tick Tick) []ID {
	for r := a.byTick.heads.get(uint64(tick)); r != 0; r = a.byTick.blocks[r].next {
		b := &a.byTick.blocks[r]
		for _, ringing := range b.refs[:*b.count()] {
			v := s.at(ringing)
			s.prefetch(v)
			dst = append(dst, v.id)
		}
	}
	return dst
}

package arena

import (
	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

type fireball struct {
	course course
	owner  sim.Player
	target sim.Player // whom it will hit if nobody changes course, or 0
}

// launch throws a fireball of the waking player's.
func launch(w sim.Wake, from, direction fmath.Vec) {
	s := params.Get(w)
	flight := running(from, direction.Unit().Scale(s.FireballSpeed), w.Tick(), s.FireballLife, s.FieldSize)
	fireballs.Spawn(w, fireball{course: flight, owner: w.Player()})
}

// wakeFireball plans the rest of the flight, and sleeps until its impact or its end.
func wakeFireball(w sim.Wake, self *fireball) sim.Next {
	now, s := w.Tick(), params.Get(w)
	// The bounds go on past the impact, so that they never grow: a player who turned in the very tick in which they grew would
	// neither see them nor be seen.
	flight := self.course.bounds(now)

	self.target = 0
	until := self.course.End
	for _, p := range players.Near(w, flight.Grow(s.searchMargin())) {
		if tick, ok := self.impactOn(&p, now, s); ok && (self.target == 0 || tick < until) {
			self.target, until = p.number, tick
		}
	}
	if until <= now {
		if self.target != 0 {
			strikes.Send(w, sim.PlayerID(self.target), strike{Owner: self.owner})
		}
		return sim.Die()
	}
	if w.Spawned() {
		// A player who turns in this tick cannot see the fireball yet, nor it their new course. One more look closes the gap.
		until = now + 1
	}
	return sim.SleepUntil(until).Within(flight)
}

func (f *fireball) impactOn(p *player, from sim.Tick, s *settings) (sim.Tick, bool) {
	if p.number == f.owner || !p.alive() {
		return 0, false
	}
	return impact(f.course, p.course, s.reach(), from)
}

// warnFireballs wakes the fireballs that a player's new course runs into, and those that would have hit them on the old one.
func warnFireballs(w sim.Wake, p *player, old course) {
	now, s := w.Tick(), params.Get(w)
	area := p.course.bounds(now)
	if !old.Velocity.IsZero() {
		abandoned := old.at(old.End)
		area = sim.Rect{Min: area.Min.Min(abandoned), Max: area.Max.Max(abandoned)}
	}
	for id, f := range fireballs.Near(w, area.Grow(s.searchMargin())) {
		if _, meets := f.impactOn(p, now+1, s); meets || f.target == p.number {
			swerves.Send(w, id, swerve{})
		}
	}
}

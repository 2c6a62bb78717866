package rules

import (
	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// KeepRadius is half a keep's width.
const KeepRadius = 18

const (
	recruitTicks = 250
	crumbleSteps = 100 // a whole keep crumbles in about so many times recruitTicks
	musterAhead  = 110 // from a keep to where its recruits gather
)

// sites has the keeps' places by seat. The first two face each other across the field.
var sites = [MaxSeats]fmath.Vec{{X: 80, Y: 80}, {X: Width - 80, Y: Height - 80}, {X: Width - 80, Y: 80}, {X: 80, Y: Height - 80}}

// Keep raises an army and replaces its losses.
type Keep struct {
	Army       Army
	Health     int32
	Soldiers   int32 // alive
	CrumblesAt sim.Tick
}

// At returns the keep's center.
func (k *Keep) At() fmath.Vec { return sites[k.Army.Seat] }

func newKeep(w sim.Wake, army Army) Keep {
	settings := Params.Get(w)
	return Keep{Army: army, Health: settings.KeepHealth, CrumblesAt: w.Tick() + settings.CrumbleAfter}
}

func wakeKeep(w sim.Wake, self *Keep) sim.Next {
	if self.Army.disbanded(w) {
		return sim.Die()
	}
	now, alarm, settings := w.Tick(), w.Alarm(), Params.Get(w)
	for range blows.In(w) {
		self.Health--
	}
	for range losses.In(w) {
		self.Soldiers--
	}
	switch {
	case w.Spawned():
		alarm = now + recruitTicks
		for range settings.Army {
			self.recruit(w)
		}
	case now == alarm:
		alarm = now + recruitTicks
		if self.Soldiers < settings.Army {
			self.recruit(w)
		}
		if now >= self.CrumblesAt {
			self.Health -= 1 + settings.KeepHealth/crumbleSteps
		}
	}
	if self.Health <= 0 {
		razings.Send(w, Referees.Singleton(), razed{Army: self.Army})
		return sim.Die()
	}
	return sim.SleepUntil(alarm).Within(sim.Around(self.At(), KeepRadius))
}

func (k *Keep) recruit(w sim.Wake) {
	muster := k.At().Add(Field.Max.Scale(0.5).Sub(k.At()).Unit().Scale(musterAhead))
	Soldiers.Spawn(w, Soldier{
		Army: k.Army, Keep: w.ID(), Health: soldierHealth,
		From: k.At(), Goal: inFormation(muster, k.Soldiers), Since: w.Tick(),
	})
	k.Soldiers++
}

// piece is a keep or a soldier as JSON shows it.
type piece struct {
	Player sim.Player
	X, Y   float32
	Health int32
}

func showKeep(k *Keep, _ sim.Moment) piece {
	return piece{Player: k.Army.Player, X: k.At().X, Y: k.At().Y, Health: k.Health}
}

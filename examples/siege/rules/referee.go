package rules

import (
	"slices"

	"github.com/thermocline/thermocline/sim"
)

// MaxSeats is how many can fight. Further players watch until a seat is free.
const MaxSeats = 4

// Referee is the singleton that runs the lobby and names the winner.
type Referee struct {
	Battle   int32      // the one being fought, or else the last; 0 before the first
	Fighting bool       // false in the lobby
	Winner   sim.Player // of the last battle; 0 during a battle and after a draw
	Seats    [MaxSeats]Seat
}

// Seat is a player's place in the lobby.
type Seat struct {
	Player   sim.Player // 0 if the seat is free
	Ready    bool
	Standing bool // has a keep in the battle being fought
	Wins     int32
}

// Army says for whom a keep or soldier fights, and in which battle.
type Army struct {
	Player sim.Player
	Seat   uint8
	Battle int32
}

// SeatOf returns a player's index in Seats, or -1.
func (r *Referee) SeatOf(player sim.Player) int {
	return slices.IndexFunc(r.Seats[:], func(s Seat) bool { return s.Player == player })
}

func (r *Referee) fields(a Army) bool { return a.Battle == r.Battle && r.Seats[a.Seat].Standing }

// disbanded reports whether the army has lost, or its battle is over.
func (a Army) disbanded(w sim.Wake) bool {
	referee, _ := Referees.Peek(w, Referees.Singleton())
	return !referee.fields(a)
}

func wakeReferee(w sim.Wake, self *Referee) sim.Next {
	for _, event := range readies.In(w) {
		self.seat(event)
	}
	for _, event := range resignations.In(w) {
		if i := self.SeatOf(event.Player); i >= 0 {
			self.Seats[i] = Seat{}
		}
	}
	for _, event := range razings.In(w) {
		if self.fields(event.Army) {
			self.Seats[event.Army.Seat].Standing = false
		}
	}
	if self.Fighting {
		self.judge()
	} else if self.allReady() {
		self.start(w)
	}
	return sim.Sleep()
}

func (r *Referee) seat(event ready) {
	i := r.SeatOf(event.Player)
	if i < 0 {
		i = r.SeatOf(0)
	}
	if i >= 0 {
		r.Seats[i].Player = event.Player
		r.Seats[i].Ready = event.Ready && !r.Seats[i].Standing
	}
}

func (r *Referee) allReady() bool {
	seated := 0
	for _, seat := range r.Seats {
		if seat.Player == 0 {
			continue
		}
		if !seat.Ready {
			return false
		}
		seated++
	}
	return seated >= 2
}

func (r *Referee) start(w sim.Wake) {
	r.Battle++
	r.Fighting, r.Winner = true, 0
	for i := range r.Seats {
		if seat := &r.Seats[i]; seat.Player != 0 {
			seat.Ready, seat.Standing = false, true
			Keeps.Spawn(w, newKeep(w, Army{Player: seat.Player, Seat: uint8(i), Battle: r.Battle}))
		}
	}
}

// judge ends the battle unless two keeps still stand.
func (r *Referee) judge() {
	var survivor *Seat
	for i := range r.Seats {
		if !r.Seats[i].Standing {
			continue
		}
		if survivor != nil {
			return
		}
		survivor = &r.Seats[i]
	}
	r.Fighting = false
	if survivor != nil {
		r.Winner = survivor.Player
		survivor.Wins++
		survivor.Standing = false
	}
}

package arena

import (
	"cmp"
	"fmt"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

const (
	// homeSize is the width of the square in the middle of the field where players appear, so that they meet however big the field is.
	homeSize = 800
	// areaPerCritter keeps a critter's number of neighbours the same in a world of any size.
	areaPerCritter = 100 * 100

	maxCritters = 1_000_000
	// maxFieldSize keeps float32 positions finer than 1/64 of a unit.
	maxFieldSize = 200_000
)

// settings are the game's parameters. Lengths are in field units and speeds in units a second.
type settings struct {
	Critters       int32    `json:"critters"`
	FieldSize      float32  `json:"field_size"`
	PlayerSpeed    float32  `json:"player_speed"`
	PlayerRadius   float32  `json:"player_radius"`
	MaxHealth      int32    `json:"max_health"`
	Respawn        sim.Tick `json:"respawn_ms"`
	FireballSpeed  float32  `json:"fireball_speed"`
	FireballRadius float32  `json:"fireball_radius"`
	FireballLife   sim.Tick `json:"fireball_life_ms"`
	Cooldown       sim.Tick `json:"cooldown_ms"`
	Damage         int32    `json:"damage"`
	CritterSpeed   float32  `json:"critter_speed"`
}

var defaultSettings = settings{
	FieldSize:      1000,
	PlayerSpeed:    200,
	PlayerRadius:   16,
	MaxHealth:      100,
	Respawn:        2000,
	FireballSpeed:  600,
	FireballRadius: 6,
	FireballLife:   1500,
	Cooldown:       250,
	Damage:         25,
	CritterSpeed:   6,
}

// check also grows the field to hold the critters.
func (s *settings) check() error {
	err := cmp.Or(
		inRange("critters", s.Critters, 0, maxCritters),
		inRange("field_size", s.FieldSize, 100, maxFieldSize),
		inRange("player_speed", s.PlayerSpeed, 1, 2000),
		inRange("player_radius", s.PlayerRadius, 2, 100),
		inRange("max_health", s.MaxHealth, 1, 1_000_000),
		inRange("respawn_ms", s.Respawn, 1, 600_000),
		inRange("fireball_speed", s.FireballSpeed, 1, 2000),
		inRange("fireball_radius", s.FireballRadius, 1, 100),
		inRange("fireball_life_ms", s.FireballLife, 1, 5000),
		inRange("cooldown_ms", s.Cooldown, 1, 600_000),
		inRange("damage", s.Damage, 1, 1_000_000),
		inRange("critter_speed", s.CritterSpeed, 0, 50),
	)
	if err != nil {
		return err
	}
	s.FieldSize = max(s.FieldSize, fmath.Ceil(fmath.Sqrt(float32(float32(s.Critters)*areaPerCritter))))
	return nil
}

func inRange[N int32 | float32 | sim.Tick](key string, value, lo, hi N) error {
	if value >= lo && value <= hi {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", key, lo, hi, value)
}

// reach is the distance between centres at which a fireball hits a player.
func (s *settings) reach() float32 { return s.PlayerRadius + s.FireballRadius }

// searchMargin is how far apart the bounds of a fireball and a player it hits can be, with room for rounding.
func (s *settings) searchMargin() float32 { return s.reach() + 1 }

// inHome maps two fractions to a point of the square where players appear.
func (s *settings) inHome(x, y float32) fmath.Vec {
	size := min(homeSize, s.FieldSize)
	return fmath.Vec{X: float32(x) - 0.5, Y: float32(y) - 0.5}.Scale(size).Add(fmath.Vec{X: s.FieldSize, Y: s.FieldSize}.Scale(0.5))
}

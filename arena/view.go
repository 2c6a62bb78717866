package arena

import (
	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

// motion is what the JSON of every entity has.
type motion struct {
	X  float32 `json:"x"`
	Y  float32 `json:"y"`
	VX float32 `json:"vx"`
	VY float32 `json:"vy"`
}

type playerView struct {
	motion
	Player sim.Player `json:"player"`
	Name   sim.Name   `json:"name"`
	Health int32      `json:"health"`
	Score  int32      `json:"score"`
}

type fireballView struct {
	motion
	Owner sim.Player `json:"owner"`
}

func motionOf(c course, at sim.Moment) motion {
	position := inField(c.at(at.Tick), params.At(at).FieldSize)
	return motion{X: position.X, Y: position.Y, VX: c.Velocity.X, VY: c.Velocity.Y}
}

func (m motion) position() fmath.Vec { return fmath.Vec{X: m.X, Y: m.Y} }
func (m motion) velocity() fmath.Vec { return fmath.Vec{X: m.VX, Y: m.VY} }

func showPlayer(p *player, at sim.Moment) playerView {
	return playerView{motion: motionOf(p.course, at), Player: p.number, Name: p.name, Health: p.health, Score: p.score}
}

func showFireball(f *fireball, at sim.Moment) fireballView {
	return fireballView{motion: motionOf(f.course, at), Owner: f.owner}
}

func showCritter(c *critter, at sim.Moment) motion { return motionOf(c.course, at) }

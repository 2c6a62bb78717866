package window

import (
	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/thermocline/thermocline/examples/siege/rules"
	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
)

const (
	help = "Space: ready    Drag: select    Right click: send the selected, or all"
	// minDrag tells a drag from a click, which drops the selection.
	minDrag = 4
)

func (w *window) readControls() {
	if inpututil.IsKeyJustPressed(ebiten.KeySpace) {
		seat := w.referee.SeatOf(w.player)
		w.send(rules.Input{Ready: sim.Some(seat < 0 || !w.referee.Seats[seat].Ready)})
	}
	if inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft) {
		w.dragFrom = sim.Some(cursor())
	}
	if w.dragFrom.Set {
		from, to := w.dragFrom.Value, cursor()
		w.selection = sim.Option[sim.Rect]{Value: sim.Span(from, to), Set: from.Dist(to) >= minDrag}
		w.dragFrom.Set = ebiten.IsMouseButtonPressed(ebiten.MouseButtonLeft)
	}
	if inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonRight) {
		order := rules.Order{Area: rules.Field, To: cursor()}
		if w.selection.Set {
			order.Area = w.selection.Value
		}
		w.send(rules.Input{Order: sim.Some(order)})
		w.selection.Set = false
	}
}

func (w *window) send(input rules.Input) {
	encoded, err := rules.Inputs.Encode(input)
	if err == nil {
		err = w.peer.Send(encoded)
	}
	w.refusal = err
}

func cursor() fmath.Vec {
	x, y := ebiten.CursorPosition()
	return fmath.Vec{X: float32(x), Y: float32(y)}.Clamp(rules.Field.Min, rules.Field.Max)
}

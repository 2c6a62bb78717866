package main

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/thermocline/thermocline/sim"
	"github.com/thermocline/thermocline/sim/fmath"
	"github.com/thermocline/thermocline/sim/internal/flat"
)

const (
	none           = -1
	handCellSize   = 2 * sight
	usualCellMites = 8
)

// handSwarm is the swarm on plain arrays: a mite is an index, the grid is dense,
// alarms are a wheel, and nothing is sorted, checked or recorded.
type handSwarm struct {
	settings  swarmSettings
	fieldSize float32
	tick      sim.Tick
	keeper    keeper

	mites  []mite
	alarms []sim.Tick
	cells  [][]spot // apart from the mites, so that a search reads little memory
	side   int

	wheel     []int32 // by tick, the first mite to ring
	nextAlarm []int32

	poked []int32
	force uint64
	woken []woken
}

type spot struct {
	at    fmath.Vec
	index int32
}

type woken struct {
	index  int32
	sensed uint64
}

func newHandSwarm(s swarmSettings) stepper {
	h := &handSwarm{
		settings: s, fieldSize: s.fieldSize(), side: int(fmath.Int32(s.fieldSize()/handCellSize)) + 2,
		mites: make([]mite, s.Mites), alarms: make([]sim.Tick, s.Mites),
		wheel: slices.Repeat([]int32{none}, 1<<bits.Len32(s.Period+s.Period/2)), nextAlarm: make([]int32, s.Mites),
	}
	for room := range slices.Chunk(make([]spot, h.side*h.side*usualCellMites), usualCellMites) {
		h.cells = append(h.cells, room[:0])
	}
	for i := range int32(s.Mites) {
		h.mites[i] = hatch(uint32(i), h.fieldSize)
		h.setAlarm(i, 1+h.mites[i].roll(s.Period))
		h.place(i)
	}
	return h
}

func column(x float32) int { return int(x * (1.0 / handCellSize)) }

func (h *handSwarm) cell(at fmath.Vec) *[]spot { return &h.cells[column(at.Y)*h.side+column(at.X)] }

func (h *handSwarm) place(i int32) {
	cell := h.cell(h.mites[i].At)
	*cell = append(*cell, spot{h.mites[i].At, i})
}

func (h *handSwarm) move(i int32, from fmath.Vec) {
	cell := h.cell(from)
	spots, last := *cell, len(*cell)-1
	spots[slices.IndexFunc(spots, func(s spot) bool { return s.index == i })], *cell = spots[last], spots[:last]
	h.place(i)
}

func (h *handSwarm) setAlarm(i int32, tick sim.Tick) {
	first := &h.wheel[int(tick)&(len(h.wheel)-1)]
	h.alarms[i], h.nextAlarm[i], *first = tick, *first, i
}

func (h *handSwarm) eachNear(center fmath.Vec, visit func(i int32)) {
	area := sim.Around(center, sight)
	for y := column(area.Min.Y); y <= column(area.Max.Y); y++ {
		for _, cell := range h.cells[y*h.side+column(area.Min.X) : y*h.side+column(area.Max.X)+1] {
			for _, s := range cell {
				if area.Overlaps(sim.Rect{Min: s.at, Max: s.at}) {
					visit(s.index)
				}
			}
		}
	}
}

func (h *handSwarm) sense(i int32) {
	sensed := -h.mites[i].Mood // it will find itself
	h.eachNear(h.mites[i].At, func(other int32) { sensed += h.mites[other].Mood })
	if slices.Contains(h.poked, i) {
		sensed += h.force
	}
	if h.settings.Windy {
		sensed += h.keeper.Wind
	}
	h.woken = append(h.woken, woken{i, sensed})
}

// Step senses for all that wake before any moves, as reads see the previous tick.
func (h *handSwarm) Step(inputs []sim.Input) error {
	h.woken = h.woken[:0]
	ringing := &h.wheel[int(h.tick)&(len(h.wheel)-1)]
	for i := *ringing; i != none; i = h.nextAlarm[i] {
		h.sense(i)
	}
	*ringing = none
	for _, i := range h.poked {
		if h.alarms[i] != h.tick {
			h.sense(i)
		}
	}
	h.poked = h.poked[:0]
	if len(inputs) > 0 && inputs[0].Kind == sim.Act { // a script has at most one in a tick
		h.poke(inputs[0].Data)
	}
	for _, w := range h.woken {
		alarm, from := h.alarms[w.index], h.mites[w.index].At
		if next := h.mites[w.index].react(w.sensed, h.tick, alarm, &h.settings, h.fieldSize); next != alarm {
			h.setAlarm(w.index, next)
		}
		h.move(w.index, from)
	}
	h.tick++
	return nil
}

func (h *handSwarm) poke(data []byte) {
	var packed [16]byte
	copy(packed[:], data)
	h.force = binary.LittleEndian.Uint64(packed[8:])
	h.keeper.Wind += h.force
	h.eachNear(decodeVec(packed[:]).Scale(h.fieldSize), func(i int32) { h.poked = append(h.poked, i) })
}

func (h *handSwarm) Entities() flat.Entities {
	return func(yield func(int64, []byte) bool) {
		more := yield(int64(sim.Never), bytesOf(&h.keeper))
		for i := 0; more && i < len(h.mites); i++ {
			more = yield(int64(h.alarms[i]), bytesOf(&h.mites[i]))
		}
	}
}

func decodeVec(packed []byte) fmath.Vec {
	number := func(at int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(packed[at:])) }
	return fmath.Vec{X: number(0), Y: number(4)}
}

func bytesOf[T any](state *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(state)), unsafe.Sizeof(*state)) //nolint:gosec // plain data
}

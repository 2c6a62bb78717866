package main

import (
	"strconv"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/sim"
)

const seed = 7

// world is a game with its parameters, and the same written by hand.
type world struct {
	name    string
	game    *sim.Game
	set     map[string]string
	players int
	frames  int // that are timed; a multiple of 125 holds a whole number of checkpoints
	byHand  func() stepper
}

func allWorlds() []world {
	return []world{
		swarmWorld("10k-busy", 1000, swarmSettings{Mites: 10_000, Period: 500}),
		swarmWorld("100k-busy", 250, swarmSettings{Mites: 100_000, Period: 500}),
		swarmWorld("100k-asleep", 500, swarmSettings{Mites: 100_000, Period: 10_000}),
		swarmWorld("1m-asleep", 125, swarmSettings{Mites: 1_000_000, Period: 100_000}),
		swarmWorld("1k-restless", 500, swarmSettings{Mites: 1000, Period: 16}),
		swarmWorld("100k-touch-all", 125, swarmSettings{Mites: 100_000, Period: 500, Windy: true}),
		{name: "arena", game: arena.Game, players: arenaPlayers, frames: 5000, byHand: newHandArena},
	}
}

func swarmWorld(name string, frames int, s swarmSettings) world {
	set := map[string]string{
		"mites": strconv.Itoa(int(s.Mites)), "period": strconv.Itoa(int(s.Period)), "windy": strconv.FormatBool(s.Windy),
	}
	return world{name, swarm, set, 1, frames, func() stepper { return newHandSwarm(s) }}
}

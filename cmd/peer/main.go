// Command peer plays the arena with no server. Try "peer demo".
package main

import (
	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/cli"
)

func main() { cli.Main(arena.Game) }

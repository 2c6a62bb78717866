package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/thermocline/thermocline/internal/match"
	"github.com/thermocline/thermocline/internal/replay"
	"github.com/thermocline/thermocline/internal/snapshot"
	"github.com/thermocline/thermocline/sim"
)

const (
	dumpFolder = "desyncs" // within [Config.Data]
	dumpSuffix = ".replay"
	keptDumps  = 8 // files, of which a desync has two
)

// dumper writes down the worlds of each desync, and logs where they differ.
type dumper struct {
	game   *sim.Game
	log    zerolog.Logger
	folder string // empty until a temporary one is needed
	chores chores
}

func newDumper(config Config) *dumper {
	d := &dumper{game: config.Game, log: config.Log, chores: newChores()}
	if config.Data != "" {
		d.folder = filepath.Join(config.Data, dumpFolder)
	}
	return d
}

func (d *dumper) add(desync match.Desync) {
	d.chores.add(func(context.Context) { d.report(desync) })
}

func (d *dumper) report(desync match.Desync) {
	known := cmp.Or(desync.Own, desync.Certified)
	fields := d.log.With().Int64("tick", int64(known.Tick))
	// Names sort by age, also across matches.
	stem := fmt.Sprintf("%s-tick-%d-", time.Now().UTC().Format("20060102T150405.000"), known.Tick)
	var failures error
	for side, world := range map[string]*match.Snapshot{"own": desync.Own, "certified": desync.Certified} {
		if world == nil {
			continue
		}
		path, err := d.write(stem+side+dumpSuffix, world)
		if failures = errors.Join(failures, err); err == nil {
			fields = fields.Str(side, path)
		}
	}
	text := "desync: no world has a majority, so none is known to be right"
	if desync.Certified != nil {
		text = "desync: this peer's world differs from the certified one"
	}
	if desync.Own != nil && desync.Certified != nil {
		difference, err := snapshot.Diff(d.game, desync.Own, desync.Certified)
		fields, failures = fields.Str("difference", difference), errors.Join(failures, err)
	}
	log := fields.Logger()
	log.Warn().Err(failures).Msg(text)
}

func (d *dumper) write(name string, world *match.Snapshot) (path string, err error) {
	if d.folder == "" {
		d.folder, err = os.MkdirTemp("", "thermocline-desyncs-")
	} else {
		err = os.MkdirAll(d.folder, 0o700)
	}
	if err != nil {
		return "", err
	}
	path = filepath.Join(d.folder, name)
	file, err := replay.Create(path)
	if err != nil {
		return "", err
	}
	if err := errors.Join(replay.WriteDump(file, world), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path)) // a full disk needs the room for the journal
	}
	return path, d.prune()
}

// prune removes all but the newest dumps.
func (d *dumper) prune() error {
	files, err := os.ReadDir(d.folder)
	files = slices.DeleteFunc(files, func(file os.DirEntry) bool {
		return !strings.Contains(file.Name(), "-tick-") || !strings.HasSuffix(file.Name(), dumpSuffix)
	})
	for _, file := range files[:max(len(files)-keptDumps, 0)] {
		err = errors.Join(err, os.Remove(filepath.Join(d.folder, file.Name())))
	}
	return err
}

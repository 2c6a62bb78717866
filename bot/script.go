package bot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/internal/textfile"
	"github.com/thermocline/thermocline/sim"
)

const (
	maxScriptBytes = 16 << 20
	lineShape      = `{"at":"1.5s","input":{…}}`
)

type script struct {
	game  string
	steps []step // by time, and then by line
}

type step struct {
	at    time.Duration
	input json.RawMessage // nil for {}, which only takes its time
}

// ReadScript returns the plan of sending a file's inputs, each at its time after the bot finds its peer
// running. The file is JSON Lines, such as
//
//	{"at":"1.5s","input":{"move":[1,0]}}
//
// An error names the file and the line.
func ReadScript(game Game, path string) (Plan, error) {
	text, err := textfile.Read(path, maxScriptBytes)
	if err != nil {
		return nil, err
	}
	s := script{game: game.Name()}
	for number, line := range entries(text) {
		next, err := parseStep(game, line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		s.steps = append(s.steps, next)
	}
	if len(s.steps) == 0 {
		return nil, fmt.Errorf("%s: the script is empty; write a line such as %s for each input", path, lineShape)
	}
	slices.SortStableFunc(s.steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	return s, nil
}

// entries yields a script's objects with the numbers of their lines. A file that is one JSON array gives its elements.
func entries(text []byte) iter.Seq2[int, []byte] {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) && json.Valid(text) {
		return elements(text)
	}
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(text) {
			number++
			line = bytes.TrimSpace(line)
			skipped := len(line) == 0 || line[0] == '#' || bytes.HasPrefix(line, []byte("//"))
			if !skipped && !yield(number, line) {
				return
			}
		}
	}
}

// elements needs a valid array.
func elements(array []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		decoder := json.NewDecoder(bytes.NewReader(array))
		_, _ = decoder.Token() // the bracket
		for number, counted := 1, 0; decoder.More(); {
			var element json.RawMessage
			_ = decoder.Decode(&element)
			start := int(decoder.InputOffset()) - len(element)
			number, counted = number+bytes.Count(array[counted:start], []byte("\n")), start
			if !yield(number, element) {
				return
			}
		}
	}
}

func parseStep(game Game, line []byte) (step, error) {
	fields, err := parseFields(line)
	if err != nil {
		return step{}, fmt.Errorf("%w; each line is one object such as %s", err, lineShape)
	}
	var atText string
	_ = json.Unmarshal(fields["at"], &atText) // what is not a string is no duration either
	at, err := time.ParseDuration(atText)
	if err != nil || at < 0 {
		return step{}, fmt.Errorf(`"at" is %.40s, not a time from the start such as "500ms" or "1.5s"`, fields["at"])
	}
	if _, err := game.EncodeInput(fields["input"]); errors.Is(err, sim.ErrEmptyInput) {
		return step{at: at}, nil
	} else if err != nil {
		return step{}, fmt.Errorf("%w: %w", api.ErrInvalidInput, err)
	}
	return step{at, fields["input"]}, nil
}

// parseFields returns an object that has "at", "input" and nothing else.
func parseFields(line []byte) (map[string]json.RawMessage, error) {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(line, &fields)
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("not JSON at column %d: %w", syntaxErr.Offset, err)
	} else if err != nil {
		return nil, errors.New("not an object")
	}
	keys := []string{"at", "input"}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(keys, key) {
			return nil, fmt.Errorf("unknown key %.40q", key)
		}
	}
	for _, key := range keys {
		if fields[key] == nil {
			return nil, fmt.Errorf("%q is missing", key)
		}
	}
	return fields, nil
}

func (s script) gameName() string { return s.game }

func (s script) begin(api.HelloMessage) (view, actor, error) { return view{}, s.act, nil }

func (s script) act(ctx context.Context, session *session) error {
	for i, step := range s.steps {
		// Each wait counts from the start, so that a late step does not delay the rest.
		if !sleep(ctx, step.at-time.Since(session.start)) {
			if errors.Is(context.Cause(ctx), errTimeUp) {
				return nil
			}
			return fmt.Errorf("%w, with %d of the script's %d lines to go", context.Cause(ctx), len(s.steps)-i, len(s.steps))
		}
		if step.input != nil {
			session.send(step.input)
		}
	}
	return nil
}

// sleep returns false if ctx has ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

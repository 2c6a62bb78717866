package matchtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/thermocline/thermocline/internal/cluster"
	"github.com/thermocline/thermocline/internal/textfile"
	"github.com/thermocline/thermocline/sim"
)

const maxFileBytes = 1 << 20

// ReadScenario reads a scenario from a TOML file, as peer simulate does, and checks that the game can play it.
// The error wraps [ErrInvalidScenario], and names the file and the line or key. Playing it runs the commands among its bots.
func ReadScenario(game *sim.Game, path string) (Scenario, error) {
	scenario, err := readScenario(game, path)
	if err != nil {
		return Scenario{}, fileError{err}
	}
	return scenario, nil
}

// fileError leaves the path at the start of the line, where editors look for it.
type fileError struct{ error }

func (e fileError) Unwrap() []error { return []error{ErrInvalidScenario, e.error} }

func readScenario(game *sim.Game, path string) (Scenario, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return Scenario{}, err
	}
	var file table
	if err := toml.Unmarshal(text, &file.values); err != nil {
		return Scenario{}, explainSyntax(path, err)
	}
	scenario := decodeScenario(&file)
	if err = file.close(); err == nil {
		_, err = scenario.setUp(cluster.Config{Game: game, Seed: 1}, &lineup{})
	}
	if err != nil {
		return Scenario{}, fmt.Errorf("%s: %w", path, err)
	}
	return scenario, nil
}

func explainSyntax(path string, err error) error {
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decodeErr.Position()
		path = fmt.Sprintf("%s:%d", path, line)
	}
	return fmt.Errorf("%s: %s\nA scenario is TOML in UTF-8, with each key once and text in quotes, as in duration = \"60s\"",
		path, strings.TrimPrefix(err.Error(), "toml: "))
}

func decodeScenario(t *table) Scenario {
	return Scenario{
		Peers:      required(t, "peers", asInt),
		Witnesses:  optional(t, "witnesses", asInt),
		Duration:   required(t, "duration", asDuration),
		Bots:       optional(t, "bots", listOf(asText)),
		BotTimeout: optional(t, "bot_timeout", asDuration),
		Near:       optional(t, "near", asNumber),
		Network:    optional(t, "network", tableOf(decodeNetwork)),
		Set:        optional(t, "set", tableOf(decodeSet)),
		Events:     decodeEvents(t),
	}
}

func decodeNetwork(t *table) Network {
	return Network{
		Delay:      optional(t, "delay", asDuration),
		Jitter:     optional(t, "jitter", asDuration),
		Loss:       optional(t, "loss", asNumber),
		RoundTrips: optional(t, "rtt_ms", listOf(listOf(asMilliseconds))),
	}
}

func decodeSet(t *table) map[string]string {
	set := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		set[key] = required(t, key, asParameter)
	}
	return set
}

func decodeEvents(t *table) (events []Event) {
	value, found := t.take("event")
	items, isList := value.([]any)
	if found && !isList {
		t.fail(errors.New("event: each begins with [[event]], in double brackets"))
	}
	for i, item := range items {
		event, err := tableOf(decodeEvent)(item)
		if err != nil {
			t.fail(fmt.Errorf("event %d: %w", i+1, err))
		}
		events = append(events, event)
	}
	return events
}

// eventKinds holds, for each value of do, what reads the event's other keys.
var eventKinds = map[string]func(t *table, at time.Duration) Event{
	"slow": func(t *table, at time.Duration) Event {
		return Slow(at, required(t, "peer", asInt), required(t, "delay", asDuration))
	},
	"freeze": func(t *table, at time.Duration) Event {
		return Freeze(at, required(t, "peer", asInt), required(t, "for", asDuration))
	},
	"skew": func(t *table, at time.Duration) Event {
		return Skew(at, required(t, "peer", asInt), required(t, "ppm", asInt))
	},
	"cut": func(t *table, at time.Duration) Event {
		pair := required(t, "peers", asPair)
		return Cut(at, pair[0], pair[1])
	},
	"partition": func(t *table, at time.Duration) Event {
		return Partition(at, required(t, "groups", listOf(listOf(asInt)))...)
	},
	"crash":   ofOnePeer(Crash),
	"join":    ofOnePeer(Join),
	"leave":   ofOnePeer(Leave),
	"restart": ofOnePeer(Restart),
	"corrupt": ofOnePeer(Corrupt),
	"twin":    ofOnePeer(Twin),
	"heal":    func(_ *table, at time.Duration) Event { return Heal(at) },
}

func ofOnePeer(event func(at time.Duration, peer int) Event) func(*table, time.Duration) Event {
	return func(t *table, at time.Duration) Event { return event(at, required(t, "peer", asInt)) }
}

func decodeEvent(t *table) Event {
	at, do := required(t, "at", asDuration), required(t, "do", asText)
	if decode, known := eventKinds[do]; known {
		return decode(t, at)
	}
	t.fail(fmt.Errorf("do: unknown event %q; %s", do, suggest(do, slices.Sorted(maps.Keys(eventKinds)))))
	t.values = nil // nothing says which other keys belong
	return Event{}
}

package config_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/thermocline/thermocline/config"
)

type sources struct {
	args string
	env  map[string]string
	file string
}

// apply returns every setting that is not a default, with its origin.
func (s sources) apply(t *testing.T) (string, error) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("peer.toml", []byte(s.file), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := pflag.NewFlagSet("peer", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.String(config.FileFlag, "peer.toml", "")
	flags.String("log-level", "info", "")
	flags.Int("players", 1, "")
	flags.Bool("open", false, "")
	flags.Duration("delay", 0, "")
	flags.StringArray("set", []string{"default=1"}, "")
	if err := flags.Parse(strings.Fields(s.args)); err != nil {
		return "", config.ExplainFlagError(flags, err)
	}
	origins, err := config.Apply(flags, func(name string) string { return s.env[name] }, []string{"strategy"})
	var settings []string
	flags.VisitAll(func(f *pflag.Flag) {
		if origins.Source(f.Name) != config.Default {
			settings = append(settings, fmt.Sprintf("%s=%s", origins.Of(f.Name), f.Value))
		}
	})
	return strings.Join(settings, "; "), err
}

func TestTheStrongestSourceGivesTheWholeSetting(t *testing.T) {
	for want, s := range map[string]sources{
		"": {file: `strategy = "of another command"`},
		"peer.toml: delay=20ms; THERMOCLINE_LOG_LEVEL=warn; --players=4": {
			args: "--players 4",
			env:  map[string]string{"THERMOCLINE_PLAYERS": "many", "THERMOCLINE_LOG_LEVEL": "warn"},
			file: "players = 2\nlog-level = 'debug'\ndelay = '20ms'",
		},
		"peer.toml: log-level=a\u00a0b; peer.toml: players=2": {file: "# ours\r\u00a0players\u00a0=\u00a02\rlog-level = 'a\u00a0b'\r"},
		"--set=[a=1]":                                {args: "--set a=1", file: `set = ["b=2"]`},
		"THERMOCLINE_SET=[a=1,b=2]":                  {env: map[string]string{"THERMOCLINE_SET": "a=1, b=2,"}},
		"peer.toml: set=[a=1]":                       {file: `set = "a=1"`},
		"peer.toml: set=[b=2,a=1]":                   {file: `set = ["b=2", "a=1"]`},
		"peer.toml: set=[critters=1000000,drag=0.5]": {file: "[set]\ndrag = 0.5\ncritters = 1e6"},
		"peer.toml: open=true; peer.toml: players=3": {file: "\ufeff# ours\r\n\r\nopen = true\r\nplayers = 3\r\n"},
	} {
		if got, err := s.apply(t); got != want || err != nil {
			t.Errorf("%+v:\n got %q, %v\nwant %q", s, got, err, want)
		}
	}
}

func TestAnErrorNamesThePlaceAndTheWayOut(t *testing.T) {
	for want, s := range map[string]sources{
		`--delay: "20" is not a duration such as 500ms or 2s`: {args: "--delay 20"},
		`unknown flag --palyers; did you mean --players?`:     {args: "--palyers 2"},
		`unknown flag -delay; did you mean --delay?`:          {args: "-delay=2s"},
		`THERMOCLINE_PLAYERS: "two" is not a whole number`:    {env: map[string]string{"THERMOCLINE_PLAYERS": "two"}},
		`THERMOCLINE_OPEN: "yes" is neither true nor false`:   {env: map[string]string{"THERMOCLINE_OPEN": "yes"}},
		`other.toml: `: {env: map[string]string{"THERMOCLINE_CONFIG": "other.toml"}},
		`peer.toml: delay: "20" is not a duration`:           {file: "delay = 20"},
		`peer.toml: players: expected one value, not a list`: {file: "players = [1]"},
		`peer.toml: set: expected one value, not a table`:    {file: "[set.a]\nb = 1"},
		`peer.toml: log-level: expected text, not a number`:  {file: "log-level = 1.50"},
		`peer.toml:2: `: {file: "open = true\ndelay = 20ms"},
		`peer.toml: unknown setting "log_level"; did you mean "log-level"?`: {file: "log_level = 'warn'"},
		`peer.toml: unknown setting "peer"; the keys are`:                   {file: "[peer]\nplayers = 2"},
		`peer.toml: "config" cannot be set`:                                 {file: "config = 'next.toml'"},
	} {
		if _, err := s.apply(t); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%+v:\n got %v\nwant %s", s, err, want)
		}
	}
}

func TestASyntaxErrorSaysHowToWriteThatLine(t *testing.T) {
	for line, want := range map[string]string{`delay = “2s”`: "curly quotes", `log-level = "C:\Users"`: "single quotes", `delay = 2s`: "text in quotes"} {
		if _, err := (sources{file: "open = true\n" + line}).apply(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

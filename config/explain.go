package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// ExplainFlagError rewrites an error from parsing flags so that it says what was expected.
func ExplainFlagError(flags *pflag.FlagSet, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, explainValue(invalid.GetFlag(), invalid.GetValue(), err))
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	typed := "--" + unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		typed, _, _ = strings.Cut("-"+letters, "=")
	}
	var names []string
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	if nearest, ok := Nearest(strings.TrimLeft(typed, "-"), names); ok {
		return fmt.Errorf("unknown flag %s; did you mean --%s?", typed, nearest)
	}
	return fmt.Errorf("unknown flag %s", typed)
}

// MisspeltVariables returns a warning for each variable in environ, as os.Environ gives it, that is close to one
// for a known flag. Other names are left alone: a bot or a deployment may have its own with the same prefix.
func MisspeltVariables(environ, known []string) (warnings []string) {
	for _, entry := range environ {
		variable, _, _ := strings.Cut(entry, "=")
		if name, ours := strings.CutPrefix(variable, envPrefix); ours {
			if nearest, ok := Nearest(strings.ReplaceAll(name, "_", "-"), known); ok && envName(nearest) != variable {
				warnings = append(warnings, fmt.Sprintf("%s is no setting; did you mean %s?", variable, envName(nearest)))
			}
		}
	}
	return warnings
}

// explainValue replaces the words of Go's parsers with what the flag takes.
func explainValue(f *pflag.Flag, value string, err error) error {
	kind := f.Value.Type()
	switch {
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%q is out of range", value)
	case kind == "duration":
		return fmt.Errorf("%q is not a duration such as 500ms or 2s", value)
	case kind == "bool":
		return fmt.Errorf("%q is neither true nor false", value)
	case strings.HasPrefix(kind, "int"):
		return fmt.Errorf("%q is not a whole number", value)
	case strings.HasPrefix(kind, "float"):
		return fmt.Errorf("%q is not a number", value)
	case strings.HasPrefix(kind, "uint"):
		return fmt.Errorf("%q is not a whole number from 0 up", value)
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		err = invalid.Unwrap()
	}
	return fmt.Errorf("%q: %w", value, err)
}

// Nearest returns the candidate that word is most likely a misspelling of, if any is close.
func Nearest(word string, candidates []string) (nearest string, ok bool) {
	word = strings.ToLower(word)
	best := min(len(word)/3, 3) + 1
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= best {
			continue
		}
		if distance := editDistance(word, candidate); distance < best {
			nearest, ok, best = candidate, true, distance
		}
	}
	return nearest, ok
}

// editDistance counts the bytes to insert, delete, replace or swap with their neighbour to turn a into b.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1) // d[i][j] is the distance between a[:i] and b[:j]
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}

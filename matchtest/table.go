package matchtest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thermocline/thermocline/config"
)

// table reads one TOML table. It keeps the first fault, and knows a key by having been asked for it.
type table struct {
	values map[string]any
	known  []string
	err    error
}

// converter turns a TOML value into what a key stands for.
type converter[T any] func(value any) (T, error)

func (t *table) take(key string) (value any, found bool) {
	t.known = append(t.known, key)
	value, found = t.values[key]
	return value, found
}

func (t *table) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// close returns the table's fault. An unknown key comes first, since it is often why another is missing.
func (t *table) close() error {
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if !slices.Contains(t.known, key) {
			return fmt.Errorf("unknown key %q; %s", key, suggest(key, t.known))
		}
	}
	return t.err
}

func suggest(word string, known []string) string {
	if nearest, ok := config.Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "expected one of " + strings.Join(known, ", ")
}

func optional[T any](t *table, key string, convert converter[T]) (result T) {
	if value, found := t.take(key); found {
		var err error
		if result, err = convert(value); err != nil {
			t.fail(fmt.Errorf("%s: %w", key, err))
		}
	}
	return result
}

func required[T any](t *table, key string, convert converter[T]) T {
	if _, found := t.values[key]; !found {
		t.fail(fmt.Errorf("the key %q is missing", key))
	}
	return optional(t, key, convert)
}

func tableOf[T any](decode func(*table) T) converter[T] {
	return func(value any) (result T, err error) {
		values, ok := value.(map[string]any)
		if !ok {
			return result, expected("a table of keys", value)
		}
		t := table{values: values}
		result = decode(&t)
		return result, t.close()
	}
}

func listOf[T any](convert converter[T]) converter[[]T] {
	return func(value any) (list []T, err error) {
		items, ok := value.([]any)
		if !ok {
			return nil, expected("a list in brackets", value)
		}
		list = make([]T, len(items))
		for i, item := range items {
			if list[i], err = convert(item); err != nil {
				return nil, fmt.Errorf("entry %d: %w", i+1, err)
			}
		}
		return list, nil
	}
}

func asPair(value any) ([2]int, error) {
	list, err := listOf(asInt)(value)
	if err != nil {
		return [2]int{}, err
	}
	if len(list) != 2 {
		return [2]int{}, fmt.Errorf("expected two peers, not %d", len(list))
	}
	return [2]int(list), nil
}

func asText(value any) (string, error) {
	if text, ok := value.(string); ok {
		return text, nil
	}
	return "", expected("text in quotes", value)
}

func asNumber(value any) (float64, error) {
	switch number := value.(type) {
	case int64:
		return float64(number), nil
	case float64:
		return number, nil
	default:
		return 0, expected("a number", value)
	}
}

func asInt(value any) (int, error) {
	number, err := asNumber(value)
	if err != nil || number != math.Trunc(number) {
		return 0, expected("a whole number", value)
	}
	if math.Abs(number) > math.MaxInt32 {
		return 0, fmt.Errorf("%v is out of range", value)
	}
	return int(number), nil
}

func asDuration(value any) (time.Duration, error) {
	text, _ := value.(string)
	span, err := time.ParseDuration(text)
	if err != nil {
		return 0, expected(`a duration such as "40ms" or "2s"`, value)
	}
	if span < 0 {
		return 0, fmt.Errorf("%v is below 0", span)
	}
	return span, nil
}

func asMilliseconds(value any) (time.Duration, error) {
	number, err := asNumber(value)
	if limit := maxSpan.Milliseconds(); err != nil || !(number >= 0 && number <= float64(limit)) { // NaN too
		return 0, expected(fmt.Sprintf("milliseconds from 0 to %d", limit), value)
	}
	return time.Duration(math.Round(number * float64(time.Millisecond))), nil
}

// asParameter spells a value as --set would be given it.
func asParameter(value any) (string, error) {
	switch value := value.(type) {
	case string, bool, int64:
		return fmt.Sprint(value), nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	default:
		return "", expected("a number, text, true or false", value)
	}
}

func expected(what string, got any) error {
	switch got := got.(type) {
	case string:
		return fmt.Errorf("expected %s, not the text %.40q", what, got)
	case []any:
		return fmt.Errorf("expected %s, not a list", what)
	case map[string]any:
		return fmt.Errorf("expected %s, not a table", what)
	default:
		return fmt.Errorf("expected %s, not %v", what, got)
	}
}

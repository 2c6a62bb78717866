package matchtest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/matchtest"
)

func ExampleRunStorm() {
	for seed := range uint64(3) {
		summary, err := matchtest.RunStorm(arena.Game, matchtest.Storm{MaxMembers: 4}, seed)
		fmt.Println(summary.Agree, err)
	}
	// Output:
	// true <nil>
	// true <nil>
	// true <nil>
}

func TestAStormThatFailsSaysHowToReproduceIt(t *testing.T) {
	var outsideTheWorld int64
	_, err := matchtest.RunStorm(newTally(func() int64 { outsideTheWorld++; return outsideTheWorld }), matchtest.Storm{}, 5)
	for _, want := range []string{"not deterministic", "calm", "RunStorm(game, matchtest.Storm{MaxMembers:0, Set:map[string]string(nil)}, 5)"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}

func TestAStormThatCannotBePlayedIsRefused(t *testing.T) {
	for _, storm := range []matchtest.Storm{{MaxMembers: 1}, {MaxMembers: 17}, {Set: map[string]string{"nonsense": "1"}}} {
		if _, err := matchtest.RunStorm(arena.Game, storm, 1); !errors.Is(err, matchtest.ErrInvalidScenario) {
			t.Errorf("%+v gave the error %v", storm, err)
		}
	}
}

package bot_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/bot"
	"github.com/thermocline/thermocline/internal/control/controltest"
	"github.com/thermocline/thermocline/sim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// tag is a game whose inputs have the key "go", and whose strategies tell what they were shown.
type tag struct{}

func (tag) Name() string         { return "tag" }
func (tag) Strategies() []string { return []string{"echo", "broken"} }

func (tag) EncodeInput(input []byte) ([]byte, error) {
	if string(input) == "{}" {
		return nil, sim.ErrEmptyInput
	}
	if !strings.Contains(string(input), `"go"`) {
		return nil, errors.New(`no "go"`)
	}
	return input, nil
}

func (tag) NewStrategy(name string, params json.RawMessage, player sim.Player, seed uint64) (sim.Strategy, error) {
	if name == "broken" {
		return &replies{`{"stay":1}`}, nil
	}
	return &replies{"", "{}", fmt.Sprintf(`{"go":[%s,%d,%d,STATE]}`, params, player, seed)}, nil
}

// replies answers each state with its next entry, and then with nothing.
type replies []string

func (*replies) Sight() float32 { return 12 }

func (r *replies) Act(state []byte) ([]byte, error) {
	if len(*r) == 0 {
		return nil, nil
	}
	input := strings.Replace((*r)[0], "STATE", string(state), 1)
	*r = (*r)[1:]
	return []byte(input), nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readScript(t *testing.T, text string) (bot.Plan, error) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("s.jsonl", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return bot.ReadScript(tag{}, "s.jsonl")
}

// scriptAt has an input for each time, numbered from 0.
func scriptAt(t *testing.T, times ...string) bot.Plan {
	var text strings.Builder
	for i, at := range times {
		fmt.Fprintf(&text, `{"at":%q,"input":{"go":%d}}`+"\n", at, i)
	}
	return must(readScript(t, text.String()))
}

// table is a fake peer at which a bot plays in the background.
type table struct {
	*controltest.Peer
	t         *testing.T
	ctx       context.Context
	interrupt func()
	url       string
	stop      func()

	done  chan struct{}
	tally api.Tally
	err   error
}

func newTable(t *testing.T) *table {
	tb := &table{Peer: controltest.NewPeer("tag"), t: t, done: make(chan struct{})}
	tb.ctx, tb.interrupt = context.WithTimeout(t.Context(), time.Minute)
	tb.url, tb.stop = tb.Serve()
	t.Cleanup(tb.interrupt)
	t.Cleanup(tb.stop)
	return tb
}

func runningTable(t *testing.T, outcome api.Outcome) *table {
	tb := newTable(t)
	tb.DecideAll(outcome)
	tb.Start(`{"size":9}`)
	return tb
}

func (tb *table) play(plan bot.Plan, options bot.Options) *table {
	go func() {
		defer close(tb.done)
		tb.tally, tb.err = must(bot.NewClient(tb.url)).Play(tb.ctx, plan, options)
	}()
	return tb
}

func (tb *table) expect(want api.Tally, wantErr string) {
	tb.t.Helper()
	<-tb.done
	if tb.tally != want || (tb.err == nil) != (wantErr == "") || !strings.Contains(fmt.Sprint(tb.err), wantErr) {
		tb.t.Errorf("got %+v, %v; want %+v, %q", tb.tally, tb.err, want, wantErr)
	}
}

func TestAScriptWaitsForTheStartAndForItsLastReceipt(t *testing.T) {
	tb := newTable(t).play(scriptAt(t, "30ms", "0s", "0s"), bot.Options{})
	start := time.Now()
	tb.Start("{}")
	if got := tb.Inputs(tb.ctx, 3); !slices.Equal(got, []string{`{"go":1}`, `{"go":2}`, `{"go":0}`}) {
		t.Fatalf("the peer got %v, which is not by time and then by line", got)
	}
	if took := time.Since(start); took < 30*time.Millisecond {
		t.Errorf("the input for 30ms came after %v", took)
	}
	tb.Decide(1, api.Final)
	tb.Decide(2, api.Dropped)
	tb.Decide(3, api.Final)
	tb.expect(api.Tally{Sent: 3, Final: 2, Dropped: 1}, "")
}

func TestAScriptIsReadAsEditorsSaveIt(t *testing.T) {
	plan := must(readScript(t, "\ufeff\r\n"+`{ "input": {"go": 1}, "at": "0s" }`+" \r\n\t\r\n"+`{"at":"0s","input":{}}`+"\n"+`{"at":"1ms","input":{"go":2}}`))
	runningTable(t, api.Final).play(plan, bot.Options{}).expect(api.Tally{Sent: 2, Final: 2}, "")
}

func TestABadScriptLineIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		`{"at":"1s","input":{"go":1}},`:      "not JSON at column 29",
		`["1s"]`:                             "not an object",
		`{"input":{"go":1}}`:                 `"at" is missing`,
		`{"at":"1s"}`:                        `"input" is missing`,
		`{"at":"1s","inptu":{"go":1}}`:       `unknown key "inptu"`,
		`{"at":1.5,"input":{"go":1}}`:        `"at" is 1.5, not a time`,
		`{"at":"-1s","input":{"go":1}}`:      `"at" is "-1s", not a time`,
		`{"at":"1s","input":{"teleport":1}}`: `invalid input: no "go"`,
	} {
		_, err := readScript(t, `{"at":"0s","input":{"go":1}}`+"\n\n"+line)
		if err == nil || !strings.HasPrefix(err.Error(), "s.jsonl:3: "+want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
	if _, err := readScript(t, "\n"); err == nil || !strings.Contains(err.Error(), "empty") {
		t.Errorf("an empty script: %v", err)
	}
}

func TestAStrategySeesItsParametersAndWhatIsInSight(t *testing.T) {
	tb := runningTable(t, api.Final).play(must(bot.Strategy(tag{}, "echo", 7)), bot.Options{})
	want := `{"go":[{"size":9},2,7,{"type":"state","tick":0,"entities":[{"layer":"present_surface","near":2,"radius":12}]}]}`
	if got := tb.Inputs(tb.ctx, 1); !slices.Equal(got, []string{want}) {
		t.Errorf("the peer got %v, want %s", got, want)
	}
	tb.interrupt()
	tb.expect(api.Tally{Sent: 1, Final: 1}, "")
}

func TestAStrategyWithAnInvalidInputEndsThePlay(t *testing.T) {
	runningTable(t, api.Final).play(must(bot.Strategy(tag{}, "broken", 0)), bot.Options{}).
		expect(api.Tally{}, `strategy broken: its input {"stay":1} is invalid`)
}

func TestTheDurationCutsAScriptShort(t *testing.T) {
	runningTable(t, api.Final).play(scriptAt(t, "1h"), bot.Options{Duration: time.Millisecond}).expect(api.Tally{}, "")
}

func TestRefusedInputsAreCounted(t *testing.T) {
	tb := runningTable(t, api.Final)
	tb.Refuse(api.ErrTooManyInputs)
	tb.play(scriptAt(t, "0s", "0s"), bot.Options{}).expect(api.Tally{Sent: 2, Refused: 2}, "")
}

func TestAnInterruptedBotWaitsOnlyBrieflyForReceipts(t *testing.T) {
	tb := runningTable(t, api.Pending).play(scriptAt(t, "0s", "0s", "1h"), bot.Options{})
	tb.Inputs(tb.ctx, 2)
	tb.interrupt()
	tb.Decide(1, api.Final)
	tb.expect(api.Tally{Sent: 2, Final: 1, Pending: 1}, "")
}

func TestAPeerThatLeavesEndsAStrategyButFailsAScript(t *testing.T) {
	for wantErr, plan := range map[string]bot.Plan{
		"": must(bot.Strategy(tag{}, "echo", 0)),
		"the peer has stopped, with 1 of the script's 2 lines to go": scriptAt(t, "0s", "1h"),
	} {
		tb := runningTable(t, api.Pending).play(plan, bot.Options{})
		tb.Inputs(tb.ctx, 1)
		tb.stop()
		tb.expect(api.Tally{Sent: 1, Pending: 1}, wantErr)
	}
}

func TestAPeerThatTheBotCannotPlayOnFailsBeforeTheStart(t *testing.T) {
	for wantErr, edit := range map[string]func(*api.Status){
		`plays "chess", and this bot plays "tag"`: func(s *api.Status) { s.Game = "chess" },
		"not a player but a witness":              func(s *api.Status) { s.Role = api.Witness },
	} {
		tb := newTable(t)
		tb.EditStatus(edit)
		tb.play(scriptAt(t, "0s"), bot.Options{}).expect(api.Tally{}, wantErr)
	}
}

func TestAnotherKindOfServerIsNotTakenForAPeer(t *testing.T) {
	for _, handler := range []http.HandlerFunc{
		http.NotFound,
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
		func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	} {
		server := httptest.NewServer(handler)
		_, err := must(bot.NewClient(server.URL)).Status(t.Context())
		server.Close()
		if err == nil || !strings.Contains(err.Error(), "is not a peer's control API") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAScriptMayHaveCommentsOrBeOneArray(t *testing.T) {
	const first, second = `{"at":"0s","input":{"go":1}}`, `{"at":"1ms","input":{"go":2}}`
	for _, text := range []string{"// mine\r\n" + first + "\r\n  # then\r\n" + second, "[\n  " + first + ",\n  " + second + "\n]\n"} {
		tb := runningTable(t, api.Final).play(must(readScript(t, text)), bot.Options{})
		tb.expect(api.Tally{Sent: 2, Final: 2}, "")
		if got := tb.Inputs(tb.ctx, 2); !slices.Equal(got, []string{`{"go":1}`, `{"go":2}`}) {
			t.Errorf("%q sent %v", text, got)
		}
	}
	if _, err := readScript(t, "[\n"+first+",\n\n{\n\"at\":\"1s\"}]"); !strings.Contains(fmt.Sprint(err), `s.jsonl:4: "input" is missing`) {
		t.Errorf("a fault in an array gave %v", err)
	}
}

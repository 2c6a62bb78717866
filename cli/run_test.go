package cli

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/arena"
)

func TestWrongUsageOfRunOrDemoExits2AndNamesTheSetting(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("bad.jsonl", []byte(`{"at":"1s","input":{"jump":1}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	const run = "run --api 127.0.0.1:0 --duration 1ms "
	for line, want := range map[string]string{
		run + "--players 0":                       "--players: 0 is not from 1 to 16",
		run + "--role referee":                    `--role: "referee"`,
		run + "--name " + strings.Repeat("x", 33): "--name: it has 33 bytes",
		run + "--set critters":                    `--set: "critters" is not KEY=VALUE`,
		run + "--set critters=many":               "--set: ",
		run + "--delay -1s":                       "--delay: ",
		run + "--duration -1s":                    "--duration: ",
		run + "--api nowhere":                     "--api: ",
		run + "--listen here":                     `--listen: "here"`,
		run + "--announce there":                  `--announce: "there"`,
		run + "--bootstrap /ip4/127.0.0.1/tcp/1":  "--bootstrap: ",
		run + "--role spectator":                  "--role: a spectator cannot found",
		run + "--record bad.jsonl":                "--record: ",
		run + "--data bad.jsonl":                  "--data: ",
		"demo --record bad.jsonl":                 "--record: ",
		"demo --peers 17":                         "--peers: 17 is not from 1 to 16",
		"demo --duration 0":                       "--duration: ",
		"demo --delay 3s":                         "--delay: 3s",
		"demo --set gravity=1":                    "gravity",
		"demo --script bad.jsonl":                 "bad.jsonl:1",
		"demo --peers 1 --script a --script b":    "--peers 2",
	} {
		var stdout, stderr strings.Builder
		a := &app{game: arena.Game, stdout: &stdout, stderr: &stderr, getenv: func(string) string { return "" }}
		code := a.execute(t.Context(), strings.Fields(line))
		if code != exitUsage || stdout.Len() > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: exit %d, stdout %q, stderr %q; want exit 2 and %q", line, code, &stdout, &stderr, want)
		}
	}
}

func TestTheJoinCommandHasTheAddressesThatReachFarthest(t *testing.T) {
	const (
		quic, tcp = "/ip4/127.0.0.1/udp/1/quic-v1", "/ip4/127.0.0.1/tcp/1"
		lan, name = "/ip4/192.168.1.2/tcp/1", "/dns4/example.org/tcp/1"
	)
	for _, c := range []struct {
		addrs, pasted []string
		reach         string
	}{
		{[]string{quic, tcp}, []string{quic}, "this machine only"},
		{[]string{quic, lan}, []string{lan}, "from the LAN"},
		{[]string{quic, lan, name}, []string{name, lan}, "from the internet"},
	} {
		text := readyText(api.Ready{Addrs: c.addrs, API: "http://127.0.0.1:7701"})
		join := " run --bootstrap " + strings.Join(c.pasted, " --bootstrap ") + "\n"
		if slices.ContainsFunc([]string{join, c.reach, " bot --api 127.0.0.1:7701\n"}, func(want string) bool { return !strings.Contains(text, want) }) {
			t.Errorf("for %v it says:\n%s", c.addrs, text)
		}
	}
}

func TestAPastedWordSurvivesTheShell(t *testing.T) {
	for word, want := range map[string]string{"./peer": "./peer", "[::1]:7700": "'[::1]:7700'", "ann's game": `'ann'\''s game'`} {
		if got := shellWord(word); got != want {
			t.Errorf("%s is pasted as %s, want %s", word, got, want)
		}
	}
}

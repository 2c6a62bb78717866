//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/mesh"
)

// patience only ends a test that hangs. Nothing here depends on how fast the machine is.
const patience = 3 * time.Minute

// TestMain makes the test binary the peer command, when the tests start it as that.
func TestMain(m *testing.M) {
	if os.Getenv("BE_PEER") != "" {
		main()
	}
	m.Run()
}

type process struct {
	*exec.Cmd
	stderr bytes.Buffer
	ready  api.Ready
}

func peer(t *testing.T, args ...string) *process {
	self, err := os.Executable()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, self, args...)}
	p.Env, p.Stderr = []string{"BE_PEER=1"}, &p.stderr
	return p
}

// run starts a peer on free ports, and returns once it is ready.
func run(t *testing.T, flags ...string) *process {
	t.Helper()
	p := peer(t, append([]string{"run", "--json", "--api", "127.0.0.1:0"}, flags...)...)
	stdout, err := p.StdoutPipe()
	must(t, err)
	must(t, p.Start())
	t.Cleanup(func() { _ = p.Wait() }) // it has been killed, or waited for
	line, _ := bufio.NewReader(stdout).ReadBytes('\n')
	if json.Unmarshal(line, &p.ready) != nil || p.ready.Event != api.EventReady {
		t.Fatalf("its first line is %q; it ended with %v and %s", line, p.Wait(), &p.stderr)
	}
	return p
}

func (p *process) expectExit(t *testing.T, code int, said string) {
	t.Helper()
	err := p.Wait()
	if p.ProcessState.ExitCode() != code || !strings.Contains(p.stderr.String(), said) {
		t.Errorf("%v ended with %v, want exit %d and %q; stderr:\n%s", p.Args[1:], err, code, said, &p.stderr)
	}
}

func (p *process) result(t *testing.T, into any) {
	t.Helper()
	stdout, err := p.Output()
	if err != nil || json.Unmarshal(stdout, into) != nil {
		t.Fatalf("%v ended with %v; stdout:\n%s\nstderr:\n%s", p.Args[1:], err, stdout, &p.stderr)
	}
}

func (p *process) checkpoints(t *testing.T, count int) []api.Checkpoint {
	t.Helper()
	var all []api.Checkpoint
	for poll := time.Tick(50 * time.Millisecond); len(all) < count; <-poll { // patience ends the peer, and so the loop
		response, err := http.Get(p.ready.API + "/v1/checkpoints")
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, err)
		must(t, response.Body.Close())
		must(t, json.Unmarshal(body, &all))
	}
	return all[:count]
}

// A duel drops nothing however slow it is, so the outcome is the same on any machine.
func TestSeparateProcessesPlayAgreeAndLeaveOnASignal(t *testing.T) {
	script := filepath.Join(t.TempDir(), "move.jsonl")
	must(t, os.WriteFile(script, []byte(`{"at":"0s","input":{"move":[1,0],"fire":[0,1]}}`), 0o600))
	ann := run(t, "--players", "2", "--name", "ann", "--secret", "sesame")
	bob := run(t, "--invite", ann.ready.Invite, "--name", "bob")
	for said, flags := range map[string][]string{
		mesh.ErrWrongSecret.Error(): {"--invite", ann.ready.Invite, "--secret", "barley"},
		mesh.ErrNoSecret.Error():    {"--bootstrap", ann.ready.Addrs[0]},
	} {
		stranger := peer(t, append([]string{"run", "--api", "127.0.0.1:0"}, flags...)...)
		must(t, stranger.Start())
		stranger.expectExit(t, 1, said)
	}

	var tally api.Tally
	peer(t, "bot", "--json", "--api", bob.ready.API, "--script", script).result(t, &tally)
	if tally != (api.Tally{Sent: 1, Final: 1}) {
		t.Errorf("the bot's tally is %+v", tally)
	}
	var status api.Status
	peer(t, "status", "--json", "--api", ann.ready.API).result(t, &status)
	if len(status.Members) != 2 || status.Members[1].Name != "bob" || status.Members[1].Peer != bob.ready.Peer || status.Members[1].Route != api.RouteDirect {
		t.Errorf("the members are %+v", status.Members)
	}

	count := int(status.Tick/1000) + 1 // the last of them comes after the move
	if a, b := ann.checkpoints(t, count), bob.checkpoints(t, count); !slices.Equal(a, b) {
		t.Errorf("the checkpoints differ:\n%v\n%v", a, b)
	}
	must(t, ann.Process.Signal(syscall.SIGINT))
	ann.expectExit(t, 0, "")
	must(t, bob.Process.Signal(syscall.SIGTERM))
	bob.expectExit(t, 0, "")
}

func TestAPeerLeavesAfterItsDuration(t *testing.T) {
	run(t, "--duration", "1ms").expectExit(t, 0, "")
}

func TestAKilledPeerResumesAndASecondOnItsDataIsRefused(t *testing.T) {
	data := t.TempDir()
	first := run(t, "--data", data)
	first.checkpoints(t, 1)
	var before, after api.Status
	peer(t, "status", "--json", "--api", first.ready.API).result(t, &before)
	second := peer(t, "run", "--api", "127.0.0.1:0", "--data", data)
	must(t, second.Start())
	second.expectExit(t, 1, data)
	must(t, first.Process.Kill())
	first.expectExit(t, -1, "")

	again := run(t, "--data", data)
	again.checkpoints(t, 1)
	peer(t, "status", "--json", "--api", again.ready.API).result(t, &after)
	if after.Peer != before.Peer || *after.Match != *before.Match || *after.Player != 1 {
		t.Errorf("it was %+v, and is %+v", before, after)
	}
}

func TestTheDemoEndsWithASummaryOfPeersThatAgree(t *testing.T) {
	var result api.Summary
	peer(t, "demo", "--json", "--peers", "3", "--duration", "2s", "--set", "seed=7").result(t, &result)
	if !result.Agree || result.Seed != 7 || len(result.Peers) != 3 {
		t.Fatalf("the summary is %+v", result)
	}
	for i, p := range result.Peers {
		if p.Peer != i+1 || p.Members != 3 || p.SentBytes == 0 {
			t.Errorf("peer %d is %+v", i+1, p)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

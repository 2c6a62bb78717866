package control_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/rs/zerolog"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/internal/control"
	"github.com/thermocline/thermocline/node"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// serveNode starts a real peer of the arena with its API.
func serveNode(tb testing.TB, config node.Config, token string) (peer *node.Node, url string) {
	tb.Helper()
	config.Game = arena.Game
	peer, err := node.Start(tb.Context(), config)
	must(tb, err)
	server, err := control.Config{Address: "127.0.0.1:0", Token: token}.Listen()
	must(tb, err)
	served := make(chan error, 1)
	go func() { served <- server.Serve(tb.Context(), peer, zerolog.Nop()) }()
	tb.Cleanup(func() {
		must(tb, <-served)
		must(tb, peer.Close())
		http.DefaultClient.CloseIdleConnections()
	})
	return peer, server.URL()
}

type answer struct {
	Status     string
	StatusCode int
	Header     http.Header
}

func fetch(tb testing.TB, method, url, body string, headers ...string) (answer, []byte) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, url, strings.NewReader(body))
	must(tb, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	must(tb, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(tb, err)
	return answer{response.Status, response.StatusCode, response.Header}, content
}

func dialNode(tb testing.TB, url string) (conn *websocket.Conn, read func() []byte) {
	tb.Helper()
	conn, _, err := websocket.Dial(tb.Context(), url, nil) //nolint:bodyclose // the library closes it
	must(tb, err)
	conn.SetReadLimit(-1)
	tb.Cleanup(func() { _ = conn.CloseNow() })
	return conn, func() []byte {
		ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
		defer cancel()
		_, message, err := conn.Read(ctx)
		must(tb, err)
		return message
	}
}

// BenchmarkInputToState times a turn from before its POST until a state on the WebSocket shows it.
func BenchmarkInputToState(b *testing.B) {
	for _, match := range []struct {
		players, critters int
		query             string
	}{{1, 0, ""}, {4, 0, ""}, {1, 100_000, "&near=500"}} {
		b.Run(fmt.Sprintf("players=%d/critters=%d", match.players, match.critters), func(b *testing.B) {
			set := map[string]string{"critters": fmt.Sprint(match.critters), "seed": "1", "player_speed": "1"} // it meets no wall
			peer, url := serveNode(b, node.Config{Players: match.players, Set: set}, "")
			for range match.players - 1 {
				serveNode(b, node.Config{Bootstrap: peer.Addrs()}, "")
			}
			<-peer.Started()
			_, read := dialNode(b, url+"/v1/ws?every=5ms"+match.query)
			var took []time.Duration
			for direction := 1; b.Loop(); direction = -direction {
				read()
				<-time.After(rand.N(5 * time.Millisecond)) // anywhere between two states
				began := time.Now()
				if posted, body := fetch(b, "POST", url+"/v1/inputs", fmt.Sprintf(`{"move":[%d,0]}`, direction)); posted.StatusCode != http.StatusAccepted {
					b.Fatalf("%s: %s", posted.Status, body)
				}
				for shown := false; !shown; {
					shown = firstPlayerSpeed(b, read()) == float32(direction)
				}
				took = append(took, time.Since(began))
			}
			slices.Sort(took)
			b.ReportMetric(0, "ns/op")
			for unit, percent := range map[string]int{"p50-ms": 50, "p99-ms": 99, "max-ms": 100} {
				b.ReportMetric(took[(len(took)*percent+99)/100-1].Seconds()*1000, unit)
			}
		})
	}
}

func firstPlayerSpeed(b *testing.B, message []byte) float32 {
	b.Helper()
	var state struct {
		Entities []struct {
			Player int
			VX     float32
		}
	}
	must(b, json.Unmarshal(message, &state))
	for _, entity := range state.Entities {
		if entity.Player == 1 {
			return entity.VX
		}
	}
	return 0
}

func TestARealPeerRefusesAFloodAndDecidesAllThatItAccepted(t *testing.T) {
	peer, url := serveNode(t, node.Config{}, "")
	<-peer.Started()
	conn, read := dialNode(t, url+"/v1/ws?every=0")
	read()
	pending, refused := map[api.InputID]bool{}, 0
	for unanswered := 0; refused == 0 || unanswered+len(pending) > 0; {
		for ; refused == 0 && unanswered < 500; unanswered++ {
			must(t, conn.Write(t.Context(), websocket.MessageText, []byte(`{"type":"input","input":{"move":[1,0],"fire":[1,0]}}`)))
		}
		var message struct {
			api.Receipt
			Status int
		}
		text := read()
		switch must(t, json.Unmarshal(text, &message)); {
		case message.Status == http.StatusTooManyRequests:
			refused, unanswered = refused+1, unanswered-1
		case message.Outcome == api.Pending:
			pending[message.ID], unanswered = true, unanswered-1
		case pending[message.ID]:
			delete(pending, message.ID)
		default:
			t.Fatalf("got %s", text)
		}
	}
}

package node

import (
	"testing"
	"time"

	"github.com/thermocline/thermocline/arena"
)

// BenchmarkSyncing plays a match of four on loopback, a second for each iteration, with and without journals.
// They are written under TMPDIR.
func BenchmarkSyncing(b *testing.B) {
	for _, name := range []string{"memory", "journal"} {
		b.Run(name, func(b *testing.B) {
			var peers []*Node
			for config := (Config{Game: arena.Game, Players: 4, Delay: 15 * time.Millisecond}); len(peers) < 4; {
				if name == "journal" {
					config.Data = b.TempDir()
				}
				peer, err := Start(b.Context(), config)
				if err != nil {
					b.Fatal(err)
				}
				b.Cleanup(func() { _ = peer.Close() })
				peers, config.Bootstrap = append(peers, peer), peer.Addrs()
			}
			<-peers[0].Started()
			for b.Loop() {
				<-time.After(time.Second)
			}
			reportFinality(b, peers)
		})
	}
}

// reportFinality gives means over the peers, whose figures differ by how their beats happen to interleave.
func reportFinality(b *testing.B, peers []*Node) {
	b.Helper()
	var p50, p99, byHorizon float64
	for _, peer := range peers {
		status := peer.Status()
		p50 += float64(status.FinalityMS.P50)
		p99 += float64(status.FinalityMS.P99)
		byHorizon += 100 * float64(status.Rounds.ByHorizon) / float64(status.Rounds.Due)
	}
	count := float64(len(peers))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(p50/count, "p50-ms")
	b.ReportMetric(p99/count, "p99-ms")
	b.ReportMetric(byHorizon/count, "%-by-horizon")
}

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
			for config := (Config{Game: arena.Game, Players: 4, Delay: 10 * time.Millisecond}); len(peers) < 4; {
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
			status := peers[0].Status()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(status.FinalityMS.P50), "p50-ms")
			b.ReportMetric(float64(status.FinalityMS.P99), "p99-ms")
			b.ReportMetric(100*float64(status.Rounds.ByHorizon)/float64(status.Rounds.Due), "%-by-horizon")
		})
	}
}

//go:build unix

package mesh

import (
	"encoding/binary"
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

type messageCounter struct{ atomic.Int64 }

func (c *messageCounter) Receive(Key, []byte) { c.Add(1) }
func (*messageCounter) Connected(Key)         {}
func (*messageCounter) Disconnected(Key)      {}

// BenchmarkBeats has every peer give 200 bytes to all others every 20 ms, over
// loopback. Send, a bare stream to each, is the baseline for Publish.
func BenchmarkBeats(b *testing.B) {
	for _, count := range []int{4, 8, 16} {
		b.Run(fmt.Sprint("Publish/", count), func(b *testing.B) { benchmarkBeats(b, count, (*Mesh).Publish) })
		b.Run(fmt.Sprint("Send/", count), func(b *testing.B) {
			var keys []Key
			for i := range count {
				keys = append(keys, keyNumber(i))
			}
			benchmarkBeats(b, count, func(m *Mesh, data []byte) error {
				for _, to := range keys {
					if to == m.self {
						continue
					}
					if err := m.Send(to, data); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}
}

func benchmarkBeats(b *testing.B, count int, put func(*Mesh, []byte) error) {
	var received messageCounter
	var peers []*testPeer
	for i := range count {
		config := Config{Handler: &received}
		if i > 0 {
			config.Bootstrap = peers[0].Addrs()
		}
		peers = append(peers, openPeer(b, i, config))
		if i > 0 {
			peers[i].join()
		}
	}
	awaitLinked(b, time.Minute, peers...)

	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	data, beats := make([]byte, 200), int64(0)
	cpuBefore, sentBefore := cpuTime(b), peers[0].Stats().SentBytes
	for b.Loop() {
		for _, p := range peers {
			beats++
			binary.PutVarint(data, beats)
			must(b, put(p.Mesh, data))
		}
		<-ticker.C
	}
	await(b, 10*time.Second, "every beat arrives", func() bool { return received.Load() >= beats*int64(count-1) })
	playSeconds := float64(b.N) * 0.02
	b.ReportMetric(100*(cpuTime(b)-cpuBefore).Seconds()/playSeconds/float64(count), "%core/peer")
	b.ReportMetric(float64(peers[0].Stats().SentBytes-sentBefore)/1000/playSeconds, "kB/s/peer")
	b.ReportMetric(float64(received.Load())/float64(beats*int64(count-1)), "copies")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

package node

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p"
	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-msgio/pbio"
	"github.com/rs/zerolog"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/arena"
	"github.com/thermocline/thermocline/internal/protocol/wire"
	"github.com/thermocline/thermocline/mesh"
)

// junk makes what a flood consists of, from real beats of the match.
type junk struct {
	random   *rand.ChaCha8
	beats    []*wire.Beat
	stranger wire.Signer
	made     uint64
}

func newJunk(beats []*wire.Beat) *junk {
	stranger := wire.NewEd25519(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	return &junk{random: rand.NewChaCha8([32]byte{}), beats: beats, stranger: stranger}
}

func (j *junk) noise(size int) []byte {
	data := make([]byte, size)
	_, _ = j.random.Read(data)
	return data
}

func (j *junk) next() []byte {
	j.made++
	beat := j.beats[j.random.Uint64()%uint64(len(j.beats))]
	switch {
	case j.made%51 == 0: // oversize
		return append(bytes.Clone(beat.Bytes()), j.noise(64<<10-wire.MaxBeatBytes)...)
	case j.made%5 == 0: // replayed
		return beat.Bytes()
	case j.made%5 == 1: // replayed in new company, which pubsub has not seen
		return wire.Beats{beat, j.beats[j.made%uint64(len(j.beats))]}.Bytes()
	case j.made%5 == 2: // forged
		forged := bytes.Clone(beat.Bytes())
		copy(forged[len(forged)-len(wire.Signature{})/2:], j.noise(8))
		return forged
	case j.made%5 == 3: // well signed, by nobody
		return wire.Beat{Match: beat.Match, Number: j.made}.Sign(j.stranger).Bytes()
	}
	return j.noise(200)
}

// floodAsMember publishes and sends two messages a millisecond through a member that also goes on playing.
func floodAsMember(ctx context.Context, member *Node, victims []*Node, j *junk) {
	for pace := time.Tick(time.Millisecond); ctx.Err() == nil; <-pace {
		// Pubsub keeps what it publishes for a while, which would count as the victims' memory.
		published := j.next()
		_ = member.mesh.Publish(published[:min(len(published), wire.MaxBeatBytes+1)])
		data := j.next()
		for _, victim := range victims {
			_ = member.mesh.Send(mesh.Key(victim.self), data)
		}
	}
}

// floodAsOutsider has no secret. It tries each protocol in turn, and returns how many messages it wrote.
func floodAsOutsider(ctx context.Context, tb testing.TB, options []libp2p.Option, victims []*Node, j *junk) (written int64) {
	host, err := libp2p.New(append(options, libp2p.Transport(quic.NewTransport), libp2p.DisableRelay(), libp2p.DisableMetrics())...)
	if err != nil {
		tb.Error(err)
		return 0
	}
	defer host.Close()
	var making sync.Mutex
	var count atomic.Int64
	write := func(stream network.Stream) error {
		making.Lock()
		rpc := &pb.RPC{Publish: []*pb.Message{{Topic: new("t"), Data: j.next()}}}
		making.Unlock()
		_ = stream.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
		count.Add(1)
		return pbio.NewDelimitedWriter(stream).WriteMsg(rpc)
	}
	var floods sync.WaitGroup
	for _, victim := range victims {
		target, _ := peer.AddrInfoFromString(victim.Addrs()[0])
		for _, name := range []protocol.ID{pubsub.GossipSubID_v11, "/thermocline/link/1", "/thermocline/door"} {
			floods.Go(func() {
				for pace := time.Tick(5 * time.Millisecond); ctx.Err() == nil; <-pace {
					host.Peerstore().AddAddrs(target.ID, target.Addrs, time.Hour)
					stream, err := host.Network().NewStream(ctx, target.ID) // which does not wait to be told the protocols
					if err != nil {
						continue
					}
					_, err = stream.Write([]byte("\x13/multistream/1.0.0\n" + string(rune(len(name)+1)) + string(name) + "\n"))
					for ; err == nil && ctx.Err() == nil; <-pace {
						err = write(stream)
					}
					_ = stream.Reset()
				}
			})
		}
	}
	floods.Wait()
	return count.Load()
}

// flood has the last of the peers and an outsider flood the others until stop, which returns the outsider's count.
func flood(tb testing.TB, peers []*Node, outsider ...libp2p.Option) (stop func() int64) {
	member, honest := peers[len(peers)-1], peers[:len(peers)-1]
	var beats []*wire.Beat
	for range 40 {
		<-time.After(20 * time.Millisecond)
		beats = append(beats, member.voter.Pledges()...)
	}
	if len(beats) < 20 {
		tb.Fatalf("the member, which needs a journal for that, has kept only %d beats to replay", len(beats))
	}
	ctx, cancel := context.WithCancel(tb.Context())
	var floods sync.WaitGroup
	var written int64
	floods.Go(func() { floodAsMember(ctx, member, honest, newJunk(beats)) })
	floods.Go(func() { written = floodAsOutsider(ctx, tb, outsider, honest, newJunk(beats)) })
	return func() int64 {
		cancel()
		floods.Wait()
		return written
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // for what pools held
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc + stats.StackInuse)
}

func TestHonestMembersPlayOnAndKeepTheirMemoryUnderAFlood(t *testing.T) {
	simulate(t, func(t *testing.T, net *testNet) {
		var logged sharedLog
		honest := Config{Secret: "s", Log: zerolog.New(&logged).Level(zerolog.WarnLevel)}
		peers := net.match(honest, honest, honest, Config{Secret: "s", Data: t.TempDir()})
		_, transport := net.plug()
		stop := flood(t, peers, transport, libp2p.ListenAddrStrings("/ip4/127.0.0.1/udp/999/quic-v1"))
		<-time.After(time.Second)
		before, began := liveBytes(), peers[3].SentBytes()
		for range 4 {
			for _, p := range peers[:3] {
				if got := outcome(t, p, post(t, p, `{"move":[1,0]}`)); got != api.Final {
					t.Errorf("an honest input is %s", got)
				}
			}
			<-time.After(500 * time.Millisecond)
		}
		grown, flooded := liveBytes()-before, int64(peers[3].SentBytes()-began)
		written := stop()
		t.Logf("the member sent %d kB and the outsider %d messages; memory grew by %d kB", flooded>>10, written, grown>>10)
		// The history of rounds and pubsub's memory of messages are still filling, by about 6 MiB whatever the flood's size.
		if flooded < 12<<20 || written < 1000 || grown > 10<<20 {
			t.Error("the flood was too weak to show anything, or memory grew with it")
		}
		awaitCheckpoints(t, 4, peers[:3]...)
		for _, p := range peers[:3] {
			// The flood costs its sender some beats at one victim and not at another, which can make a few rounds late.
			if s := p.Status(); 10*s.Rounds.ByHorizon < 9*s.Rounds.Due || s.PausedMS != 0 || s.Discarded < 3000 || s.Refused == 0 {
				t.Errorf("the status is %+v", s)
			}
		}
		if lines := strings.Count(logged.String(), "\n"); lines == 0 || lines > 3*8 {
			t.Errorf("%d warnings were logged:\n%s", lines, logged.String())
		}
	})
}

// BenchmarkFlood is the same flood on loopback, where it also costs time: a second for each iteration.
func BenchmarkFlood(b *testing.B) {
	var peers []*Node
	for config := (Config{Game: arena.Game, Players: 4, Secret: "s"}); len(peers) < 4; {
		if len(peers) == 3 {
			config.Data = b.TempDir()
		}
		p, err := Start(b.Context(), config)
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = p.Close() })
		peers, config.Invite = append(peers, p), p.Invite()
	}
	<-peers[0].Started()
	stop := flood(b, peers, libp2p.ListenAddrStrings("/ip4/127.0.0.1/udp/0/quic-v1"))
	for b.Loop() {
		<-time.After(time.Second)
	}
	b.ReportMetric(float64(liveBytes())/(1<<20), "live-MiB")
	b.ReportMetric(float64(peers[0].Status().Discarded)/float64(b.N), "discarded/s")
	b.ReportMetric(float64(stop())/float64(b.N), "outsider-msgs/s")
	reportFinality(b, peers[:3])
}

// Package mesh moves bytes between peers.
package mesh

import (
	"context"
	"crypto/ed25519"
	"errors"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/rs/zerolog"
)

// The largest messages that Send and Publish take.
const (
	MaxMessageBytes = 1 << 20
	MaxPublishBytes = 64 << 10
)

// Errors that callers tell apart with errors.Is.
var (
	ErrBadAddress   = errors.New("bad address")
	ErrTooLarge     = errors.New("message too large")
	ErrNotConnected = errors.New("peer not connected")
	ErrQueueFull    = errors.New("send queue full")
	ErrClosed       = errors.New("mesh closed")
)

// Config says who a peer is and where it meets the others.
type Config struct {
	PrivateKey                  ed25519.PrivateKey
	Listen, Announce, Bootstrap []string
	Delay                       time.Duration
	Log                         zerolog.Logger
	Handler                     Handler
	// Transport replaces QUIC and TCP.
	Transport libp2p.Option
}

// Handler takes what arrives.
type Handler interface {
	Receive(from Key, data []byte)
	Connected(peer Key)
	Disconnected(peer Key)
}

// Stats counts traffic since Open.
type Stats struct{ SentBytes, ReceivedBytes, DroppedMessages uint64 }

// Mesh is one peer's end of the network.
type Mesh struct{}

// Open listens.
func Open(Config) (*Mesh, error) { return nil, errors.ErrUnsupported }

// Addrs returns dialable addresses.
func (m *Mesh) Addrs() []string { return nil }

// Join connects to the first Bootstrap address that answers.
func (m *Mesh) Join(context.Context) (Key, error) { return Key{}, errors.ErrUnsupported }

// Publish sends to all neighbours.
func (m *Mesh) Publish([]byte) error { return errors.ErrUnsupported }

// Send sends to one neighbour.
func (m *Mesh) Send(Key, []byte) error { return errors.ErrUnsupported }

// Stats returns the counters.
func (m *Mesh) Stats() Stats { return Stats{} }

// Close leaves.
func (m *Mesh) Close() error { return nil }

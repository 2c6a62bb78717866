package mesh

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/gologshim"
	"github.com/rs/zerolog"
)

// libraryLogs is where libp2p's records go. It has one log for the whole
// process, so the oldest open mesh takes the records of all.
var libraryLogs struct {
	install sync.Once
	mu      sync.RWMutex
	sinks   []*zerolog.SlogHandler
}

// captureLibraryLogs offers log for libp2p's records until release is called.
func captureLibraryLogs(log zerolog.Logger) (release func()) {
	libraryLogs.install.Do(func() {
		gologshim.SetDefaultHandler(libraryHandler{sink: oldestSink})
		// quic-go prints this to stderr, and has no other switch. A match's
		// traffic fits the kernel's default buffers many times over.
		_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	})
	sink := zerolog.NewSlogHandler(log)
	libraryLogs.mu.Lock()
	defer libraryLogs.mu.Unlock()
	libraryLogs.sinks = append(libraryLogs.sinks, sink)
	return func() {
		libraryLogs.mu.Lock()
		defer libraryLogs.mu.Unlock()
		libraryLogs.sinks = slices.DeleteFunc(libraryLogs.sinks, func(s *zerolog.SlogHandler) bool { return s == sink })
	}
}

func oldestSink() slog.Handler {
	libraryLogs.mu.RLock()
	defer libraryLogs.mu.RUnlock()
	if len(libraryLogs.sinks) == 0 {
		return slog.DiscardHandler
	}
	return libraryLogs.sinks[0]
}

// libraryHandler passes a library's records on. It looks its sink up for each,
// because libp2p keeps the first handler that it sees.
type libraryHandler struct {
	sink  func() slog.Handler
	attrs []slog.Attr
}

// newLibraryHandler writes to log until ctx ends: pubsub's goroutines outlive Close.
func newLibraryHandler(ctx context.Context, log zerolog.Logger) libraryHandler {
	sink := zerolog.NewSlogHandler(log)
	return libraryHandler{sink: func() slog.Handler {
		if ctx.Err() != nil {
			return slog.DiscardHandler
		}
		return sink
	}}
}

// demote lowers a library's levels. What libp2p warns of, the mesh
// mends or reports itself, so only its errors show at the usual level.
func demote(level slog.Level) slog.Level {
	const trace = slog.LevelDebug - 4
	switch {
	case level >= slog.LevelError:
		return slog.LevelWarn
	case level >= slog.LevelInfo:
		return slog.LevelDebug
	}
	return trace
}

func (h libraryHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.sink().Enabled(ctx, demote(level))
}

func (h libraryHandler) Handle(ctx context.Context, record slog.Record) error {
	record.Level = demote(record.Level)
	return h.sink().WithAttrs(h.attrs).Handle(ctx, record)
}

func (h libraryHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return libraryHandler{h.sink, slices.Concat(h.attrs, attrs)}
}

func (h libraryHandler) WithGroup(string) slog.Handler { return h }

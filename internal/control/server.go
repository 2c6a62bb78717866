package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/net/netutil"

	"github.com/thermocline/thermocline/internal/endpoint"
)

// Server is a control API that holds its port. Connections wait until Serve is called.
type Server struct {
	listener net.Listener
}

// CheckAddress returns an error that wraps [endpoint.ErrInvalid] if Listen could never accept the address.
func CheckAddress(address string) error {
	if address == "" {
		return nil
	}
	_, err := loopbackAddress(address)
	return err
}

func loopbackAddress(address string) (string, error) {
	hostPort, err := endpoint.Parse(address)
	if err == nil && !endpoint.IsLoopback(hostPort) {
		err = fmt.Errorf("%w %q: whoever reaches the control API plays as this peer, so it listens only on loopback, as in %s",
			endpoint.ErrInvalid, address, endpoint.Default)
	}
	return hostPort, err
}

// Listen takes a port on loopback. The address is HOST:PORT or a URL, where port 0 means any free one.
// An empty address means [endpoint.Default], or the next free port above it.
func Listen(address string) (*Server, error) {
	if address == "" {
		return listenFrom(netip.MustParseAddrPort(endpoint.Default))
	}
	hostPort, err := loopbackAddress(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", hostPort)
	if err != nil {
		return nil, fmt.Errorf("the control API cannot %w; choose another port, or 0 for any free one", err)
	}
	return &Server{listener: listener}, nil
}

func listenFrom(first netip.AddrPort) (_ *Server, err error) {
	for offset := range uint16(portsToTry) {
		var listener net.Listener
		if listener, err = net.Listen("tcp", netip.AddrPortFrom(first.Addr(), first.Port()+offset).String()); err == nil {
			return &Server{listener: listener}, nil
		}
	}
	return nil, fmt.Errorf("the control API found no free port among %d from %s: %w", portsToTry, first, err)
}

// URL returns where the API answers, such as "http://127.0.0.1:7700".
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Close gives up the port of a server that was never served.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers for the peer until ctx ends. It then gives clients a moment to take their last receipts,
// and returns nil once every connection is closed.
func (s *Server) Serve(ctx context.Context, peer Peer, log zerolog.Logger) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	overdue, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()

	h := newHandler(peer, overdue)
	server := &http.Server{
		Handler:           h.routes(),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: readTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      maxWait + writeTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(zerolog.NewSlogHandler(log), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
	closed := make(chan struct{})
	context.AfterFunc(ctx, func() {
		defer close(closed)
		defer time.AfterFunc(shutdownTimeout, cutOff).Stop()
		if server.Shutdown(overdue) != nil {
			_ = server.Close()
		}
		// Shutdown does not know of WebSockets. Each gives back its slot when it has closed.
		_ = h.sockets.Acquire(context.WithoutCancel(ctx), maxSockets)
	})

	err := server.Serve(netutil.LimitListener(s.listener, maxConnections))
	stop()
	<-closed
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return fmt.Errorf("the control API failed: %w", err)
}

// connKey finds the [net.Conn] of a request in its context.
type connKey struct{}

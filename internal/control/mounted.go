package control

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metricsHandler has a registry of its own, as one process may run many peers.
func metricsHandler(peer Peer) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(peer.Metrics(), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes, DisableCompression: true})
}

// mount makes a route of a handler that would refuse in plain text.
func mount(handler http.Handler) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		held := &refusalHolder{ResponseWriter: w}
		handler.ServeHTTP(held, r)
		switch held.status {
		case 0:
			return nil
		case http.StatusNotFound:
			return noRoute(r)
		default:
			return refusef(held.status, "%s", strings.TrimSpace(held.text.String()))
		}
	}
}

// refusalHolder holds back a library's refusal, so that it can be sent as JSON.
type refusalHolder struct {
	http.ResponseWriter
	status int // 0 unless refused
	text   strings.Builder
}

func (w *refusalHolder) WriteHeader(status int) {
	if status >= http.StatusBadRequest {
		w.status = status
	} else {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *refusalHolder) Write(text []byte) (int, error) {
	if w.status != 0 {
		return w.text.Write(text)
	}
	return w.ResponseWriter.Write(text)
}

func (w *refusalHolder) Unwrap() http.ResponseWriter { return w.ResponseWriter }

package control

import (
	"net/http"
	"strings"

	"github.com/thermocline/thermocline/internal/endpoint"
)

// guard keeps out web pages that happen to be open on this machine. [http.CrossOriginProtection] would not
// do, as it lets every GET through, and the WebSocket is one.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !endpoint.IsLoopback(r.Host): // a page whose own name now resolves to this machine
			writeError(w, refusef(http.StatusForbidden, "the Host %q is not this peer: use 127.0.0.1 or localhost", r.Host))
		case isFromOtherOrigin(r):
			writeError(w, refusef(http.StatusForbidden, "requests from other web origins are refused"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isFromOtherOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		return !strings.EqualFold(origin, "http://"+r.Host)
	}
	switch r.Header.Get("Sec-Fetch-Site") {
	case "", "none", "same-origin":
		return false
	default:
		followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
		return !followsLink
	}
}

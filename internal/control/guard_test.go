package control_test

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/thermocline/thermocline/internal/control"
	"github.com/thermocline/thermocline/internal/control/controltest"
)

func TestATokenIsNeededForAllThatShowsOrChangesTheMatch(t *testing.T) {
	s := served{Peer: controltest.NewPeer("tag"), t: t}
	s.url, s.stop = s.ServeWithToken("se+same")
	t.Cleanup(s.stop)
	s.Start(`{"size":9}`)
	for _, line := range control.GuardedRoutes() {
		s.expect(line, `{"go":1}`, 401, "needs its --api-token")
		s.expect(line, `{"go":1}`, 401, "needs its --api-token", "Authorization: Basic se+same")
		s.expect(line, `{"go":1}`, 401, "is not this peer's", "Authorization: Bearer se+sam")
		s.expect(line+"?token=se%2Bsame!", `{"go":1}`, 401, "is not this peer's")
	}
	s.expect("POST /v1/inputs", `{"go":1}`, 403, "origins", "Authorization: Bearer se+same", "Origin: null")
	s.expect("POST /v1/inputs", `{"go":1}`, 202, `"id":1,`, "Authorization: bearer se+same")
	s.expect("GET /v1/state?layer=final&token=se%2Bsame", "", 200, "bottom")
	s.expect("GET /healthz", "", 200, "ok")
	s.dial("token=se%2Bsame").expect(hello)
	if page, _ := fetch(t, "GET", s.url+"/", ""); page.StatusCode != http.StatusOK {
		t.Errorf("the viewer's page got %s", page.Status)
	}
}

func TestOnlyTheViewersURLHoldsTheToken(t *testing.T) {
	server, err := control.Config{Address: "127.0.0.1:0", Token: "a&b"}.Listen()
	must(t, err)
	defer server.Close()
	if strings.Contains(server.URL(), "token") || server.ViewerURL() != server.URL()+"/?token=a%26b" {
		t.Errorf("the URLs are %s and %s", server.URL(), server.ViewerURL())
	}
}

func TestABadTokenIsRefusedAndNotShown(t *testing.T) {
	must(t, control.Config{Address: "0.0.0.0:0", Token: "sesame"}.Check())
	for _, token := range []string{"open sesame", "sesame\r", "sesame€", strings.Repeat("sesame", 50)} {
		if err := (control.Config{Token: token}).Check(); !errors.Is(err, control.ErrInvalidToken) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%q gives %v", token, err)
		}
	}
}

func TestOffLoopbackAHostIsAnAddressOrANameOfThisMachine(t *testing.T) {
	machine, err := os.Hostname()
	must(t, err)
	for host, own := range map[string]bool{
		"192.0.2.1:7700": true, "[2001:db8::1]:7700": true, "localhost": true, "Peer.example:80": true, machine + ":7700": true,
		"other.example:7700": false, "192.0.2.1.example": false, "": false,
	} {
		if control.IsOwnHost("peer.example:7700", host) != own {
			t.Errorf("Host %q should be accepted: %v", host, own)
		}
	}
	if control.IsOwnHost("127.0.0.1:7700", "192.0.2.1:7700") {
		t.Error("a server on loopback accepts a foreign address")
	}
}

func TestTheViewerRunsOnlyItsOwnFiles(t *testing.T) {
	s := waitingPeer(t)
	page, _ := fetch(t, "GET", s.url+"/", "")
	policy := page.Header.Get("Content-Security-Policy")
	if page.StatusCode != http.StatusOK || !strings.Contains(policy, "default-src '") || !strings.Contains(policy, "frame-ancestors 'none'") ||
		strings.Contains(policy, "unsafe") || strings.Contains(policy, "*") {
		t.Errorf("the page got %s with the policy %q", page.Status, policy)
	}
	s.expect("GET /viewer/nothing.js", "", 404, "nothing.js")
	s.expect("POST /", "", 405, "takes GET")
}

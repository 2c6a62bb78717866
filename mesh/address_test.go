package mesh

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestABadAddressIsRefusedWithItsCause(t *testing.T) {
	self, other := "/p2p/"+keyNumber(1).String(), "/p2p/"+keyNumber(2).String()
	for _, c := range []struct{ list, address, cause string }{
		{"listen", "", "want :PORT"},
		{"listen", "4001", "want :PORT"},
		{"listen", ":70000", "from 0 to 65535"},
		{"listen", "example.invalid:1", "must be an IP address"},
		{"listen", "/", "empty"},
		{"listen", "/ip4/127.0.0.1", "then /udp/PORT/quic-v1"},
		{"listen", "/ip4/127.0.0.1/udp/1", "then /udp/PORT/quic-v1"},
		{"listen", "/ip4/127.0.0.1/tcp/1/ws", "then /udp/PORT/quic-v1"},
		{"listen", "/dns4/example.invalid/tcp/1", "can be announced"},
		{"listen", "/ip4/127.0.0.1/tcp/1" + self, "leave out the /p2p part"},
		{"announce", "/ip4/0.0.0.0/tcp/1", "0.0.0.0 cannot be dialled"},
		{"announce", "/ip4/127.0.0.1/tcp/0", "port 0"},
		{"announce", "/ip4/127.0.0.1/tcp/1" + other, "another peer"},
		{"bootstrap", "127.0.0.1:1", "want a multiaddr"},
		{"bootstrap", "/ip4/127.0.0.1/tcp/1", "must end in /p2p/ID"},
		{"bootstrap", "/ip4/127.0.0.1/tcp/1" + other[:20], "p2p"},
		{"bootstrap", "/ip4/127.0.0.1/tcp/1" + self, "this peer"},
		{"bootstrap", "/ip4/127.0.0.1/tcp/1/p2p/QmYyQSo1c1Ym7orWxLYvCrM2EmxFTANf8wXmmE7DWjhx5N", "not an Ed25519 key"},
		{"bootstrap", "/ip4/1\n\x1b[2J/tcp/1" + other, "ip4"},
		{"bootstrap", other, "then /udp/PORT/quic-v1"},
	} {
		var config Config
		*map[string]*[]string{"listen": &config.Listen, "announce": &config.Announce, "bootstrap": &config.Bootstrap}[c.list] = []string{c.address}
		_, err := parseAddresses(config, keyNumber(1).id())
		bad, ok := errors.AsType[*AddressError](err)
		if !ok || !errors.Is(err, errBadAddress) || bad.List != c.list || !strings.Contains(bad.Cause, c.cause) || strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("%s %q: got %v, want one line with %q", c.list, c.address, err, c.cause)
		}
	}
}

func TestOnlyAnAddressBeyondLoopbackOpensTheMesh(t *testing.T) {
	const loopback = "/ip4/127.0.0.1/udp/0/quic-v1 /ip4/127.0.0.1/tcp/0"
	const everywhere = "/ip4/0.0.0.0/udp/0/quic-v1 /ip4/0.0.0.0/tcp/0 /ip6/::/udp/0/quic-v1 /ip6/::/tcp/0"
	other := "/tcp/1/p2p/" + keyNumber(2).String()
	for _, c := range []struct {
		config   Config
		confined bool
		listen   string
	}{
		{Config{}, true, loopback},
		{Config{Listen: []string{"localhost:0"}}, true, loopback},
		{Config{Listen: []string{"[::1]:7"}}, true, "/ip6/::1/udp/7/quic-v1 /ip6/::1/tcp/7"},
		{Config{Bootstrap: []string{"/ip4/127.0.0.2" + other, "/dns4/localhost" + other}}, true, loopback},
		{Config{Listen: []string{":4001"}}, false, strings.ReplaceAll(everywhere, "p/0", "p/4001")},
		{Config{Listen: []string{"/ip4/192.0.2.1/tcp/7"}}, false, "/ip4/192.0.2.1/tcp/7"},
		{Config{Bootstrap: []string{"/ip4/192.0.2.1" + other}}, false, everywhere},
		{Config{Announce: []string{"/dns/example.invalid/tcp/1"}}, false, everywhere},
	} {
		addrs, err := parseAddresses(c.config, keyNumber(1).id())
		must(t, err)
		var listen []string
		for _, l := range addrs.listen {
			listen = append(listen, l.addr.String())
		}
		if got := strings.Join(listen, " "); addrs.confined != c.confined || got != c.listen {
			t.Errorf("%s: confined is %v, listening on %s", fmt.Sprint(c.config.Listen, c.config.Announce, c.config.Bootstrap), addrs.confined, got)
		}
	}
}

func TestOpenRefusesAnIncompleteConfig(t *testing.T) {
	for cause, config := range map[string]Config{
		"private key":        {Handler: &testPeer{}},
		"Handler":            {PrivateKey: testKey(1)},
		"negative":           {PrivateKey: testKey(1), Handler: &testPeer{}, Delay: -1},
		"bad listen address": {PrivateKey: testKey(1), Handler: &testPeer{}, Listen: []string{"here"}},
	} {
		if _, err := Open(config); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

package cli

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/thermocline/thermocline/api"
)

// reach says from how far away an address can be dialled.
type reach int

const (
	thisMachine reach = iota
	theLAN
	theInternet
)

var reachAdvice = [...]string{
	thisMachine: "from this machine only; --listen :4001 opens it to the LAN",
	theLAN:      "from the LAN; for the internet, forward a port and --announce it",
	theInternet: "from the internet",
}

func reachOf(address string) reach {
	parsed, err := multiaddr.NewMultiaddr(address)
	switch {
	case err != nil, manet.IsIPLoopback(parsed), strings.Contains(address, "/localhost/"):
		return thisMachine
	case manet.IsPublicAddr(parsed):
		return theInternet
	default:
		return theLAN
	}
}

// joinAddresses picks the addresses that are worth pasting, the farthest reaching first.
func joinAddresses(addrs []string) []string {
	const most = 4
	best := slices.Clone(addrs)
	slices.SortStableFunc(best, func(a, b string) int { return cmp.Compare(reachOf(b), reachOf(a)) })
	local := slices.IndexFunc(best, func(a string) bool { return reachOf(a) == thisMachine })
	if local >= 0 {
		best = best[:max(local, 1)] // no firewall stands in the way of loopback, so one is enough
	}
	return best[:min(len(best), most)]
}

// readyText tells a person what to type next.
func readyText(ready api.Ready) string {
	program := shellWord(os.Args[0])
	var text strings.Builder
	fmt.Fprintf(&text, "Peer %s is ready. Its control API is at %s\n\n", ready.Peer, ready.API)
	if addrs := joinAddresses(ready.Addrs); len(addrs) > 0 {
		fmt.Fprintf(&text, "Join it (%s):\n  %s run", reachAdvice[reachOf(addrs[0])], program)
		for _, addr := range addrs {
			fmt.Fprintf(&text, " --bootstrap %s", shellWord(addr))
		}
		text.WriteString("\n")
	}
	address := shellWord(strings.TrimPrefix(ready.API, "http://"))
	fmt.Fprintf(&text, "Attach a bot:\n  %s bot --api %s\n", program, address)
	fmt.Fprintf(&text, "See how it fares:\n  %s status --api %s\n\n", program, address)
	return text.String()
}

var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

// shellWord quotes a word for a POSIX shell, if it needs that.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(safeText(word), "'", `'\''`) + "'"
}

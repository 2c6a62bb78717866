package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/thermocline/thermocline/bot"
	"github.com/thermocline/thermocline/internal/endpoint"
)

// addClientFlag adds --api to a command that talks to a running peer.
func addClientFlag(flags *pflag.FlagSet, address *string) {
	flags.StringVar(address, "api", endpoint.Default, "the `address` of the peer's control API, as HOST:PORT or a URL")
}

func (a *app) newClient(address string) (*bot.Client, error) {
	client, err := bot.NewClient(address)
	if err != nil {
		return nil, a.badSetting("api", "%w", err)
	}
	return client, nil
}

// withClientHint adds the way out to the error for an address with no peer.
func withClientHint(err error) error {
	if !errors.Is(err, bot.ErrUnreachable) {
		return err
	}
	return fmt.Errorf("%w\nStart one with '%s run', or pass the address that it printed as --api", err, programName())
}

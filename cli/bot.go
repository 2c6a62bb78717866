package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thermocline/thermocline/api"
	"github.com/thermocline/thermocline/bot"
	"github.com/thermocline/thermocline/config"
)

type botFlags struct {
	api, strategy, script string
	duration              time.Duration
	seed                  uint64
}

func (a *app) botCommand() *cobra.Command {
	var f botFlags
	cmd := &cobra.Command{
		Use:   "bot",
		Short: "Play on a running peer, by a strategy or a script",
		Long: "Play on a running peer, by a strategy or a script.\n\n" +
			"The bot waits for the match to start. When it stops, it waits for its last receipts and prints what became of its inputs.",
		Example: examples("bot --duration 30s", "bot --api 127.0.0.1:7701 --script moves.jsonl --json"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.playBot(cmd, f) },
	}
	flags := cmd.Flags()
	addClientFlag(flags, &f.api)
	flags.StringVar(&f.strategy, "strategy", a.defaultBotStrategy(), "play by the strategy of this `name`: "+strings.Join(a.game.Strategies(), ", "))
	flags.StringVar(&f.script, "script", "", "send the inputs in this JSON Lines `file`, in place of a strategy")
	flags.DurationVar(&f.duration, "duration", 0, "stop after playing so long (default: when the script or the peer ends)")
	flags.Uint64Var(&f.seed, "seed", 1, "the `number` that decides the strategy's random choices")
	_ = cmd.RegisterFlagCompletionFunc("strategy", cobra.FixedCompletions(a.game.Strategies(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (a *app) defaultBotStrategy() string {
	names := a.game.Strategies()
	if len(names) == 0 {
		return ""
	}
	return names[max(slices.Index(names, "wander"), 0)]
}

func (a *app) playBot(cmd *cobra.Command, f botFlags) error {
	if f.duration < 0 {
		return a.badSetting("duration", "%v is negative", f.duration)
	}
	client, err := a.newClient(f.api)
	if err != nil {
		return err
	}
	plan, err := a.botPlan(f)
	if err != nil {
		return err
	}
	tally, err := client.Play(cmd.Context(), plan, bot.Options{Duration: f.duration, Log: a.log})
	if err != nil && tally.Sent == 0 {
		return withClientHint(err)
	}
	return errors.Join(err, a.printTally(tally))
}

// botPlan lets the stronger source choose, so that --script overrides a strategy in the settings file.
func (a *app) botPlan(f botFlags) (bot.Plan, error) {
	script, strategy := a.origins.Source("script"), a.origins.Source("strategy")
	switch {
	case script != config.Default && script == strategy:
		return nil, usagef("%s and %s exclude each other: give one of them", a.origins.Of("strategy"), a.origins.Of("script"))
	case script <= strategy:
		plan, err := bot.Strategy(a.game, f.strategy, f.seed)
		if err != nil {
			return nil, a.badSetting("strategy", "%w", err)
		}
		return plan, nil
	case f.script == "":
		return nil, a.badSetting("script", "the file name is empty")
	}
	plan, err := bot.ReadScript(a.game, f.script)
	if err != nil {
		return nil, usageError{err}
	}
	return plan, nil
}

func (a *app) printTally(tally api.Tally) error {
	if a.json {
		return a.printJSON(tally)
	}
	text := fmt.Sprintf("Inputs: %d sent, %d final, %d dropped", tally.Sent, tally.Final, tally.Dropped)
	if tally.Refused > 0 {
		text += fmt.Sprintf(", %d refused", tally.Refused)
	}
	if tally.Pending > 0 {
		text += fmt.Sprintf(", %d still pending", tally.Pending)
	}
	_, err := fmt.Fprintln(a.stdout, text+".")
	return err
}

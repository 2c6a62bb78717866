package config_test

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/thermocline/thermocline/config"
)

func ExampleApply() {
	flags := pflag.NewFlagSet("peer", pflag.ExitOnError)
	name := flags.String("name", "", "shown to others")
	players := flags.Int("players", 1, "how many start together")
	_ = flags.Parse([]string{"--name", "ann"})

	environment := map[string]string{"THERMOCLINE_NAME": "bob", "THERMOCLINE_PLAYERS": "4"}
	origins, err := config.Apply(flags, func(variable string) string { return environment[variable] }, nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(*name, "from", origins.Of("name"))
	fmt.Println(*players, "from", origins.Of("players"))
	// Output:
	// ann from --name
	// 4 from THERMOCLINE_PLAYERS
}

func ExampleNearest() {
	fmt.Println(config.Nearest("bootstarp", []string{"listen", "bootstrap"}))
	// Output: bootstrap true
}

// Package config fills in a command's flags from the environment and from a settings file.
//
// A setting comes from its flag, else from THERMOCLINE_<NAME>, else from the TOML file that --config names,
// else from the flag's default. The first source that has a setting gives all of it: lists are not merged.
// The flags are the only list of settings, so a new flag needs no code here.
//
// These settings are local to one process. What all peers of a match must share is in its manifest.
// Of the project, the package imports only internal/textfile.
package config

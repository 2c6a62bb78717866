// Package cli is the peer command line, for any game. A game's whole main function is a call of [Main].
//
// It turns flags, environment and settings file into calls of node and bot, and prints what comes back.
// Nothing imports it but a main package. Every command keeps to these rules:
//
//   - Results go to stdout and logs to stderr. Under --json, stdout holds JSON and nothing else.
//   - The exit code is 0 when done or stopped by a signal, 1 when the run failed, and 2 for wrong usage, a
//     wrong setting or a wrong input file.
//   - An error is one or two lines that name the cause and the way out.
//   - Text that others chose reaches the terminal only with its control characters escaped.
package cli

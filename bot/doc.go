// Package bot plays through a peer's control API, with one of a game's strategies or with a script.
//
// A bot is a client like any other. It knows the peer by its address alone, and of the project's public
// packages it imports only api and sim.
//
//   - Every input that a bot sends is accounted for in its [api.Tally].
//   - A strategy that thinks slowly misses states, and is always given the newest.
//   - A script is checked in full before anything is sent.
package bot

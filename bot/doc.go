// Package bot is the Go client of a peer's control API. A [Client] calls the routes, opens the WebSocket as a [Stream],
// or plays by itself: with one of a game's strategies, a script or another program.
//
// A bot is a client like any other. It knows the peer by its address alone, and of the project's public
// packages it imports only api and sim.
//
//   - Every input that a bot sends is accounted for in its [api.Tally].
//   - A strategy that thinks slowly misses states, and is always given the newest.
//   - A command that hangs, floods or dies holds up nothing but itself, and does not outlive the play.
//   - A script is checked in full before anything is sent.
package bot

// Package api holds the JSON types that a peer shows to the outside: the bodies of the control API, the
// messages of its WebSocket, and what the commands print under --json.
//
// It imports only sim, for the types of ticks, players and traces. Scripts and bots are written against these
// names, so a field may be added but never renamed, and a list is [] when empty, never null.
package api

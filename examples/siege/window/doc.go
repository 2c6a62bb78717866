// Package window shows Siege with Ebitengine, and turns the mouse and keys into inputs.
//
// It never changes the world and never waits for the peer. Each frame it takes a
// view and the new effects, and sends what the player did. What it keeps between
// frames, such as the selection, is its own and is never rolled back.
//
// The lockstep analyzer need not run on it, as the rules do not import it.
package window

// Package arena is the built-in game: players run about a square field and throw fireballs at each other, among any number of
// critters. It owns the rules and the bots that play by them, and imports only sim and sim/fmath, as any game would.
//
// Nothing in it runs every tick. Each entity follows a straight course and sleeps until the course ends or an event wakes it.
//
// # Invariants
//
// A fireball hits the first living player, other than its owner, who comes within reach. It works out that tick in advance from
// the players' courses, so a player who takes a new course must wake each fireball whose plan that spoils.
//
// Every product is rounded before it is added to, and only differences of ticks become floats. Any change to the rules that moves a
// bit of the state needs a new version of [Game].
package arena

// Package protocol is one peer's part in agreeing on a match: it gathers the players, keeps the shared clock, sends and
// repairs beats, decides each round, and says which inputs are seen, withdrawn and final.
//
// A [Match] is a pure state machine. [Match.Step] takes the local time and an [Event], and hands back an [Output] of
// plain data. It has no clock, network, goroutine or randomness, so the same code runs on every host. It never runs the
// game: it imports sim for value types only, and an input is opaque bytes to it.
//
// The work is done by parts, each of which owns its state and knows nothing of the Match:
//
//	wire       the packets, and the units of match time
//	roster     who votes in which round
//	lobby      all before tick 0
//	clock      match time
//	inputs     this peer's own inputs, and their receipts
//	beats      getting every member's beats to every peer
//	rounds     from beats to final rounds
//	snapshots  comparing worlds, and passing them on
//
// The Match carries what one part finds to the next, in a fixed order, and alone decides when a beat is signed:
//
//	begin.go     taking up a match: from its start, from a journal or from a snapshot
//	pulse.go     all that is due once a round; beat.go is what goes out, and repair.go asks for what is missing
//	intake.go    what comes in
//	post.go      an input of this peer's
//	finalize.go  from a decided round to final inputs
//	world.go     checkpoints and captures; catchup.go is when a world is fetched, and donors.go from whom
//	entry.go     a joiner's wait for its first world
//	join.go      asking for a seat; leave.go gives it up, and kick.go asks to take another's
//	pause.go     a match without a quorum; successor.go carries it on as a new one, and fork.go comes back from that
//	crossing.go  the way from one match to another, and back if no world comes
//	status.go    what the peer says of itself; finality.go and lag.go keep its figures
//
// Invariants:
//
//   - Rounds become final in order, and only with a certificate. A final round never changes.
//   - The clock never runs backwards, and never enters a round more than 100 after the last final one.
//   - Every accepted input gets one receipt that is pending, and later one that is not.
//   - All that is stored has a bound, whatever other peers send.
package protocol

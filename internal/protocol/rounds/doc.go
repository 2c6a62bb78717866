// Package rounds turns beats into final rounds.
//
// A round takes longer to decide than it lasts, so many are open at once. The [Ledger] runs one [consensus.Instance] for
// each, and hands it the batches and votes that beats carry. An instance knows only digests, so beside it the ledger keeps
// the signed beat behind everything that it has counted. Those beats serve four ends:
//
//   - The ones behind a decision are the round's certificate, which convinces anybody.
//   - A member that has missed some asks for the round, and is sent them. One that is far behind asks for stretches of rounds.
//   - Two that contradict each other are proof that their sender lies.
//   - The ones that this member's votes rest on are its [Pledges], which must outlast a crash.
//
// The package imports retry, roster, wire, consensus and sim's value types. Its invariants:
//
//   - Rounds close in order, and only with a certificate. A closed round never changes.
//   - No round is opened whose roster could still change. Beats that speak of one wait.
//   - The world has seen every batch of a round that closes, and has had every other one withdrawn.
//   - With its pledges restored, a member never contradicts what it signed before a restart.
package rounds

// Package node runs one peer of a match inside a program. [Start] founds or joins a match, [Node.Post] plays,
// and [Node.AppendState] shows the world.
//
// A peer is two pure machines, which make every decision: the match agrees on inputs with the other members,
// and sim's engine runs the game. This package gives them what they lack: a clock, the mesh, and a goroutine each.
//
//	mesh ──► inbox ──────► agreement ──── inputs ────► world ──► AppendState
//	     (signatures)     ▲    │   ▲                     │
//	                   Post    │   └──── checkpoints ────┘
//	                           └──► mesh, receipts
//
// It imports sim, mesh, api and the internal packages of agreement, and knows no game. Its invariants:
//
//   - Agreement never waits for the world, so a heavy frame never delays a vote.
//   - Only a packet whose signature holds reaches the match.
//   - The world has every input that was stamped before the tick to which it advances.
//   - The match goes on whether or not anyone calls the Node, and memory does not grow with its length.
package node

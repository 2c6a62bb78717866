// Package summary judges a whole match from what its peers report: whether they agree, and how each fared.
// The demo and the simulator both end with it, so the two cannot differ in what agreeing means.
//
// It imports api and sim's value types, and has no clock, goroutine or lock. Its invariants:
//
//   - Every report is compared as it comes, with the first one for the same round or tick.
//   - A disagreement is never forgotten.
//   - Memory does not grow with the length of a match: what is over ten minutes of match time older than
//     the newest report is no longer compared.
package summary

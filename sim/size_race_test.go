//go:build race

package sim_test

// The race detector makes each wake ten times dearer, and an engine has no goroutines for it to watch.
const herdSize = 10_000

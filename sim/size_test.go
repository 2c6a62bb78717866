//go:build !race

package sim_test

const herdSize = 100_000

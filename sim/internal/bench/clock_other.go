//go:build !linux

package main

import "time"

var started = time.Now()

// threadTime falls back on the wall's clock.
func threadTime() time.Duration { return time.Since(started) }

// Package flat hands the engine's flat world to the benchmark, which builds its
// baselines on it, without making that part of sim's API. It imports nothing of
// the project: sim fills in [Access] as it starts.
package flat

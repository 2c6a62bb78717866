package control

const (
	MaxBodyBytes = maxBodyBytes
	MaxSockets   = maxSockets
	MaxUndecided = maxUndecided
	MaxWaiters   = maxWaiters
)

var ListenFrom = listenFrom

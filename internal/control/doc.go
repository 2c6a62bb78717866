// Package control serves a peer's control API: JSON over HTTP, and a WebSocket.
//
// It knows the peer only as a [Peer], and imports api, sim's value types and internal/endpoint.
//
//   - It listens on loopback only, and answers no web page but its own.
//   - Every error is an [api.Error], or an [api.ErrorMessage] on the WebSocket.
//   - No client can hold up the peer or another client. Each connection, message, queue and wait has a bound,
//     listed in limits.go.
//   - Receipts are never skipped. States are: a slow reader gets only the newest.
package control

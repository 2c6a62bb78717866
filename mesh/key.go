package mesh

import (
	"fmt"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"
)

// Key is a peer's Ed25519 public key, which is all the identity that it has.
type Key [32]byte

// String returns the key as a libp2p peer id, "12D3KooW…".
func (k Key) String() string { return k.id().String() }

func (k Key) id() peer.ID {
	public, err := crypto.UnmarshalEd25519PublicKey(k[:])
	if err != nil {
		panic(fmt.Sprintf("mesh: 32 bytes are not an Ed25519 key: %v", err))
	}
	id, err := peer.IDFromPublicKey(public)
	if err != nil {
		panic(fmt.Sprintf("mesh: an Ed25519 key has no peer id: %v", err))
	}
	return id
}

// keyOf returns the key that id embeds, or false if id is not an Ed25519 peer's.
func keyOf(id peer.ID) (Key, bool) {
	public, err := id.ExtractPublicKey()
	if err != nil || public.Type() != crypto.Ed25519 {
		return Key{}, false
	}
	raw, err := public.Raw()
	if err != nil {
		return Key{}, false
	}
	return Key(raw), true
}

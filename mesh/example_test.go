package mesh_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"

	"github.com/thermocline/thermocline/mesh"
)

type inbox chan string

func (in inbox) Receive(_ mesh.Key, data []byte) { in <- string(data) }
func (inbox) Connected(mesh.Key)                 {}
func (inbox) Disconnected(mesh.Key)              {}

func open(in inbox, bootstrap []string) *mesh.Mesh {
	_, key, _ := ed25519.GenerateKey(nil)
	m, err := mesh.Open(mesh.Config{PrivateKey: key, Bootstrap: bootstrap, Handler: in})
	if err != nil {
		log.Fatal(err)
	}
	return m
}

// Two peers meet on loopback. One sends to the other, which publishes to all.
func Example() {
	annHears, bobHears := make(inbox, 8), make(inbox, 8)
	ann := open(annHears, nil)
	defer ann.Close()
	bob := open(bobHears, ann.Addrs())
	defer bob.Close()

	contact, err := bob.Join(context.Background())
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(bob.Send(contact, []byte("may I play?")), <-annHears)
	fmt.Println(ann.Publish([]byte("bob is in")), <-bobHears)
	// Output:
	// <nil> may I play?
	// <nil> bob is in
}

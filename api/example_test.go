package api_test

import (
	"encoding/json"
	"os"

	"github.com/thermocline/thermocline/api"
)

func ExampleReceiptMessage() {
	_ = json.NewEncoder(os.Stdout).Encode(api.ReceiptMessage{
		Type:    api.TypeReceipt,
		Ref:     json.RawMessage(`"dodge"`),
		Receipt: api.Receipt{ID: 7, Tick: 12346, Outcome: api.Final},
	})
	// Output: {"type":"receipt","ref":"dodge","id":7,"tick":12346,"outcome":"final"}
}

func ExampleList() {
	_ = json.NewEncoder(os.Stdout).Encode(api.World{Tick: 20})
	// Output: {"tick":20,"entities":[]}
}

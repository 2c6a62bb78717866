package snapshots

import (
	"github.com/thermocline/thermocline/consensus"
	"github.com/thermocline/thermocline/internal/protocol/wire"
)

// finalsBytesPerPacket is the size after which a packet of rounds takes no more.
const finalsBytesPerPacket = 256 << 10

// Since returns the certificates of all of this peer's final rounds from one on, if they are still kept.
type Since func(consensus.Round) ([]wire.Certificate, bool)

// Run returns the certificates of at most so many final rounds from one on, and how many this peer has from there.
type Run func(from consensus.Round, most int) (certificates []wire.Certificate, held int)

// pick returns the beats with the given numbers. It leaves out those that do not exist, which the audit then misses.
func pick(beats []*wire.Beat, numbers []int) (picked []*wire.Beat) {
	for _, number := range numbers {
		if number < len(beats) {
			picked = append(picked, beats[number])
		}
	}
	return picked
}

// beatNumbers numbers the distinct beats of some certificates, as [wire.Finals] does.
type beatNumbers struct {
	beats   []*wire.Beat
	numbers map[[32]byte]int
	bytes   int
}

func numberBeats(certificates []wire.Certificate) *beatNumbers {
	n := &beatNumbers{numbers: map[[32]byte]int{}}
	for _, certificate := range certificates {
		n.add(certificate)
	}
	return n
}

func (n *beatNumbers) add(certificate wire.Certificate) wire.NumberedCertificate {
	return wire.NumberedCertificate{Batches: n.of(certificate.Batches), Votes: n.of(certificate.Votes)}
}

func (n *beatNumbers) of(beats []*wire.Beat) (numbers []int) {
	for _, beat := range beats {
		number, known := n.numbers[beat.Digest()]
		if !known {
			number = len(n.beats)
			n.numbers[beat.Digest()], n.beats = number, append(n.beats, beat)
			n.bytes += len(beat.Bytes())
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// AnswerFinals sends as many of the rounds as are final and kept, and fit a packet.
func (o *Offers) AnswerFinals(asker wire.Key, request wire.FinalsRequest, run Run) {
	answer := wire.Finals{Of: request}
	kept, held := run(request.From-consensus.Round(request.Shared), request.Shared+request.Count)
	if held > request.Shared {
		answer.Held = held - request.Shared
		numbers := numberBeats(kept[:request.Shared])
		sharedBeats, sharedBytes := len(numbers.beats), numbers.bytes
		for _, certificate := range kept[request.Shared:] {
			if numbers.bytes-sharedBytes >= finalsBytesPerPacket {
				break
			}
			answer.Rounds = append(answer.Rounds, numbers.add(certificate))
		}
		answer.Beats = numbers.beats[sharedBeats:]
	}
	o.send(asker, answer)
}

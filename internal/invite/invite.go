package invite

import (
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"unicode"
)

// Bounds of an invite.
const (
	MaxAddrs       = 12
	MaxSecretBytes = 256
	maxBodyBytes   = 4096
)

const (
	version       = "1"
	prefix        = "thermo" + version + "x"
	alphabet      = "abcdefghijklmnopqrstuvwxyz234567"
	sizeBytes     = 2
	checksumBytes = crc32.Size
)

// Why a text is no invite.
var (
	ErrForeign  = errors.New("that is not an invite, which starts with " + prefix + "; copy it from the command that a member printed")
	ErrVersion  = errors.New("the invite is from another version of this program; use the version that its sender runs")
	ErrCut      = errors.New("the invite is cut short; copy all of it")
	ErrMistyped = errors.New("the invite is mistyped or damaged; copy it again")
)

var (
	letters   = base32.NewEncoding(alphabet).WithPadding(base32.NoPadding)
	anyPrefix = regexp.MustCompile(`^thermo[0-9]+x`)
)

// Invite says where to find one member, and how to be let in.
type Invite struct {
	Addrs  []string // from 1 to MaxAddrs multiaddrs, which all end in the same /p2p/ID
	Secret string   // empty for an open match
}

// Encode returns the text to hand out.
func (i Invite) Encode() (string, error) {
	body, err := i.body()
	if err != nil {
		return "", err
	}
	return seal(body), nil
}

func seal(body []byte) string {
	data := append(binary.BigEndian.AppendUint16(nil, uint16(len(body)+checksumBytes)), body...)
	return prefix + letters.EncodeToString(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

// Resembles reports whether text starts as an invite does, and so may hold a secret.
func Resembles(text string) bool { return anyPrefix.MatchString(tidy(text)) }

// Parse undoes [Invite.Encode]. It forgives what a chat or a mail adds: line breaks, capitals, and quotes or
// punctuation at the ends.
func Parse(text string) (Invite, error) {
	text = tidy(text)
	rest, ok := strings.CutPrefix(text, prefix)
	switch {
	case ok:
	case anyPrefix.MatchString(text):
		return Invite{}, ErrVersion
	case text != "" && strings.HasPrefix(prefix, text):
		return Invite{}, ErrCut
	default:
		return Invite{}, ErrForeign
	}
	body, err := unseal(rest)
	if err != nil {
		return Invite{}, err
	}
	return readBody(body)
}

func tidy(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) })
}

func unseal(text string) ([]byte, error) {
	const groupLetters = 8 // the fewest that make whole bytes
	if at := strings.IndexFunc(text, func(r rune) bool { return !strings.ContainsRune(alphabet, r) }); at >= 0 {
		return nil, fmt.Errorf("%w (character %d cannot be right)", ErrMistyped, len(prefix)+at+1)
	}
	if len(text) < groupLetters {
		return nil, ErrCut
	}
	head, _ := letters.DecodeString(text[:groupLetters]) // they are all of the alphabet
	size := sizeBytes + int(binary.BigEndian.Uint16(head))
	switch want := letters.EncodedLen(size); {
	case size < sizeBytes+checksumBytes || size > sizeBytes+maxBodyBytes+checksumBytes || len(text) > want:
		return nil, ErrMistyped
	case len(text) < want:
		return nil, fmt.Errorf("%w (it has %d of %d characters)", ErrCut, len(prefix)+len(text), len(prefix)+want)
	}
	data, _ := letters.DecodeString(text)
	body := data[sizeBytes : size-checksumBytes]
	if seal(body) != prefix+text { // also for the spare bits of the last letter
		return nil, ErrMistyped
	}
	return body, nil
}

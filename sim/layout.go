package sim

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"
)

// layout is how a plain type lies in memory. The engine holds values as whole
// words with all padding zero, so that equal values have equal words, and packs
// them without padding for anything that leaves the process.
type layout struct {
	*shape
	words      int
	packedSize int
	runs       []byteRun // the bytes that are not padding
	padded     []wordMask
	floats32   []uintptr
	floats64   []uintptr
	bools      []uintptr
}

type byteRun struct{ start, end uintptr }

type wordMask struct {
	word int
	keep uint64
}

func layoutOf[T any]() *layout {
	t := reflect.TypeFor[T]()
	l := &layout{shape: shapeOf(t, t.String()), words: int(t.Size()+7) / 8}
	l.add(l.shape, 0)
	keep := make([]uint64, l.words)
	for _, run := range l.runs {
		for i := run.start; i < run.end; i++ {
			bytesOf(keep)[i] = 0xff
		}
	}
	for word, mask := range keep {
		if mask != math.MaxUint64 {
			l.padded = append(l.padded, wordMask{word, mask})
		}
	}
	return l
}

func (l *layout) add(s *shape, offset uintptr) {
	switch s.typ.Kind() {
	case reflect.Array, reflect.Struct:
		for i := range s.parts() {
			if s.elem == nil && s.fields[i].goName == "_" {
				continue // Go need not copy a blank field, so it is padding
			}
			part, at := s.part(i)
			l.add(part, offset+at)
		}
		return
	case reflect.Float32:
		l.floats32 = append(l.floats32, offset)
	case reflect.Float64:
		l.floats64 = append(l.floats64, offset)
	case reflect.Bool:
		l.bools = append(l.bools, offset)
	default:
	}
	size := s.typ.Size()
	l.packedSize += int(size)
	if last := len(l.runs) - 1; last >= 0 && l.runs[last].end == offset {
		l.runs[last].end += size
	} else {
		l.runs = append(l.runs, byteRun{offset, offset + size})
	}
}

// seal zeroes the padding of a value that game code wrote. It refuses a NaN,
// whose bits depend on the processor.
func (l *layout) seal(value []uint64) error {
	for _, m := range l.padded {
		value[m.word] &= m.keep
	}
	p := pointerTo(value)
	for _, offset := range l.floats32 {
		if *(*uint32)(unsafe.Add(p, offset))<<1 > 0xff<<24 {
			return l.invalid(offset, "NaN")
		}
	}
	for _, offset := range l.floats64 {
		if math.IsNaN(*(*float64)(unsafe.Add(p, offset))) {
			return l.invalid(offset, "NaN")
		}
	}
	return nil
}

func (l *layout) invalid(offset uintptr, what string) error {
	return fmt.Errorf("%s%s is %s", l.typ, l.pathTo(offset), what)
}

// pack appends a value's fields in order, little-endian.
func (l *layout) pack(dst []byte, value []uint64) []byte {
	raw := bytesOf(value)
	for _, run := range l.runs {
		dst = append(dst, raw[run.start:run.end]...)
	}
	return dst
}

// unpack reverses pack, for packedSize bytes from anywhere.
func (l *layout) unpack(value []uint64, packed []byte) error {
	raw := bytesOf(value)
	for _, run := range l.runs {
		packed = packed[copy(raw[run.start:run.end], packed):]
	}
	for _, offset := range l.bools {
		if raw[offset] > 1 {
			return l.invalid(offset, "neither true nor false")
		}
	}
	return l.seal(value)
}

// nothing stands in for the memory of a value of size zero.
var nothing uint64

func pointerTo(value []uint64) unsafe.Pointer {
	if len(value) == 0 {
		return unsafe.Pointer(&nothing) //nolint:gosec // never read or written
	}
	return unsafe.Pointer(&value[0]) //nolint:gosec // plain words
}

func valueOf[T any](value []uint64) *T { return (*T)(pointerTo(value)) }

func bytesOf(value []uint64) []byte { return unsafe.Slice((*byte)(pointerTo(value)), 8*len(value)) } //nolint:gosec // the same memory

package sim

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

func (s *shape) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(s.typ, p).Elem() }

// option returns the parts of the Option at p.
func (s *shape) option(p unsafe.Pointer) (value *shape, set *bool) {
	return s.fields[0].shape, (*bool)(unsafe.Add(p, s.fields[1].offset))
}

func (s *shape) appendJSON(dst []byte, p unsafe.Pointer) []byte {
	switch s.form {
	case formObject:
		return append(s.appendMembers(append(dst, '{'), p), '}')
	case formList:
		dst = append(dst, '[')
		for i := range s.parts() {
			part, offset := s.part(i)
			dst = part.appendJSON(appendComma(dst), unsafe.Add(p, offset))
		}
		return append(dst, ']')
	case formOption:
		if value, set := s.option(p); *set {
			return value.appendJSON(dst, p)
		}
	case formText:
		if text, err := s.at(p).Interface().(encoding.TextMarshaler).MarshalText(); err == nil {
			return appendString(dst, string(text))
		}
	case formScalar:
		return appendScalar(dst, s.at(p))
	}
	return append(dst, "null"...)
}

// appendMembers adds a struct's fields to an object that is open in dst.
func (s *shape) appendMembers(dst []byte, p unsafe.Pointer) []byte {
	for _, f := range s.fields {
		if f.inline {
			dst = f.appendMembers(dst, unsafe.Add(p, f.offset))
		}
		if f.jsonName == "" {
			continue
		}
		at := unsafe.Add(p, f.offset)
		if f.form == formOption {
			if _, set := f.option(at); !*set {
				continue
			}
		}
		dst = f.appendJSON(append(appendString(appendComma(dst), f.jsonName), ':'), at)
	}
	return dst
}

// appendComma separates an item from the one before it, if there is one.
func appendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

func appendScalar(dst []byte, v reflect.Value) []byte {
	switch {
	case v.CanInt():
		return strconv.AppendInt(dst, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(dst, v.Uint(), 10)
	case !v.CanFloat():
		return strconv.AppendBool(dst, v.Bool())
	}
	size, format := math.Abs(v.Float()), byte('f')
	if !(size <= math.MaxFloat64) {
		return append(dst, "null"...)
	}
	if size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, v.Float(), format, -1, v.Type().Bits())
}

func appendString(dst []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) }) {
		quoted, _ := json.Marshal(text) // a string always marshals
		return append(dst, quoted...)
	}
	return append(append(append(dst, '"'), text...), '"')
}

// parseJSON sets the value at p. Unlike encoding/json it refuses null, unknown
// or miscased keys, and lists of the wrong length.
func (s *shape) parseJSON(p unsafe.Pointer, text []byte) error {
	if string(bytes.TrimSpace(text)) == "null" {
		return fmt.Errorf("want %s, not null", s.wanted())
	}
	switch s.form {
	case formObject:
		_, err := s.parseObject(p, text)
		return err
	case formList:
		return s.parseList(p, text)
	case formOption:
		value, set := s.option(p)
		*set = true
		return value.parseJSON(p, text)
	default:
		if json.Unmarshal(text, s.at(p).Addr().Interface()) != nil {
			return errors.New("want " + s.wanted())
		}
		return nil
	}
}

func (s *shape) parseList(p unsafe.Pointer, text []byte) error {
	var items []json.RawMessage
	if json.Unmarshal(text, &items) != nil || len(items) != s.parts() {
		return errors.New("want " + s.wanted())
	}
	for i, item := range items {
		part, offset := s.part(i)
		if err := part.parseJSON(unsafe.Add(p, offset), item); err != nil {
			return err
		}
	}
	return nil
}

func (s *shape) parseObject(p unsafe.Pointer, text []byte) (keys int, err error) {
	var object map[string]json.RawMessage
	if json.Unmarshal(text, &object) != nil || object == nil {
		return 0, errors.New("want one JSON object")
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		f, ok := s.member(key)
		if !ok {
			return 0, fmt.Errorf("unknown field %.40q: the fields are %s", key, strings.Join(s.memberNames(), ", "))
		}
		if err := f.parseJSON(unsafe.Add(p, f.offset), object[key]); err != nil {
			return 0, fmt.Errorf("%s: %w", key, err)
		}
	}
	return len(object), nil
}

func (s *shape) member(name string) (field, bool) {
	for _, f := range s.members() {
		if f.jsonName == name {
			return f, true
		}
	}
	return field{}, false
}

func (s *shape) memberNames() []string {
	var names []string
	for _, f := range s.members() {
		names = append(names, f.jsonName)
	}
	return names
}

// wanted describes the JSON that s accepts, for error messages.
func (s *shape) wanted() string {
	switch kind := s.typ.Kind(); {
	case s.form == formOption:
		return s.fields[0].wanted()
	case s.form == formObject:
		return "an object"
	case s.form == formList:
		return fmt.Sprintf("a list of %d values", s.parts())
	case s.form == formText:
		return "text that is a valid " + s.typ.Name()
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "a number that fits " + kind.String()
	default:
		return "a whole number that fits " + kind.String()
	}
}

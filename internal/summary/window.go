package summary

// window keeps a value for each of the newest size numbers, from 0. It grows to that size as it is used.
type window[T any] struct {
	size  int64
	slots []slot[T]
}

type slot[T any] struct {
	number int64
	value  T
}

// at returns the value of a number, which is zero at first, or nil if a newer number has taken its place.
func (w *window[T]) at(number int64) *T {
	index := int(number % w.size)
	if missing := index + 1 - len(w.slots); missing > 0 {
		w.slots = append(w.slots, make([]slot[T], missing)...)
	}
	s := &w.slots[index]
	if s.number > number {
		return nil
	}
	if s.number < number {
		*s = slot[T]{number: number}
	}
	return &s.value
}

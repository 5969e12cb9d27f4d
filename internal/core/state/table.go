package state

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/tapeweir/tapeweir/internal/store/schema"
)

// Table maps keys to immutable values.
type Table[K comparable, V any] struct {
	state *State
	rows  rows[K, V]
	// encode and decode turn a row into its stored form and back. A nil value is a deletion.
	encode func(buf *bytes.Buffer, key K, value *V)
	decode func(*schema.Decoder) (K, *V, error)
	// stamp fills in what only this process knows of a new value.
	stamp func(old, value V, at Window) V
	// index keeps derived data in step. A missing value is nil.
	index func(key K, old, value *V)
}

// table is what replaying, snapshots and cloning need of any Table.
type table interface {
	replay(*schema.Decoder) error
	// encodeAll calls next after each row, and stops if that returns false.
	encodeAll(buf *bytes.Buffer, next func() bool)
	// copyFrom takes the rows of a table of the same kind.
	copyFrom(table)
}

func (t *Table[K, V]) init(s *State) { t.state, t.rows = s, newRows[K, V](1) }

// Get returns the value at key.
func (t *Table[K, V]) Get(key K) (V, bool) { return t.rows.get(key) }

// Len counts the rows.
func (t *Table[K, V]) Len() int { return t.rows.count }

// All yields the rows in no order.
func (t *Table[K, V]) All() iter.Seq2[K, V] { return t.rows.all }

// Sorted returns the values of t in the order of their keys.
func Sorted[K cmp.Ordered, V any](t *Table[K, V]) []V {
	keys := make([]K, 0, t.Len())
	for key := range t.rows.all {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	values := make([]V, len(keys))
	for i, key := range keys {
		values[i] = t.rows.at(key)
	}
	return values
}

// ByKey returns the values of m in the order of their keys. It is never nil.
func ByKey[K cmp.Ordered, V any](m map[K]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

// Put sets the value at key.
func (t *Table[K, V]) Put(key K, value V) {
	t.encode(&t.state.pending, key, &value)
	t.set(key, &value)
}

// Delete removes key.
func (t *Table[K, V]) Delete(key K) {
	if _, ok := t.rows.get(key); ok {
		t.encode(&t.state.pending, key, nil)
		t.set(key, nil)
	}
}

// set changes a row, or with nil removes it. That can be undone, and is not
// recorded for the journal.
func (t *Table[K, V]) set(key K, value *V) {
	was, had := t.rows.get(key)
	if value != nil && t.stamp != nil {
		*value = t.stamp(was, *value, t.state.at)
	}
	old := when(had, was)
	t.swap(key, old, value)
	t.state.undo = append(t.state.undo, func() { t.swap(key, value, old) })
}

// when returns the address of a copy of value, or nil if it is not present.
func when[V any](present bool, value V) *V {
	if !present {
		return nil
	}
	return new(value)
}

func (t *Table[K, V]) swap(key K, old, value *V) {
	t.rows.set(key, value)
	if t.index != nil {
		t.index(key, old, value)
	}
}

func (t *Table[K, V]) replay(dec *schema.Decoder) error {
	key, value, err := t.decode(dec)
	if err == nil {
		t.set(key, value)
	}
	return err
}

func (t *Table[K, V]) encodeAll(buf *bytes.Buffer, next func() bool) {
	for key, value := range t.rows.all {
		if t.encode(buf, key, &value); !next() {
			return
		}
	}
}

func (t *Table[K, V]) copyFrom(other table) {
	if other, ok := other.(*Table[K, V]); ok {
		t.rows = other.rows.clone()
	}
}

// Value is a table of one row.
type Value[V any] struct{ table Table[uint8, V] }

// Get returns the value, which is zero until it is first put.
func (v *Value[V]) Get() V { return v.table.rows.at(0) }

// Put replaces the value.
func (v *Value[V]) Put(value V) { v.table.Put(0, value) }

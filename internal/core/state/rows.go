package state

import (
	"hash/maphash"
	"maps"
	"slices"
)

// A table of more than fewRows is cut into so many parts.
const fewRows, manyParts = 16 << 10, 2048

var partSeed = maphash.MakeSeed()

// rows is a map that is quick to clone however large it is. Clones share its parts,
// and the original copies each part when it first changes it.
type rows[K comparable, V any] struct {
	parts []part[K, V]
	count int
}

type part[K comparable, V any] struct {
	rows   map[K]V
	shared bool
}

func newRows[K comparable, V any](parts int) rows[K, V] {
	r := rows[K, V]{parts: make([]part[K, V], parts)}
	for i := range r.parts {
		r.parts[i].rows = map[K]V{}
	}
	return r
}

func (r *rows[K, V]) partOf(key K) *part[K, V] {
	if len(r.parts) == 1 {
		return &r.parts[0]
	}
	return &r.parts[maphash.Comparable(partSeed, key)%manyParts]
}

func (r *rows[K, V]) get(key K) (V, bool) {
	value, ok := r.partOf(key).rows[key]
	return value, ok
}

// at returns the value at key, or the zero value.
func (r *rows[K, V]) at(key K) V { return r.partOf(key).rows[key] }

// set removes the row if value is nil.
func (r *rows[K, V]) set(key K, value *V) {
	p := r.partOf(key)
	if p.shared {
		*p = part[K, V]{rows: maps.Clone(p.rows)}
	}
	r.count -= len(p.rows)
	if value != nil {
		p.rows[key] = *value
	} else {
		delete(p.rows, key)
	}
	if r.count += len(p.rows); r.count > fewRows && len(r.parts) == 1 {
		cut := newRows[K, V](manyParts)
		for key, value := range r.all {
			cut.set(key, &value)
		}
		*r = cut
	}
}

func (r *rows[K, V]) all(yield func(K, V) bool) {
	for _, p := range r.parts {
		for key, value := range p.rows {
			if !yield(key, value) {
				return
			}
		}
	}
}

// clone returns a copy that may only be read.
func (r *rows[K, V]) clone() rows[K, V] {
	for i := range r.parts {
		r.parts[i].shared = true
	}
	return rows[K, V]{slices.Clone(r.parts), r.count}
}

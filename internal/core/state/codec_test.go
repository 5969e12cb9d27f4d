package state

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/internal/store/schema"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

// local names the fields that only one process knows.
var local = []string{"Space.ReadAt", "Space.ProbedAt", "Mount.Heard"}

// fill gives every field below v a value of its own.
func fill(v reflect.Value, next *int64) {
	*next++
	switch n := *next%100 + 1; {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(n, n).UTC()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if f := v.Type().Field(i); f.IsExported() && !slices.Contains(local, v.Type().Name()+"."+f.Name) {
				fill(v.Field(i), next)
			}
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), next)
	case v.Kind() == reflect.Array:
		fill(v.Index(0), next)
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, next)
		fill(value, next)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("text", n))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(n).Convert(v.Type()))
	}
}

func roundTrip[K comparable, V any](t *testing.T, table *Table[K, V]) {
	t.Helper()
	var key K
	var value V
	var next int64
	fill(reflect.ValueOf(&key).Elem(), &next)
	fill(reflect.ValueOf(&value).Elem(), &next)
	var buf bytes.Buffer
	table.encode(&buf, key, &value)
	dec := schema.NewDecoder(&buf)
	testenv.Must(t, dec.Decode(new(schema.Kind)))
	gotKey, got, err := table.decode(dec)
	if err != nil || gotKey != key || !reflect.DeepEqual(*got, value) {
		t.Errorf("stored %+v\n   got %+v, %v", value, got, err)
	}
}

// TestEveryFieldIsStored fails for a field that was added here and not to the schema.
func TestEveryFieldIsStored(t *testing.T) {
	s := New()
	roundTrip(t, &s.Config.table)
	roundTrip(t, &s.Totals.table)
	roundTrip(t, &s.Spaces)
	roundTrip(t, &s.Blockages)
	roundTrip(t, &s.Tapes)
	roundTrip(t, &s.Drives)
	roundTrip(t, &s.Setbacks)
	roundTrip(t, &s.Tries)
	roundTrip(t, &s.Mounts)
	roundTrip(t, &s.Requests)
	roundTrip(t, &s.Tokens)
	roundTrip(t, &s.Staged)
	roundTrip(t, &s.Pins)
	roundTrip(t, &s.Gone)
}

// Package configfile reads and writes a site's configuration as a file. The keys
// are those of the HTTP API, in TOML or JSON.
package configfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/input/table"
	"github.com/tapeweir/tapeweir/internal/input/units"
)

// Format is the version of the file.
const Format = 1

// maxBytes is above the largest site's file.
const maxBytes = 4 << 20

// item is a disk system, policy or group, before its values are checked.
type item = map[string]any

type document struct {
	Format      int    `json:"format" toml:"format"`
	DiskSystems []item `json:"diskSystems" toml:"diskSystems,omitempty"`
	Policies    []item `json:"policies" toml:"policies,omitempty"`
	Groups      []item `json:"groups" toml:"groups,omitempty"`
}

// quantity is how a key that counts bytes is written with a unit.
type quantity struct {
	parse  func(string) (int64, error)
	suffix string
}

var (
	size       = quantity{parse: units.ParseSize}
	quantities = map[string]quantity{"keepFree": size, "blockSize": size, "minBytes": size, "maxPinned": size, "otherWriters": {units.ParseRate, "/s"}}
)

// Read reads a file. Its errors name the line or the item, and are
// [api.ErrInvalid] or [api.ErrLimit] unless they are r's own.
func Read(r io.Reader) (config api.Config, err error) {
	text, err := io.ReadAll(io.LimitReader(table.Decode(r), maxBytes+1))
	if err != nil {
		return config, err
	}
	if len(text) > maxBytes {
		return config, api.ErrLimit.Errorf("it is longer than %d bytes", maxBytes)
	}
	doc, err := parse(text)
	switch {
	case doc.Format > Format:
		return config, api.ErrInvalid.Errorf("it has format %d, and this Tapeweir reads up to %d: upgrade it", doc.Format, Format)
	case err != nil:
		return config, err
	case len(doc.DiskSystems)+len(doc.Policies)+len(doc.Groups) == 0:
		return config, api.ErrInvalid.Errorf("it defines no diskSystems, policies or groups")
	}
	return config, cmp.Or(
		decodeAll("diskSystems", doc.DiskSystems, &config.DiskSystems),
		decodeAll("policies", doc.Policies, &config.Policies),
		decodeAll("groups", doc.Groups, &config.Groups))
}

func parse(text []byte) (doc document, err error) {
	var top item
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		err = placeJSON(text, cmp.Or(decodeJSON(text, &top), decodeJSON(text, &doc)))
		if err == nil {
			err = checkRepeats(text, newDecoder(text))
		}
	} else {
		err = placeTOML(text, cmp.Or(toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&doc), toml.Unmarshal(text, &top)))
	}
	// Of two spellings of a list, both decoders would drop one without a word.
	if _, wrong := respell[document](top); wrong != nil && api.KindOf(err) == "" {
		err = wrong
	}
	if err != nil {
		err = api.ErrInvalid.Errorf("%v", err)
	}
	return doc, err
}

// checkRepeats refuses a key that an object has twice, of which decoding keeps only the
// last. The decoder stands before a value of text, which is valid JSON.
func checkRepeats(text []byte, decoder *json.Decoder) error {
	opener, _ := decoder.Token()
	if _, nested := opener.(json.Delim); !nested {
		return nil
	}
	for seen := map[json.Token]bool{}; decoder.More(); {
		if opener == json.Delim('{') {
			key, _ := decoder.Token()
			if seen[key] {
				return table.AtLine(lineAt(text, decoder.InputOffset()), fmt.Errorf("the key %.80q is given twice", key))
			}
			seen[key] = true
		}
		if err := checkRepeats(text, decoder); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

// respell gives keys the letter case that they have in T.
func respell[T any](given item) (item, error) {
	var known []string
	for field := range reflect.TypeFor[T]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, key)
	}
	spelt, first := item{}, map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, key) })
		if i < 0 {
			return nil, fmt.Errorf("unknown key %.80q; there are %s", key, strings.Join(known, ", "))
		}
		if other, twice := first[known[i]]; twice {
			return nil, fmt.Errorf("%q and %q are the same key; write it as %s only", other, key, known[i])
		}
		spelt[known[i]], first[known[i]] = given[key], key
	}
	return spelt, nil
}

// newDecoder refuses unknown keys, and keeps large numbers exact.
func newDecoder(text []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	return decoder
}

func decodeJSON[T any](text []byte, into *T) error {
	decoder := newDecoder(text)
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the closing brace")
	}
	return nil
}

func decodeAll[T any](list string, items []item, into *[]T) error {
	*into = make([]T, len(items))
	for i, it := range items {
		if err := decodeItem(it, &(*into)[i]); err != nil {
			return api.ErrInvalid.Errorf("%s, item %d%s: %v", list, i+1, nameOf(it), err)
		}
	}
	return nil
}

// decodeItem takes one key at a time, so that an error can name it.
func decodeItem[T any](given item, into *T) error {
	it, err := respell[T](given)
	switch {
	case err != nil:
		return err
	case it["name"] == nil:
		return errors.New("it has no name")
	case it["keepFree"] != nil && it["keepFreePercent"] != nil:
		return errors.New("give keepFree or keepFreePercent, not both")
	}
	for _, key := range slices.Sorted(maps.Keys(it)) {
		setting, err := plainSetting(key, it[key])
		if err == nil {
			err = convert(setting, into)
		}
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("it cannot be this %s; write %s", wrong.Value, formOf(key, wrong.Type))
		}
		if err != nil {
			return fmt.Errorf("%.80s: %w", key, err)
		}
	}
	return nil
}

// plainSetting gives a value with a unit as the API takes it.
func plainSetting(key string, value any) (item, error) {
	text, isText := value.(string)
	switch q, counts := quantities[key]; {
	case key == "keepFree" && strings.Contains(text, "%"):
		percent, err := units.ParsePercent(text)
		return item{"keepFreePercent": percent}, err
	case isText && counts:
		n, err := q.parse(text)
		return item{key: n}, err
	case isText && durations[key]:
		d, err := units.ParseDuration(text)
		return item{key: api.Duration(d)}, err
	}
	return item{key: value}, nil
}

var durations = map[string]bool{"reportDelay": true, "refresh": true, "pause": true, "minAge": true}

// convert copies between two types by their JSON keys.
func convert[From, To any](from From, to *To) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return decodeJSON(text, to)
}

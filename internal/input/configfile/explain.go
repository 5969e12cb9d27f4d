package configfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tapeweir/tapeweir/internal/input/table"
)

// placeTOML gives an error its line, where it has one.
func placeTOML(text []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return table.AtLine(line, fmt.Errorf("unknown key %.80q; there are diskSystems, policies and groups", strings.Join(unknown.Errors[0].Key(), ".")))
	}
	malformed, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := malformed.Position()
	// The rest of such a message names Go's types.
	cause, _, mistyped := strings.Cut(strings.TrimPrefix(err.Error(), "toml: "), " into struct field")
	if mistyped {
		cause += " here; format is a number, and each item begins with a line such as [[policies]]"
	}
	if lines := bytes.Split(text, []byte("\n")); line <= len(lines) && bytes.ContainsAny(lines[line-1], "“”‘’\u00a0") {
		cause += "; the line has curly quotes or a no-break space: type plain ones"
	}
	return table.AtLine(line, errors.New(cause))
}

// placeJSON gives an error its line, where it has one.
func placeJSON(text []byte, err error) error {
	if malformed, ok := errors.AsType[*json.SyntaxError](err); ok {
		return table.AtLine(lineAt(text, max(malformed.Offset-1, 0)), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return table.AtLine(lineAt(text, wrong.Offset), fmt.Errorf("%s: it cannot be this %s", wrong.Field, wrong.Value))
	}
	return err
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n"))
}

// nameOf is an item's name as errors show it, or empty.
func nameOf(it item) string {
	for key, name := range it {
		if strings.EqualFold(key, "name") {
			return fmt.Sprintf(" (%.80v)", name)
		}
	}
	return ""
}

// formOf says how the value of a key is written.
func formOf(key string, t reflect.Type) string {
	switch kind := t.Kind(); {
	case durations[key]:
		return `a duration in quotes, such as "15m"`
	case quantities[key].parse != nil:
		return `a size in quotes, such as "80GB` + quantities[key].suffix + `"`
	case kind == reflect.String:
		return "text in quotes"
	case kind == reflect.Bool:
		return "true or false, without quotes"
	case kind == reflect.Map:
		return "a table"
	case kind == reflect.Float64:
		return "a number, without quotes"
	}
	return "a whole number, without quotes"
}

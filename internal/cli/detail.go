package cli

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// readableDetail shows the JSON of an action as key=value pairs. It goes token by
// token, since a record keeps only the start of a long body.
func readableDetail(detail string) string {
	decoder := json.NewDecoder(strings.NewReader(detail))
	decoder.UseNumber()
	text, err := readableValue(decoder, true)
	if err != nil && text != "" {
		return text + " ..."
	}
	return text
}

func readableValue(decoder *json.Decoder, bare bool) (string, error) {
	token, err := decoder.Token()
	switch token := token.(type) {
	case nil:
		return "", err
	case json.Delim:
		text, err := readableMembers(decoder, token == '{')
		if !bare {
			text = "[" + text + "]"
		}
		return text, err
	case string:
		if quoted := strconv.Quote(token); token == "" || strings.ContainsAny(quoted, ` ,\`) {
			return quoted, nil
		}
	}
	return fmt.Sprint(token), nil
}

// readableMembers reads the rest of an object or a list.
func readableMembers(decoder *json.Decoder, object bool) (text string, err error) {
	var members []string
	separator := ", "
	for err == nil && decoder.More() {
		var key, value string
		if object {
			separator = " "
			if key, err = readableValue(decoder, true); err != nil {
				break
			}
		}
		// A call's body stands beside the parts of its path, whose keys are Go's names.
		if value, err = readableValue(decoder, !object || key == "Body"); value == "" {
			continue
		}
		if object && key != "Body" {
			if key == "ID" || key == "VID" || key == "Name" || key == "Prefix" {
				key = strings.ToLower(key)
			}
			value = key + "=" + value
		}
		members = append(members, value)
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return strings.Join(members, separator), err
}

package api

import (
	"slices"
	"strings"
)

// Abilities say which tapes a drive can take. An empty field means any.
type Abilities struct {
	// Location names the library that the drive is in.
	Location string `json:"location,omitempty"`
	// Reads lists the media that it reads, such as LTO-9 and 3592-JE.
	Reads []string `json:"reads,omitempty"`
}

// Takes reports whether a drive can take a tape of some media at some location.
// Where either is unknown, the drive may try.
func (a Abilities) Takes(media, location string) bool {
	return (media == "" || len(a.Reads) == 0 || slices.Contains(a.Reads, media)) &&
		(location == "" || a.Location == "" || a.Location == location)
}

// Kind is the same text for drives with the same abilities.
func (a Abilities) Kind() string { return a.Location + " " + strings.Join(a.Reads, " ") }

// TapeChange changes some tapes, all or none. An absent field keeps its value,
// and an empty Media or Location means unknown.
type TapeChange struct {
	VIDs  []string  `json:"vids" maxItems:"100000"`
	State TapeState `json:"state,omitempty" enum:"active,disabled,broken"`
	// Reason goes with State.
	Reason   string  `json:"reason,omitempty"`
	Media    *string `json:"media,omitempty"`
	Location *string `json:"location,omitempty"`
}

// ChangedTapes answers a [TapeChange].
type ChangedTapes struct {
	Tapes []Tape `json:"tapes"`
	// Unknown lists the VIDs that were in no catalogue, queue or robot. They were
	// changed all the same.
	Unknown []string `json:"unknown,omitempty"`
}

// Inventory tells of tapes that a drive's robot has.
type Inventory struct {
	Drive string     `json:"drive"`
	Tapes []SeenTape `json:"tapes"`
}

// SeenTape is a tape in a robot. Media is empty if its barcode does not tell.
type SeenTape struct {
	VID string `json:"vid"`
	// Barcode is the VID with the characters that give the media. It names the tape too.
	Barcode string `json:"barcode,omitempty"`
	Media   string `json:"media,omitempty"`
}

// Location is a library, or any other place where drives and tapes are.
type Location struct {
	Name string `json:"name"`
	// Paused is true while no tape is to be mounted there. Mounted tapes finish.
	Paused bool   `json:"paused"`
	Reason string `json:"reason,omitempty"`
	// Drives and Tapes count those known to be there. A change ignores them.
	Drives int `json:"drives,omitempty"`
	Tapes  int `json:"tapes,omitempty"`
}

package schema

import "time"

// Setback is keyed by the VID of its tape.
type Setback struct {
	Failures  []MountFailure `cbor:"1,keyasint,omitempty"`
	MissingAt []string       `cbor:"2,keyasint,omitempty"`
	Runs      int            `cbor:"3,keyasint,omitempty"`
	Resume    int64          `cbor:"4,keyasint,omitempty"`
	Disabled  bool           `cbor:"5,keyasint,omitempty"`
	Backoff   Backoff        `cbor:"6,keyasint,omitzero"`
	Cause     string         `cbor:"7,keyasint,omitempty"`
	Changed   time.Time      `cbor:"8,keyasint"`
}

// MountFailure is a mount in which something could not be read.
type MountFailure struct {
	Drive string `cbor:"1,keyasint"`
	Whole bool   `cbor:"2,keyasint,omitempty"`
}

// Strike is a tape of which a drive has read nothing.
type Strike struct {
	VID      string `cbor:"1,keyasint"`
	Hardware bool   `cbor:"2,keyasint,omitempty"`
	Proven   bool   `cbor:"3,keyasint,omitempty"`
}

// Backoff is a wait.
type Backoff struct {
	Since time.Time `cbor:"1,keyasint"`
	For   int64     `cbor:"2,keyasint"`
}

// Tally is how the reads of one mount have gone.
type Tally struct {
	Read     bool   `cbor:"1,keyasint,omitempty"`
	Failed   bool   `cbor:"2,keyasint,omitempty"`
	Hardware bool   `cbor:"3,keyasint,omitempty"`
	Run      int    `cbor:"4,keyasint,omitempty"`
	RunEnd   int64  `cbor:"5,keyasint,omitempty"`
	Cause    string `cbor:"6,keyasint,omitempty"`
	RunBlock int64  `cbor:"7,keyasint,omitempty"`
}

// FileKey is the key of a pending file's tries.
type FileKey struct {
	_       struct{} `cbor:",toarray"`
	Request uint64
	Index   uint32
}

// Try is the failures of one copy of a file in one drive.
type Try struct {
	VID    string `cbor:"1,keyasint"`
	Drive  string `cbor:"2,keyasint"`
	Mounts int    `cbor:"3,keyasint"`
}

package schema

import "time"

// Request is keyed by its number.
type Request struct {
	Number uint64 `cbor:"1,keyasint"`
	ID     string `cbor:"2,keyasint"`
	Owner  string `cbor:"3,keyasint,omitempty"`
	Policy string `cbor:"4,keyasint"`
	Group  string `cbor:"5,keyasint"`
	Files  int    `cbor:"6,keyasint"`
	Bytes  int64  `cbor:"7,keyasint"`
	Digest uint64 `cbor:"8,keyasint"`
	Body   Body   `cbor:"9,keyasint"`
	Pinned bool   `cbor:"10,keyasint,omitempty"`
	Copies bool   `cbor:"11,keyasint,omitempty"`
	// Pages hold a byte for each file. Its low two bits are how the file ended,
	// as in [End], and the rest is the number of the tape copy in use.
	Pages         [][]byte  `cbor:"12,keyasint,omitempty"`
	Counts        Counts    `cbor:"13,keyasint,omitzero"`
	Failures      []Failure `cbor:"14,keyasint,omitempty"`
	Finished      time.Time `cbor:"15,keyasint,omitzero"`
	Action        string    `cbor:"16,keyasint,omitempty"`
	LostBytes     int64     `cbor:"20,keyasint,omitempty"`
	Held          bool      `cbor:"21,keyasint,omitempty"`
	HeldByAdmin   bool      `cbor:"22,keyasint,omitempty"`
	FirstPolicy   string    `cbor:"23,keyasint,omitempty"`
	PolicyByAdmin bool      `cbor:"24,keyasint,omitempty"`
}

// Body locates the names of a request's files. Package body describes their form.
type Body struct {
	Inline []byte   `cbor:"1,keyasint,omitempty"`
	Name   uint64   `cbor:"2,keyasint,omitempty"`
	Starts []uint32 `cbor:"3,keyasint,omitempty"`
}

// Counts sums up files that have ended.
type Counts struct {
	_                       struct{} `cbor:",toarray"`
	Done, Failed, Cancelled int64
	DoneBytes               int64
}

// Failure is the cause of some failed files.
type Failure struct {
	_     struct{} `cbor:",toarray"`
	Cause string
	Files Numbers[uint32]
}

// Ends records how some files ended. Its lists have an item for each group of files
// of one request that ended alike, unless they say otherwise.
type Ends struct {
	_        struct{} `cbor:",toarray"`
	Requests Numbers[uint64]
	// A how is 1 for done, 2 for failed and 3 for cancelled.
	Hows []uint8
	// Counts says how many of Files each group has.
	Counts Numbers[int]
	Files  Numbers[uint32]
	Bytes  Numbers[int64]
	// Causes has an item for each group that failed.
	Causes []string
	// At is in Unix microseconds.
	At int64
}

// EndV1 is one group of [Ends], as format 1 stored it.
type EndV1 struct {
	_       struct{} `cbor:",toarray"`
	Request uint64
	How     uint8
	Files   Numbers[uint32]
	Bytes   int64
	Cause   string
	At      int64
}

// Move records that files of one request are to be read from another tape copy.
type Move struct {
	_       struct{} `cbor:",toarray"`
	Request uint64
	Copy    uint8
	Files   Numbers[uint32]
}

// Spread is pointers that enter or leave one lane of some tapes' queues.
type Spread struct {
	_             struct{} `cbor:",toarray"`
	Tag           uint32
	Policy, Group string
	VIDs          []string
	// Ends holds, for each tape, where its pointers end.
	Ends Numbers[int]
	// Pointers are packed as package queue describes.
	Pointers []byte
}

// Assign moves pointers from a tape's queue to its mount. Its lists are columns.
type Assign struct {
	_        struct{} `cbor:",toarray"`
	Mount    uint64
	VID      string
	Lanes    []Lane
	LaneOf   Numbers[int]
	IDs      Numbers[uint64]
	Charges  Numbers[int64]
	Pointers []byte
}

// Lane names a part of a tape's queue.
type Lane struct {
	Tag    uint32 `cbor:"Tag"`
	Policy string `cbor:"Policy"`
	Group  string `cbor:"Group"`
}

// Retire removes jobs from a mount.
type Retire struct {
	_     struct{} `cbor:",toarray"`
	Mount uint64
	Jobs  Numbers[uint64]
}

// Package schema is the stored form of a site: journal entries, checkpoints and
// the state in a backup. Each of those is a sequence of changes, and a change is
// two CBOR items: its kind and its payload.
//
// Every field has a fixed key or a fixed place in an array, and no type here
// comes from another part of Tapeweir. So renaming a field, here or anywhere
// else, does not change what is stored. Durations are nanoseconds.
package schema

import (
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// Format is the version that servers write. Format 1 has [StagedV1] in place of
// [Staged], [Pin] and [Gone], has [EndV1] in place of [Ends], and lacks some keys.
const Format = 2

// Kind says what the payload of a change is.
type Kind uint8

// These kinds have a [Row] as their payload.
const (
	KindConfig   Kind = 1
	KindTotals   Kind = 2
	KindSpace    Kind = 3
	KindBlockage Kind = 4
	KindTape     Kind = 5
	KindDrive    Kind = 6
	KindMount    Kind = 7
	KindRequest  Kind = 8
	KindStagedV1 Kind = 9
	KindToken    Kind = 10
	KindStaged   Kind = 11
	KindPin      Kind = 12
	KindGone     Kind = 13
	KindRecord   Kind = 14
	KindSetback  Kind = 22
	KindPaused   Kind = 23
	KindTour     Kind = 15
	KindTries    Kind = 24
)

// These kinds change a part of something that is too large to store whole each time.
const (
	KindEnqueue Kind = 16
	KindDequeue Kind = 17
	KindAssign  Kind = 18
	KindRetire  Kind = 19
	KindEndV1   Kind = 20
	KindMove    Kind = 21
	KindEnds    Kind = 25
)

// Row sets the value at a key of a table. With no value it deletes the key.
type Row[K, V any] struct {
	_     struct{} `cbor:",toarray"`
	Key   K
	Value *V
}

var (
	encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC}.UserBufferEncMode()
	// Text is whatever users and drives sent, so it need not be UTF-8. An unknown
	// key is an error, because rewriting its row would lose it.
	decoding, _ = cbor.DecOptions{
		MaxArrayElements: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid,
		FieldNameMatching: cbor.FieldNameMatchingCaseSensitive, ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
	}.DecMode()
)

// Append adds one change to buf.
func Append[P any](buf *bytes.Buffer, kind Kind, payload *P) {
	if err := errors.Join(encoding.MarshalToBuffer(kind, buf), encoding.MarshalToBuffer(payload, buf)); err != nil {
		panic(err) // every payload is plain data
	}
}

// Decoder reads kinds and payloads in turn.
type Decoder = cbor.Decoder

// NewDecoder returns a Decoder of the changes in r.
func NewDecoder(r io.Reader) *Decoder { return decoding.NewDecoder(r) }

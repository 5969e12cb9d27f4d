package body

import (
	"fmt"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// The first byte of a stored block is its format. Records have their length in
// front in both.
const (
	// wholeFormat is one checksummed Zstandard frame of records.
	wholeFormat = 1
	// slicedFormat is described in sliced.go.
	slicedFormat = 2
)

// A block ends at blockFiles files or once it has passed blockBytes, so that a
// batch needs one or two and any store can hold one in a node.
const (
	blockFiles    = 1024
	blockBytes    = 128 << 10
	maxBlockBytes = 1 << 20
)

var (
	encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(2*blockBytes))
	decoder, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlockBytes))
)

// block is a run of a request's records, inflated but still encoded. The zero block
// is a damaged one.
type block struct {
	records string
	spans   []span
}

// span is where a record lies.
type span struct{ start, end uint32 }

func (b *block) bytes() int { return len(b.records) + 8*cap(b.spans) }

func (d *Draft) packWhole(handles []Handle) []byte {
	records := d.join(nil, handles)
	return encoder.EncodeAll(records, append(make([]byte, 0, len(records)/2), wholeFormat))
}

func openBlock(stored []byte) (block, error) {
	switch {
	case len(stored) == 0 || stored[0] < wholeFormat:
		return block{}, ErrDamaged
	case stored[0] == slicedFormat:
		return openSliced(stored)
	case stored[0] > slicedFormat:
		return block{}, fmt.Errorf("request body has format %d, and this Tapeweir reads up to %d: upgrade it", stored[0], slicedFormat)
	}
	records, err := decoder.DecodeAll(stored[1:], nil)
	if err != nil {
		return block{}, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return split(records)
}

func split(records []byte) (block, error) {
	b, spans := block{records: string(records)}, make([]span, 0, slicedBlockFiles)
	for r := (reader{rest: b.records}); r.rest != ""; {
		record := r.text()
		if r.failed {
			return block{}, ErrDamaged
		}
		end := len(b.records) - len(r.rest)
		spans = append(spans, span{uint32(end - len(record)), uint32(end)})
	}
	b.spans = slices.Clone(spans)
	return b, nil
}

func (b *block) record(place int) (record string, ok bool) {
	if place >= len(b.spans) {
		return "", false
	}
	return b.records[b.spans[place].start:b.spans[place].end], true
}

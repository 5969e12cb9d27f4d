package body

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/s2"
)

// A request with few files on each tape is stored in short blocks that are quick to
// write and to inflate. Such a block is the format, a CRC-32C of the rest, and slices:
// each is a Snappy block of sliceFiles records, with its length in front.
const (
	sliceFiles       = 32
	slicedBlockFiles = 256
	slicedHeader     = 1 + 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (d *Draft) packSliced(handles []Handle) []byte {
	stored := make([]byte, slicedHeader, 64*len(handles)+slicedHeader)
	var records, packed []byte
	for some := range slices.Chunk(handles, sliceFiles) {
		records = d.join(records[:0], some)
		packed = s2.EncodeSnappy(packed[:cap(packed)], records)
		stored = append(binary.AppendUvarint(stored, uint64(len(packed))), packed...)
	}
	stored[0] = slicedFormat
	binary.BigEndian.PutUint32(stored[1:], crc32.Checksum(stored[slicedHeader:], castagnoli))
	return stored
}

func openSliced(stored []byte) (block, error) {
	if len(stored) < slicedHeader || binary.BigEndian.Uint32(stored[1:]) != crc32.Checksum(stored[slicedHeader:], castagnoli) {
		return block{}, ErrDamaged
	}
	return inflate(stored[slicedHeader:])
}

func inflate(sliced []byte) (block, error) {
	records := make([]byte, 0, 3*len(sliced))
	for len(sliced) > 0 {
		length, width := binary.Uvarint(sliced)
		if width <= 0 || length > uint64(len(sliced)-width) {
			return block{}, ErrDamaged
		}
		packed := sliced[width:][:length]
		size, err := s2.DecodedLen(packed)
		if err != nil || size > maxBlockBytes-len(records) {
			return block{}, ErrDamaged
		}
		records = slices.Grow(records, size)
		if _, err := s2.Decode(records[len(records):][:size], packed); err != nil {
			return block{}, ErrDamaged
		}
		records, sliced = records[:len(records)+size], sliced[width:][length:]
	}
	return split(records)
}

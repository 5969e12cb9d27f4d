package queue

import (
	"math"
	"slices"
)

// shardFiles bounds a shard, and so what one pop decodes and rewrites.
const shardFiles = 1024

// totals sum up some pointers. The zero value sums up none.
type totals struct {
	files, bytes      int64
	smallest, largest int64
	lowest, highest   int64 // fseq
	oldest            RequestID
}

func (t totals) plus(u totals) totals {
	if t.files == 0 {
		return u
	}
	if u.files == 0 {
		return t
	}
	bytes := t.bytes + u.bytes
	if bytes < 0 {
		bytes = math.MaxInt64
	}
	return totals{
		files: t.files + u.files, bytes: bytes,
		smallest: min(t.smallest, u.smallest), largest: max(t.largest, u.largest),
		lowest: min(t.lowest, u.lowest), highest: max(t.highest, u.highest),
		oldest: min(t.oldest, u.oldest),
	}
}

// shard is an immutable run of encoded pointers.
type shard struct {
	data []byte
	last Pointer
	totals
}

// with returns s followed by ps. It may write into the spare capacity of
// s.data, which s itself never reads.
func (s shard) with(ps []Pointer) shard {
	s.data = appendPointers(s.data, s.last, ps)
	for _, p := range ps {
		s.totals = s.plus(totals{1, p.Size, p.Size, p.Size, p.Fseq, p.Fseq, p.Request})
		s.last = p
	}
	return s
}

// decode appends the shard's pointers to ps.
func (s *shard) decode(ps []Pointer) []Pointer {
	ps, err := decodePointers(slices.Grow(ps, int(s.files)), s.data)
	if err != nil {
		panic(err) // only with writes s.data
	}
	return ps
}

// appendShards cuts sorted pointers into shards of about equal size.
func appendShards(shards []*shard, ps []Pointer) []*shard {
	for left := (len(ps) + shardFiles - 1) / shardFiles; left > 0; left-- {
		n := len(ps) / left
		s := shard{data: make([]byte, 0, 16*n)}.with(ps[:n])
		shards, ps = append(shards, &s), ps[n:]
	}
	return shards
}

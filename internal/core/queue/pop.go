package queue

import (
	"math"
	"sort"

	"github.com/tapeweir/tapeweir/internal/core/admission"
)

// Picker decides what fits in a batch; *admission.Batch is one.
type Picker interface {
	// Limit is the largest file of the lane that may still be taken, or -1.
	// It never grows.
	Limit(admission.LaneKey) int64
	// Take adds a file to the batch and returns what it is charged.
	Take(key admission.LaneKey, size int64) int64
}

// Pick is a file chosen for a batch.
type Pick struct {
	Lane admission.LaneKey
	Pointer
	Charge int64
}

// usualBatch is about how many files a batch has.
const usualBatch = 512

// Pop is [Queue.Select] followed by the removal of what was picked.
func (q *Queue) Pop(from int64, picker Picker) (*Queue, []Pick) {
	picks := q.Select(from, picker, func(Pointer) bool { return false })
	for _, run := range runsOf(picks) {
		q = q.Remove(run.Lane, run.Pointers)
	}
	return q, picks
}

// runsOf groups picks by lane.
func runsOf(picks []Pick) []Run {
	var runs []Run
	for _, pick := range picks {
		runs = Collect(runs, pick.Lane, pick.Pointer)
	}
	return runs
}

// Select chooses a batch in tape order, from fseq from onwards or, if nothing
// there fits, from the start. It leaves in place files that do not fit (S2),
// those that skip names, and the twins of a picked file.
func (q *Queue) Select(from int64, picker Picker, skip func(Pointer) bool) []Pick {
	picks := q.selectFrom(from, picker, skip)
	if len(picks) == 0 && from > 0 {
		picks = q.selectFrom(0, picker, skip)
	}
	return picks
}

func (q *Queue) selectFrom(from int64, picker Picker, skip func(Pointer) bool) []Pick {
	var cursors []*cursor
	for i, head := range q.Lanes {
		if picker.Limit(head.LaneKey) >= head.Smallest {
			cursors = append(cursors, newCursor(head.LaneKey, q.lanes[i].fold(nil).shards, from))
		}
	}
	picks := make([]Pick, 0, min(q.Files(), usualBatch))
	last := Transfer{Fseq: math.MinInt64}
	for {
		var first *cursor
		for _, c := range cursors {
			if c.seek(picker.Limit(c.key)) && (first == nil || Compare(c.ahead[0], first.ahead[0]) < 0) {
				first = c
			}
		}
		if first == nil {
			return picks
		}
		p := first.ahead[0]
		first.ahead = first.ahead[1:]
		if transfer := p.Transfer(); transfer != last && !skip(p) {
			picks, last = append(picks, Pick{first.key, p, picker.Take(first.key, p.Size)}), transfer
		}
	}
}

// cursor walks one lane in tape order.
type cursor struct {
	key    admission.LaneKey
	from   int64
	shards []*shard
	buffer []Pointer
	ahead  []Pointer
}

func newCursor(key admission.LaneKey, shards []*shard, from int64) *cursor {
	skip := sort.Search(len(shards), func(i int) bool { return shards[i].highest >= from })
	return &cursor{key: key, from: from, shards: shards[skip:]}
}

// seek moves to the next file of at most limit bytes and reports whether there
// is one. A shard that holds none is not decoded.
func (c *cursor) seek(limit int64) bool {
	for limit >= 0 {
		for ; len(c.ahead) > 0; c.ahead = c.ahead[1:] {
			if p := &c.ahead[0]; p.Size <= limit && p.Fseq >= c.from {
				return true
			}
		}
		if len(c.shards) == 0 {
			break
		}
		if s := c.shards[0]; s.smallest <= limit {
			c.buffer = s.decode(c.buffer[:0])
			c.ahead = c.buffer
		}
		c.shards = c.shards[1:]
	}
	return false
}

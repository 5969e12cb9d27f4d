package queue

import (
	"slices"
	"sort"

	"github.com/tapeweir/tapeweir/internal/core/admission"
)

// lane holds the pointers of one tape that share a disk system, policy and
// group, so that a blocked disk system is skipped without being looked at.
type lane struct {
	// shards are sorted, within and across, and none is empty.
	shards []*shard
	// intake holds recent pointers in arrival order.
	intake shard
	// folded sums up the shards.
	folded totals
}

func (l lane) files() int64 { return l.folded.files + l.intake.files }

func (l lane) head(key admission.LaneKey) admission.Lane {
	sum := l.folded.plus(l.intake.totals)
	return admission.Lane{
		LaneKey: key, Files: sum.files, Bytes: sum.bytes,
		Smallest: sum.smallest, Largest: sum.largest, Oldest: sum.oldest.Time(),
	}
}

// add appends to the intake and folds it once it is a fair part of the lane,
// which keeps the cost per pointer constant however arrivals are scattered.
func (l lane) add(ps []Pointer) lane {
	if l.intake.files+int64(len(ps)) >= max(shardFiles/2, l.files()/4) {
		return l.fold(ps)
	}
	l.intake = l.intake.with(ps)
	return l
}

// fold moves the intake, and more, into the shards.
func (l lane) fold(more []Pointer) lane {
	if l.intake.files == 0 && len(more) == 0 {
		return l
	}
	ps := append(l.intake.decode(make([]Pointer, 0, int(l.intake.files)+len(more))), more...)
	slices.SortFunc(ps, Compare)
	l.intake = shard{}
	// Pointers beyond a well-filled last shard start new ones.
	n := len(l.shards)
	if n == 0 || l.shards[n-1].files >= shardFiles/2 && Compare(l.shards[n-1].last, ps[0]) < 0 {
		l.shards = appendShards(slices.Clip(l.shards), ps)
	} else {
		l.shards = rewrite(l.shards, ps, merge)
	}
	l.recount()
	return l
}

func (l lane) remove(ps []Pointer) lane {
	if !slices.IsSortedFunc(ps, Compare) {
		ps = slices.SortedFunc(slices.Values(ps), Compare)
	}
	l = l.fold(nil)
	l.shards = rewrite(l.shards, ps, subtract)
	l.recount()
	return l
}

func (l *lane) recount() {
	l.folded = totals{}
	for _, s := range l.shards {
		l.folded = l.folded.plus(s.totals)
	}
}

// rewrite deals the sorted ps to the shards where they belong, and replaces
// each such shard by what edit makes of the two.
func rewrite(shards []*shard, ps []Pointer, edit func(have, ps []Pointer) []Pointer) []*shard {
	out := make([]*shard, 0, len(shards)+1)
	var have []Pointer
	for i, s := range shards {
		n := len(ps)
		if i < len(shards)-1 {
			n = sort.Search(len(ps), func(j int) bool { return Compare(ps[j], s.last) > 0 })
		}
		if n == 0 {
			out = append(out, s)
			continue
		}
		have = s.decode(have[:0])
		out, ps = appendShards(out, edit(have, ps[:n])), ps[n:]
	}
	return out
}

func merge(a, b []Pointer) []Pointer {
	out := make([]Pointer, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if Compare(a[0], b[0]) <= 0 {
			out, a = append(out, a[0]), a[1:]
		} else {
			out, b = append(out, b[0]), b[1:]
		}
	}
	return append(append(out, a...), b...)
}

func subtract(have, gone []Pointer) []Pointer {
	kept := have[:0]
	for _, p := range have {
		for len(gone) > 0 && Compare(gone[0], p) < 0 {
			gone = gone[1:]
		}
		if len(gone) == 0 || Compare(gone[0], p) != 0 {
			kept = append(kept, p)
		}
	}
	return kept
}

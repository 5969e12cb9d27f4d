package state

import (
	"iter"
	"math"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/queue"
)

// The state must not change while one of the following sequences is walked.

// PinsOn yields the pins on a staged file.
func (s *State) PinsOn(dest string) iter.Seq[PinKey] {
	return func(yield func(PinKey) bool) {
		for _, request := range s.pinsByDest.under(dest, "") {
			if !yield(PinKey{dest, request}) {
				return
			}
		}
	}
}

// OwnersPinsOn yields one owner's pins on a staged file.
func (s *State) OwnersPinsOn(dest, owner string) iter.Seq[PinKey] {
	return func(yield func(PinKey) bool) {
		for whose, request := range s.pinsByDest.under(dest, owner) {
			if whose != owner || !yield(PinKey{dest, request}) {
				return
			}
		}
	}
}

// PinPlace is a place in the order of pins.
type PinPlace struct {
	Dest, Owner string
	Request     queue.RequestID
}

// PinsFrom yields an owner's pins, or with "" all, in order from a place on.
func (s *State) PinsFrom(owner string, from PinPlace) iter.Seq2[PinKey, Pin] {
	type place = entry[string, string, queue.RequestID]
	return func(yield func(PinKey, Pin) bool) {
		visit := func(key PinKey) bool { return yield(key, s.Pins.rows.at(key)) }
		if owner == "" {
			s.pinsByDest.tree.Ascend(place{from.Dest, from.Owner, from.Request}, func(e place) bool { return visit(PinKey{e.a, e.c}) })
		} else {
			s.pinsByOwner.tree.Ascend(place{owner, from.Dest, from.Request}, func(e place) bool { return e.a == owner && visit(PinKey{e.b, e.c}) })
		}
	}
}

// PinsEnded yields the pins that have run out by now.
func (s *State) PinsEnded(now time.Time) iter.Seq[PinKey] {
	return func(yield func(PinKey) bool) {
		s.pinsByEnd.tree.Scan(func(e entry[int64, queue.RequestID, string]) bool {
			return e.a <= now.UnixMicro() && yield(PinKey{e.c, e.b})
		})
	}
}

// CachedTags lists the disk systems that have cached files.
func (s *State) CachedTags() (tags []admission.Tag) {
	for next, found := admission.Tag(0), true; found; {
		found = false
		s.cached.tree.Ascend(entry[admission.Tag, int64, string]{a: next, b: math.MinInt64}, func(e entry[admission.Tag, int64, string]) bool {
			tags, next, found = append(tags, e.a), e.a+1, e.a < math.MaxUint32
			return false
		})
	}
	return tags
}

// CachedIn yields the cached files of a disk system, the least recently used first.
func (s *State) CachedIn(tag admission.Tag) iter.Seq2[string, Staged] {
	return func(yield func(string, Staged) bool) {
		for _, dest := range s.cached.under(tag, math.MinInt64) {
			if !yield(dest, s.Staged.rows.at(dest)) {
				return
			}
		}
	}
}

// CachedAfter yields the cached files that come after a given one. They go by disk
// system, last use and destination.
func (s *State) CachedAfter(dest string, last Staged) iter.Seq2[string, Staged] {
	type place = entry[admission.Tag, int64, string]
	return func(yield func(string, Staged) bool) {
		s.cached.tree.Ascend(place{last.Tag, last.Used.UnixMicro(), dest + "\x00"}, func(e place) bool { return yield(e.c, s.Staged.rows.at(e.c)) })
	}
}

// EvictingAfter yields the files being evicted that come after a given one. They go by
// the number of their record, and then by destination.
func (s *State) EvictingAfter(number uint64, dest string) iter.Seq2[string, Staged] {
	type place = entry[uint8, uint64, string]
	return func(yield func(string, Staged) bool) {
		s.evicting.tree.Ascend(place{all, number, dest + "\x00"}, func(e place) bool { return yield(e.c, s.Staged.rows.at(e.c)) })
	}
}

// GoneBefore yields the gone files that only mounts before the given one can have seen.
func (s *State) GoneBefore(mount api.MountID) iter.Seq[GoneKey] {
	return func(yield func(GoneKey) bool) {
		s.gone.tree.Scan(func(e entry[api.MountID, string, string]) bool { return e.a < mount && yield(GoneKey{e.b, e.c}) })
	}
}

// GoneSince reports whether a mount can have seen a file at dest that is now gone.
func (s *State) GoneSince(dest string, mount api.MountID) bool {
	for range s.goneByDest.under(dest, mount) {
		return true
	}
	return false
}

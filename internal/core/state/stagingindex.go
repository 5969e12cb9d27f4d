package state

import (
	"maps"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/queue"
)

// all is the first part of the keys of an index that has only one list.
const all = 0

type stagingIndexes struct {
	pinsByDest  index[string, string, queue.RequestID]
	pinsByOwner index[string, string, queue.RequestID]
	pinsByEnd   index[int64, queue.RequestID, string]
	// These count pins. Only changes need them, so a clone has none.
	pinsOfRequest map[queue.RequestID]int
	pinsOfGroup   map[groupsFile]int
	// cached is by disk system and last use.
	cached      index[admission.Tag, int64, string]
	evicting    index[uint8, uint64, string]
	gone        index[api.MountID, string, string]
	goneByDest  index[string, api.MountID, string]
	cachedBytes map[admission.Tag]int64
}

// groupsFile is a file that counts once for a group, however often the group pins it.
type groupsFile struct {
	group, dest string
	size        int64
}

func (x *stagingIndexes) init() {
	initIndex(&x.pinsByDest)
	initIndex(&x.pinsByOwner)
	initIndex(&x.pinsByEnd)
	initIndex(&x.cached)
	initIndex(&x.evicting)
	initIndex(&x.gone)
	initIndex(&x.goneByDest)
	x.pinsOfRequest, x.pinsOfGroup, x.cachedBytes = map[queue.RequestID]int{}, map[groupsFile]int{}, map[admission.Tag]int64{}
}

func (x *stagingIndexes) clone() stagingIndexes {
	return stagingIndexes{
		x.pinsByDest.clone(), x.pinsByOwner.clone(), x.pinsByEnd.clone(), nil, nil,
		x.cached.clone(), x.evicting.clone(), x.gone.clone(), x.goneByDest.clone(), maps.Clone(x.cachedBytes),
	}
}

func (s *State) indexPin(key PinKey, old, pin *Pin) {
	if old != nil {
		s.countPin(key, old, -1)
	}
	if pin != nil {
		s.countPin(key, pin, +1)
	}
}

func (s *State) countPin(key PinKey, pin *Pin, sign int) {
	s.use(pin.Owner, Usage{Pins: int64(sign)})
	s.pinsByEnd.hold(sign > 0, pin.Until.UnixMicro(), key.Request, key.Dest)
	s.pinsByDest.hold(sign > 0, key.Dest, pin.Owner, key.Request)
	s.pinsByOwner.hold(sign > 0, pin.Owner, key.Dest, key.Request)
	if tally(s.pinsOfGroup, groupsFile{pin.Group, key.Dest, pin.Size}, sign) {
		s.pinBytes(pin.Group, int64(sign)*pin.Size)
	}
	if tally(s.pinsOfRequest, key.Request, sign) {
		if r, ok := s.Requests.Get(key.Request); ok {
			s.indexExpiry(key.Request, r, true)
		}
	}
}

// tally adds 1 or -1 to a count, and reports whether that was the first or the last.
func tally[K comparable](counts map[K]int, key K, sign int) bool {
	was := counts[key]
	if was+sign == 0 {
		delete(counts, key)
	} else {
		counts[key] = was + sign
	}
	return was == 0 || was+sign == 0
}

func (s *State) indexStaged(dest string, old, staged *Staged) {
	hold := func(staged *Staged, in bool) {
		switch {
		case staged == nil:
		case staged.Residence == Cached:
			s.cached.hold(in, staged.Tag, staged.Used.UnixMicro(), dest)
			if in {
				s.cachedBytes[staged.Tag] += staged.Size
			} else {
				s.cachedBytes[staged.Tag] -= staged.Size
			}
		case staged.Residence == Evicting:
			s.evicting.hold(in, all, staged.Number, dest)
		}
	}
	hold(old, false)
	hold(staged, true)
}

func (s *State) indexGone(key GoneKey, old, gone *Gone) {
	if old != nil {
		s.gone.hold(false, old.LastMount, key.Dest, key.Identity)
		s.goneByDest.hold(false, key.Dest, old.LastMount, key.Identity)
	}
	if gone != nil {
		s.gone.hold(true, gone.LastMount, key.Dest, key.Identity)
		s.goneByDest.hold(true, key.Dest, gone.LastMount, key.Identity)
	}
}

// CachedBytes returns the size of each disk system's cached files. The map is the caller's.
func (s *State) CachedBytes() map[admission.Tag]int64 { return maps.Clone(s.cachedBytes) }

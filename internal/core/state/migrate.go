package state

import (
	"slices"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/store/schema"
)

// migrateStaged applies a row of format 1, which replaced a staged file together
// with all its pins. The file's size and content were not stored, so it is evicted
// when its last pin ends, and is checked again before another request relies on it.
func (s *State) migrateStaged(row *schema.Row[string, schema.StagedV1]) error {
	const evicting, evicted = 1, 2
	dest, old := row.Key, row.Value
	for _, key := range slices.Collect(s.PinsOn(dest)) {
		s.Pins.set(key, nil)
	}
	s.Staged.set(dest, nil)
	if old == nil {
		return nil
	}
	staged := Staged{Root: old.Root, Identity: old.Identity}
	switch {
	case old.Residence == evicted:
		s.Gone.set(GoneKey{dest, old.Identity}, &Gone{LastMount: api.MountID(old.LastMount)})
		return nil
	case old.Residence == evicting:
		staged.Residence = Evicting
	case len(old.Pins) == 0:
		staged.Residence = Cached
	}
	s.Staged.set(dest, &staged)
	for _, pin := range old.Pins {
		key, group := PinKey{dest, queue.RequestID(pin.Request)}, ""
		if r, ok := s.Requests.Get(key.Request); ok {
			group = r.Group
		}
		s.Pins.set(key, &Pin{Owner: pin.Owner, Until: pin.Until, Group: group})
	}
	return nil
}

func (s *State) migrateEnd(e *schema.EndV1) error {
	s.end([]Ending{{queue.RequestID(e.Request), End(e.How), e.Files, e.Bytes, e.Cause}}, e.At)
	return nil
}

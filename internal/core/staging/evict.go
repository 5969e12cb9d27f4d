package staging

import (
	"iter"
	"math"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// File is a staged file and its destination.
type File struct {
	Dest string
	state.Staged
}

func condemn(t *core.Tx, dest string, staged state.Staged) {
	staged.Residence = state.Evicting
	t.Staged.Put(dest, staged)
}

// NextDoomed returns a batch of the files being evicted, after the last of the batch before.
func NextDoomed(t *core.Tx, last File) []File {
	return batchOf(t.EvictingAfter(last.Number, last.Dest))
}

func batchOf(all iter.Seq2[string, state.Staged]) (files []File) {
	for dest, staged := range all {
		if files = append(files, File{dest, staged}); len(files) == batch {
			break
		}
	}
	return files
}

// Evicted forgets files that are no longer on disk.
func Evicted(t *core.Tx, removed []File) {
	site, freed := t.Site(), map[admission.Tag]int64{}
	for _, was := range removed {
		if staged, _ := t.Staged.Get(was.Dest); staged.Identity == was.Identity && staged.Residence == state.Evicting {
			t.Staged.Delete(was.Dest)
			remember(t, was.Dest, was.Identity, false)
			freed[staged.Tag] += site.Charge(staged.Tag, staged.Size)
		}
	}
	for id, n := range t.Layout().Spread(freed, map[admission.SpaceID]int64{}) {
		space, _ := t.Spaces.Get(id)
		space.Freed += n
		t.Spaces.Put(id, space)
	}
}

// NotEvicted notes files that could not be removed, so that others make room in their place.
func NotEvicted(t *core.Tx, left []File) {
	for _, was := range left {
		if staged, _ := t.Staged.Get(was.Dest); staged.Identity == was.Identity && staged.Residence == state.Evicting {
			staged.Stubborn = true
			t.Staged.Put(was.Dest, staged)
		}
	}
}

// remember keeps a note of a file that is no longer staged, for as long as a drive
// that saw it staged may still report it.
func remember(t *core.Tx, dest, identity string, kept bool) {
	if t.Mounts.Len() > 0 {
		t.Gone.Put(state.GoneKey{Dest: dest, Identity: identity}, state.Gone{LastMount: t.Totals.Get().LastMount, Kept: kept})
	}
}

// ForgetGone drops a batch of the notes that no drive can need any more, and
// reports whether more may be left.
func ForgetGone(t *core.Tx) (more bool) {
	oldest := api.MountID(math.MaxUint64)
	for id, m := range t.Mounts.All() {
		if m.Phase == state.Live {
			oldest = min(oldest, id)
		}
	}
	keys := core.Take(batch, t.GoneBefore(oldest))
	for _, key := range keys {
		t.Gone.Delete(key)
	}
	return len(keys) == batch
}

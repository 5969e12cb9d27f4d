package staging

import (
	"iter"
	"slices"
	"strings"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/store/body"
)

// Arrival is a drive's word that a file with the right content is at its destination.
type Arrival struct {
	Mount   api.MountID
	Request *state.Request
	File    *body.File
	Pick    queue.Pick
	Result  api.Result
}

// Fate says whether a file that a drive saw can be relied on.
type Fate int

// The fates.
const (
	// Stays is a file that is on disk for as long as its request needs.
	Stays Fate = iota
	// Going is a file that is being evicted.
	Going
	// Went is a file that was evicted after the drive may have seen it.
	Went
)

// Arrive records a file that a drive staged or found. It pins the file for its
// request if that still wants it. A file that Tapeweir did not put there gets no
// record, and so is never evicted.
func Arrive(t *core.Tx, a Arrival, wanted bool) Fate {
	dest := strings.Clone(a.File.Dest) // It may be a part of a whole block of names.
	staged, recorded, fate := fateOf(t, a)
	if fate != Stays || a.Result.Identity == "" {
		return fate
	}
	if !recorded {
		gone, _ := t.Gone.Get(state.GoneKey{Dest: dest, Identity: a.Result.Identity})
		if gone.Kept || a.Result.Outcome != api.Copied && !a.Result.Staged {
			return Stays
		}
		d, _ := t.Config.Get().DiskSystem(a.Pick.Lane.Tag)
		staged = replace(t, dest, state.Staged{Root: d.Root, Identity: a.Result.Identity, Marked: a.Result.Staged, Used: t.Now})
	}
	staged.Tag, staged.Size, staged.Content = a.Pick.Lane.Tag, a.File.Size, Content(a.File, a.Pick.Copy)
	if wanted {
		pin(t, dest, staged, a.Request, a.File.Pin)
	} else {
		t.Staged.Put(dest, staged)
	}
	return Stays
}

// Keep gives up a staged file that a request without pins has found, since that
// request keeps its files for good. The drive has removed the file's mark.
func Keep(t *core.Tx, a Arrival) Fate {
	dest := a.File.Dest
	_, recorded, fate := fateOf(t, a)
	if fate != Stays {
		return fate
	}
	if recorded {
		for _, key := range slices.Collect(t.PinsOn(dest)) {
			t.Pins.Delete(key)
		}
		t.Staged.Delete(dest)
	}
	remember(t, dest, a.Result.Identity, true)
	return Stays
}

// fateOf also returns the record at the destination, and whether it is of the very
// file that the drive saw.
func fateOf(t *core.Tx, a Arrival) (staged state.Staged, recorded bool, _ Fate) {
	staged, ok := t.Staged.Get(a.File.Dest)
	recorded = ok && staged.Identity == a.Result.Identity
	gone, was := t.Gone.Get(state.GoneKey{Dest: a.File.Dest, Identity: a.Result.Identity})
	switch {
	case recorded && staged.Residence == state.Evicting:
		return staged, true, Going
	case !recorded && was && !gone.Kept && a.Mount <= gone.LastMount:
		return staged, false, Went
	}
	return staged, recorded, Stays
}

// replace returns a new record for dest, for the caller to store. Pins on a file
// that somebody removed carry over to the new one.
func replace(t *core.Tx, dest string, staged state.Staged) state.Staged {
	old, recorded := t.Staged.Get(dest)
	if recorded && old.Residence == state.Evicting {
		remember(t, dest, old.Identity, false)
	}
	t.ChangeTotals(func(totals *state.Totals) { totals.LastStaged++ })
	if staged.Number, staged.Residence = t.Totals.Get().LastStaged, state.Cached; recorded && isPinned(t, dest) {
		staged.Residence = state.Pinned
	}
	return staged
}

// Displace deals with a drive that found other content at a file's destination.
// If that is a staged file which nobody pins, it is evicted to make way.
func Displace(t *core.Tx, mount api.MountID, f *body.File) Fate {
	staged, ok := t.Staged.Get(f.Dest)
	switch {
	case !ok && t.GoneSince(f.Dest, mount):
		return Went
	case !ok, staged.Residence == state.Pinned:
		return Stays
	case staged.Residence == state.Cached:
		condemn(t, f.Dest, staged)
	}
	return Going
}

// InDrives returns the sizes of the files that drives may be staging.
func InDrives(t *core.Tx) map[int64]bool {
	sizes := map[int64]bool{}
	for id := range t.Mounts.All() {
		for job := range pinnedJobs(t, id) {
			sizes[job.Size] = true
		}
	}
	return sizes
}

func pinnedJobs(t *core.Tx, mount api.MountID) iter.Seq[*state.Job] {
	return func(yield func(*state.Job) bool) {
		jobs, r := t.Jobs(mount), (*state.Request)(nil)
		for i := range jobs {
			if r == nil || r.Number != jobs[i].Request {
				r, _ = t.Requests.Get(jobs[i].Request)
			}
			if r != nil && r.Pinned && !yield(&jobs[i]) {
				return
			}
		}
	}
}

// Unreported notes that a mount will never report its jobs. If it may have staged
// one of them, the servers search the disk for it.
func Unreported(t *core.Tx, m *state.Mount) {
	if m.Begun && len(core.Take(1, pinnedJobs(t, m.ID))) > 0 {
		t.ChangeTotals(func(totals *state.Totals) { totals.Searches++ })
	}
}

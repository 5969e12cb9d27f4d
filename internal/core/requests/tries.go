package requests

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// mountsPerCopy is in how many mounts each copy of a file is tried at least. A drive
// tries three times in each.
const mountsPerCopy = 2

// Retry notes that a file could not be read in a mount, and returns the tape and the
// pointer of its next try. It reports false if every copy is spent or on a broken tape.
//
// Each copy gets one try first. After that the file stays with a copy until that is
// spent, so that its tape's round through the drives takes the file along (S14).
func (l Library) Retry(r *state.Request, m *state.Mount, p queue.Pointer) (string, queue.Pointer, bool) {
	tries, _ := l.Tries.Get(state.FileOf(p))
	tries = withTry(tries, state.Try{Copy: p.Copy, Drive: m.Agent.Drive, Mounts: 1, Sound: m.Tally.Read})
	l.Tries.Put(state.FileOf(p), tries)
	p.Mounts = min(p.Mounts, math.MaxInt8-1) + 1

	f, ok := withCopies(l.Tx, r, p.Index)
	if !ok {
		return m.VID, p, !l.spent(tries, p.Copy, m.VID)
	}
	tried := func(n uint8) bool {
		return slices.ContainsFunc(tries, func(try state.Try) bool { return try.Copy == n })
	}
	left := func(n uint8) bool { return !l.spent(tries, n, f.CopyAt(n).VID) }
	n, ok := l.findCopy(f, p.Copy, api.TapeActive, func(n uint8) bool { return !tried(n) })
	if !ok {
		n, ok = l.findCopy(f, p.Copy, api.TapeActive, left)
	}
	if !ok {
		n, ok = l.findCopy(f, p.Copy, api.TapeDisabled, left)
	}
	vid, moved := pointTo(r, f, n, p)
	return vid, moved, ok
}

// NoteUnloadable notes that a drive could not load the tape of its jobs. That costs no
// try, but the files that have failed elsewhere then wait for this drive no longer.
func NoteUnloadable(t *core.Tx, m *state.Mount) {
	for _, job := range t.Jobs(m.ID) {
		if tries, ok := t.Tries.Get(state.FileOf(job.Pointer)); ok {
			t.Tries.Put(state.FileOf(job.Pointer), withTry(tries, state.Try{Copy: job.Copy, Drive: m.Agent.Drive}))
		}
	}
}

func withTry(tries []state.Try, try state.Try) []state.Try {
	i := slices.IndexFunc(tries, func(old state.Try) bool { return old.Copy == try.Copy && old.Drive == try.Drive })
	if i < 0 {
		return append(slices.Clip(tries), try)
	}
	tries = slices.Clone(tries)
	tries[i].Mounts, tries[i].Sound = tries[i].Mounts+try.Mounts, tries[i].Sound || try.Sound
	return tries
}

// spent reports whether the drives are ruled out as the reason why the nth copy of a
// file, which lies on the tape vid, cannot be read.
func (l Library) spent(tries []state.Try, n uint8, vid string) bool {
	var drives []string
	mounts, sound := 0, false
	for _, try := range tries {
		if try.Copy == n {
			drives, mounts, sound = append(drives, try.Drive), mounts+try.Mounts, sound || try.Sound
		}
	}
	switch {
	case mounts < mountsPerCopy:
		return false
	case len(drives) >= admission.Opinions, sound && len(drives) > 1:
		return true
	}
	need := l.NeedOf(vid)
	return !slices.ContainsFunc(l.fleet(), func(d admission.Drive) bool { return need.Suits(&d) && !slices.Contains(drives, d.Name) })
}

// GiveBackTries forgets the tries that a faulty drive has spoilt.
func GiveBackTries(t *core.Tx, drive string) {
	spoilt := func(try state.Try) bool { return try.Drive == drive && !try.Sound }
	all := maps.Collect(t.Tries.All())
	for _, file := range slices.SortedFunc(maps.Keys(all), func(a, b state.FileKey) int {
		return cmp.Or(cmp.Compare(a.Request, b.Request), cmp.Compare(a.Index, b.Index))
	}) {
		if kept := slices.DeleteFunc(slices.Clone(all[file]), spoilt); len(kept) == 0 {
			t.Tries.Delete(file)
		} else if len(kept) < len(all[file]) {
			t.Tries.Put(file, kept)
		}
	}
}

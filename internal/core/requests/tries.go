package requests

import (
	"cmp"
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
	tries = withTry(tries, state.Try{VID: m.VID, Drive: m.Agent.Drive, Mounts: 1})
	l.Tries.Put(state.FileOf(p), tries)
	p.Mounts = min(p.Mounts, math.MaxInt8-1) + 1

	f, ok := withCopies(l.Tx, r, p.Index)
	if !ok {
		return m.VID, p, !l.spent(tries, m.VID)
	}
	untried := func(vid string) bool {
		return !slices.ContainsFunc(tries, func(try state.Try) bool { return try.VID == vid })
	}
	left := func(vid string) bool { return !l.spent(tries, vid) }
	n, ok := l.findCopy(f, p.Copy, api.TapeActive, untried)
	if !ok {
		n, ok = l.findCopy(f, p.Copy, api.TapeActive, left)
	}
	if !ok {
		n, ok = l.findCopy(f, p.Copy, api.TapeDisabled, left)
	}
	vid, moved := pointTo(r, f, n, p)
	return vid, moved, ok
}

// NoteUnloadable notes that a drive could not load its tape. That costs no try, but the
// tape's files that have failed elsewhere then wait for this drive no longer. The mount's
// jobs cannot tell which those are, as an agent returns them before it tells of the fault.
func NoteUnloadable(t *core.Tx, m *state.Mount) {
	for _, file := range filesWith(t, func(try state.Try) bool { return try.VID == m.VID }) {
		tries, _ := t.Tries.Get(file)
		t.Tries.Put(file, withTry(tries, state.Try{VID: m.VID, Drive: m.Agent.Drive}))
	}
}

// filesWith lists the files that have such a try, in order.
func filesWith(t *core.Tx, such func(state.Try) bool) (files []state.FileKey) {
	for file, tries := range t.Tries.All() {
		if slices.ContainsFunc(tries, such) {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b state.FileKey) int {
		return cmp.Or(cmp.Compare(a.Request, b.Request), cmp.Compare(a.Index, b.Index))
	})
	return files
}

func withTry(tries []state.Try, try state.Try) []state.Try {
	i := slices.IndexFunc(tries, func(old state.Try) bool { return old.VID == try.VID && old.Drive == try.Drive })
	if i < 0 {
		return append(slices.Clip(tries), try)
	}
	tries = slices.Clone(tries)
	tries[i].Mounts += try.Mounts
	return tries
}

// spent reports whether the drives are ruled out as the reason why a file's copy on a
// tape cannot be read. While no drive can take the tape, that stays open.
func (l Library) spent(tries []state.Try, vid string) bool {
	var drives []string
	mounts := 0
	for _, try := range tries {
		if try.VID == vid {
			drives, mounts = append(drives, try.Drive), mounts+try.Mounts
		}
	}
	if mounts < mountsPerCopy {
		return false
	}
	suited := l.Suited(vid)
	untried := func(d admission.Drive) bool { return !slices.Contains(drives, d.Name) }
	return len(drives) >= admission.Opinions || len(suited) > 0 && !slices.ContainsFunc(suited, untried)
}

// GiveBackTries forgets the tries that a faulty drive or cartridge has spoilt.
func GiveBackTries(t *core.Tx, spoilt func(state.Try) bool) {
	for _, file := range filesWith(t, spoilt) {
		tries, _ := t.Tries.Get(file)
		if kept := slices.DeleteFunc(slices.Clone(tries), spoilt); len(kept) == 0 {
			t.Tries.Delete(file)
		} else {
			t.Tries.Put(file, kept)
		}
	}
}

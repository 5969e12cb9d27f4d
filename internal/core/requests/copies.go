package requests

import (
	"slices"
	"sync"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/store/body"
)

// Library says what the working drives can do with tapes. It lists those drives once,
// so it serves one decision.
type Library struct {
	*core.Tx
	fleet func() []admission.Drive
}

// LibraryOf returns the library of a site.
func LibraryOf(t *core.Tx) Library { return Library{t, sync.OnceValue(t.Fleet)} }

// Suited lists the working drives that can take a tape.
func (l Library) Suited(vid string) []admission.Drive {
	need := l.NeedOf(vid)
	return slices.DeleteFunc(slices.Clone(l.fleet()), func(d admission.Drive) bool { return !need.Suits(&d) })
}

// standing is the state of a tape for choosing among copies. A tape counts as disabled
// if there are working drives and none can take it.
func (l Library) standing(vid string) api.TapeState {
	is, need := l.Tape(vid).State, l.NeedOf(vid)
	if is != api.TapeActive || need.Media+need.Location == "" {
		return is
	}
	if len(l.fleet()) > 0 && !slices.ContainsFunc(l.fleet(), func(d admission.Drive) bool { return need.Suits(&d) }) {
		return api.TapeDisabled
	}
	return is
}

// withCopies returns the body of a file that may have other copies.
func withCopies(t *core.Tx, r *state.Request, index uint32) (*body.File, bool) {
	if r == nil || !r.Copies {
		return nil, false
	}
	f, err := t.File(r, index)
	return f, err == nil
}

// findCopy returns the first fit copy, from the given one on, whose tape has a standing.
func (l Library) findCopy(f *body.File, from uint8, on api.TapeState, fit func(vid string) bool) (uint8, bool) {
	copies := len(f.Others) + 1
	for step := range copies {
		n := uint8((int(from) + step) % copies)
		if vid := f.CopyAt(n).VID; l.standing(vid) == on && fit(vid) {
			return n, true
		}
	}
	return from, false
}

// pointTo turns p to the nth copy of its file, and returns that copy's tape.
func pointTo(r *state.Request, f *body.File, n uint8, p queue.Pointer) (string, queue.Pointer) {
	p.Copy, p.Fseq, p.Block = n, f.CopyAt(n).Fseq, f.CopyAt(n).Block
	p.Key, _ = transferKey(f, n, r.Action, nil)
	return f.CopyAt(n).VID, p
}

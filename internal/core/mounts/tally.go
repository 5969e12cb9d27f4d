package mounts

import (
	"math"
	"slices"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/requests"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// errorRun is how many files in a row may meet read errors before their mount ends.
// It doubles with each such mount of a tape, so a long bad stretch takes few mounts.
const errorRun = 5

func endedByErrors(t *core.Tx, m *state.Mount) bool {
	if m.Tally.Run < errorRun {
		return false
	}
	setback, _ := t.Setbacks.Get(m.VID)
	return m.Tally.Run >= errorRun<<min(setback.Runs, 20)
}

// tally notes how a job's read went. A file that is read clears its drive of strikes.
func (s *settlement) tally(job *state.Job, result api.Result) {
	tally := &s.mount.Tally
	switch {
	case result.Outcome == api.Failed:
		tally.Failed, tally.Cause = true, core.Clip(result.Cause)
		if result.ReadError && (tally.Run == 0 || job.Fseq != tally.RunEnd || job.Block != tally.RunBlock) {
			tally.Hardware, tally.Run, tally.RunEnd, tally.RunBlock = true, tally.Run+1, job.Fseq, job.Block
		}
	case result.Outcome != api.Copied:
	case !tally.Read:
		if drive, ok := s.Drives.Get(s.mount.Agent.Drive); ok && len(drive.Strikes) > 0 {
			drive.Strikes = nil
			s.Drives.Put(drive.Name, drive)
		}
		fallthrough
	default:
		if tally.Read = true; !endedByErrors(s.Tx, s.mount) {
			tally.Run = 0
		}
	}
}

// failure is a job that could not be read.
type failure struct {
	queue.Pick
	cause string
}

// retryFailed keeps the files that could not be read for another mount, or fails those
// whose tries are spent. Their queued twins share the try, as they would the read.
func (s *settlement) retryFailed() {
	if len(s.failed) == 0 {
		return
	}
	causes := make(map[queue.Transfer]string, len(s.failed))
	lowest, highest := int64(math.MaxInt64), int64(-1)
	for _, f := range s.failed {
		causes[f.Transfer()], lowest, highest = f.cause, min(lowest, f.Fseq), max(highest, f.Fseq)
	}
	for _, run := range someTwins(s.Queue(s.mount.VID), lowest, highest, func(p queue.Pointer) bool {
		_, isTwin := causes[p.Transfer()]
		return isTwin && !mayHaveFailedIn(s.mount, p)
	}) {
		s.Dequeue(s.mount.VID, run)
		for _, p := range run.Pointers {
			s.failed = append(s.failed, failure{queue.Pick{Lane: run.Lane, Pointer: p}, causes[p.Transfer()]})
		}
	}
	library := requests.LibraryOf(s.Tx)
	for _, f := range s.failed {
		if r := s.Waiting(f.Pointer); r != nil {
			s.retry(library, r, f)
		}
	}
}

func (s *settlement) retry(library requests.Library, r *state.Request, f failure) {
	vid, p, ok := library.Retry(r, s.mount, f.Pointer)
	if !ok {
		s.ends.Add(p, state.Failed, core.Clip(f.cause))
		return
	}
	if tried := (state.Progress{Copy: f.Copy, Mounts: p.Mounts}); !slices.Contains(s.mount.Failed, tried) {
		s.mount.Failed = append(slices.Clip(s.mount.Failed), tried)
	}
	s.returns.Add(s.Tx, vid, queue.Pick{Lane: f.Lane, Pointer: p})
}

// mayHaveFailedIn reports whether a queued file may have failed in a mount already. It
// may have been to its other copies since, and has then spent more tries.
func mayHaveFailedIn(m *state.Mount, p queue.Pointer) bool {
	return slices.ContainsFunc(m.Failed, func(tried state.Progress) bool { return p.Copy == tried.Copy && p.Mounts >= tried.Mounts })
}

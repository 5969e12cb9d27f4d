package scheduler

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/staging"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/input/dest"
)

// checkRecorded looks for every staged file on the disk. One that its reader has
// removed is no fault, but a disk that cannot be seen is.
func (s *Scheduler) checkRecorded(ctx context.Context, at *core.Tx, r *api.CheckReport, _ bool) error {
	var unseen sync.Map
	isThere := func(ctx context.Context, f staging.File) bool {
		there, err := s.config.Disks.Holds(ctx, f)
		if err != nil {
			unseen.Store(f.Root, err)
		}
		return there || err != nil || f.Residence == state.Evicting
	}
	var files []staging.File
	for url, staged := range at.Staged.All() {
		files = append(files, staging.File{Dest: url, Staged: staged})
		if r.Staged++; len(files) == lookupFiles || r.Staged == at.Staged.Len() {
			_, removed := inTime(ctx, math.MaxInt64, files, isThere)
			r.Removed, files = r.Removed+len(removed), files[:0]
		}
	}
	for _, cause := range unseen.Range {
		r.Problems = append(r.Problems, api.Finding{Detail: fmt.Sprintf("staged files cannot be compared with the disk: %v", cause)})
	}
	return ctx.Err()
}

// checkUnrecorded looks for staged files that have no record, and so would never be evicted.
func (s *Scheduler) checkUnrecorded(ctx context.Context, at *core.Tx, r *api.CheckReport, repair bool) error {
	if s.config.StageRoot == "" {
		return nil
	}
	var lost []staging.Seen
	if err := s.walk(ctx, func(files []staging.Seen) error {
		files, err := look(ctx, s, func(t *core.Tx) []staging.Seen { return staging.Lost(t, files) })
		lost = append(lost, files...)
		return err
	}); err != nil {
		r.Problems = append(r.Problems, api.Finding{Detail: fmt.Sprintf("the stage root cannot be searched: %v", err)})
	}
	// One that was evicted during the walk has no record either.
	lost, _ = inTime(ctx, math.MaxInt64, lost, func(ctx context.Context, f staging.Seen) bool {
		seen, err := s.config.Disks.Look(ctx, f.Dest, s.config.StageRoot)
		return err == nil && seen == f
	})
	if len(lost) == 0 {
		return ctx.Err()
	}
	r.Problems = append(r.Problems, api.Finding{
		Detail: fmt.Sprintf("%s on disk with no record, such as %s", english.Plural(len(lost), "staged file is", "staged files are"), dest.Quote(lost[0].Dest)),
		Remedy: "record them as cached, so that they can be evicted", Repaired: repair,
	})
	for files := range slices.Chunk(lost, lookupFiles) {
		if !repair {
			break
		}
		if _, err := s.adopt(ctx, files, at.Totals.Get().LastStaged); err != nil {
			return err
		}
	}
	return nil
}

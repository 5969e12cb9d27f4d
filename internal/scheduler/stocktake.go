package scheduler

import (
	"context"
	"time"

	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/staging"
)

// idleStocktakeRest is how many times as long as it took a stocktaker rests, after a
// batch of which nothing was missing.
const idleStocktakeRest = 1000

// stocktaker looks for the cached files on disk, a batch at a time. A buffer whose
// readers remove their files never runs short, so nothing else would end those records (S12).
type stocktaker struct {
	*Scheduler
	// last is the end of the batch before, or zero between rounds.
	last staging.File
	due  time.Time
}

func (s *stocktaker) count(ctx context.Context) error {
	began, from := time.Now(), s.last
	if began.Before(s.due) {
		return nil
	}
	files, err := try(ctx, s.Scheduler, sure(func(t *core.Tx) []staging.File { return staging.NextCached(t, from) }))
	if err != nil {
		return err
	}
	if len(files) == 0 {
		s.last = staging.File{}
		if from.Dest != "" {
			s.due = began.Add(searchInterval)
		}
		return nil
	}
	s.last = files[len(files)-1]
	missing, _ := inTime(ctx, searchInterval, files, s.config.Disks.Lacks)
	if len(missing) == 0 {
		s.due = time.Now().Add(min(idleStocktakeRest*time.Since(began), searchInterval))
		return nil
	}
	return s.do(ctx, func(t *core.Tx) { staging.Vanished(t, missing) })
}

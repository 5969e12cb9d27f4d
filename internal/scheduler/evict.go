package scheduler

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/staging"
)

// evict ends pins that have run out, trims the cache, and removes from the disk
// the files that are to go. One that cannot be removed holds up no other.
func (s *Scheduler) evict(ctx context.Context) (failure error) {
	for _, decide := range []func(*core.Tx) bool{staging.EndPins, staging.Trim, staging.ForgetGone} {
		if err := s.inBatches(ctx, decide); err != nil {
			return err
		}
	}
	for last := (staging.File{}); ; {
		from := last // A call that times out may still run.
		doomed, err := try(ctx, s, sure(func(t *core.Tx) []staging.File { return staging.NextDoomed(t, from) }))
		if err != nil || len(doomed) == 0 {
			return cmp.Or(err, failure)
		}
		failure, last = cmp.Or(failure, s.remove(ctx, doomed)), doomed[len(doomed)-1]
	}
}

// remove removes files that have been committed as evicting, and forgets them.
func (s *Scheduler) remove(ctx context.Context, doomed []staging.File) (failure error) {
	var removed, left []staging.File
	for i, err := range s.config.Disks.Evict(ctx, doomed) {
		if err == nil {
			removed = append(removed, doomed[i])
			continue
		}
		if failure == nil {
			failure = fmt.Errorf("evict a staged file: %w", err)
		}
		if !doomed[i].Stubborn {
			left = append(left, doomed[i])
		}
	}
	if len(removed)+len(left) == 0 {
		return failure
	}
	return cmp.Or(s.do(ctx, func(t *core.Tx) {
		staging.Evicted(t, removed)
		staging.NotEvicted(t, left)
	}), failure)
}

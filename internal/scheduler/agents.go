package scheduler

import (
	"context"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/mounts"
)

// Knock is [mounts.Knock].
func (s *Scheduler) Knock(ctx context.Context, knock api.Knock) (api.Vacancy, error) {
	return update(ctx, s, func(t *core.Tx) (api.Vacancy, error) { return mounts.Knock(t, knock) })
}

// Register is [mounts.Register].
func (s *Scheduler) Register(ctx context.Context, reg api.Registration) error {
	return apply(ctx, s, mounts.Register, reg)
}

// Leave is [mounts.Leave].
func (s *Scheduler) Leave(ctx context.Context, agent api.Agent) error {
	return apply(ctx, s, mounts.Leave, agent)
}

// Release is [mounts.Release].
func (s *Scheduler) Release(ctx context.Context, release api.Release) error {
	return apply(ctx, s, mounts.Release, release)
}

// Swept is [mounts.Swept].
func (s *Scheduler) Swept(ctx context.Context, swept api.Swept) error {
	return apply(ctx, s, mounts.Swept, swept)
}

// idleRest is the least time between two looks for a drive that waits for room.
const idleRest = 10 * time.Millisecond

// Report is [mounts.Report]. With no batch to give, it waits up to report.Wait for one.
func (s *Scheduler) Report(ctx context.Context, report api.Report) (api.Orders, error) {
	changed := s.journal.Changed()
	a, err := update(ctx, s, func(t *core.Tx) (mounts.Answer, error) { return mounts.Report(t, report) })
	if wait := min(a.Wait, time.Duration(report.Wait)); wait > 0 {
		limit, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		for err == nil && a.Wait > 0 && await(limit, changed, idleRest) {
			changed = s.journal.Changed()
			a, err = try(ctx, s, func(t *core.Tx) (mounts.Answer, error) { return mounts.LookAgain(t, report) })
		}
	}
	if err == nil && len(a.Grant.Jobs) > 0 {
		a.Batch, err = s.deliver(ctx, report.Mount, a.Grant)
	}
	return a.Orders, err
}

// deliver reads the bodies of a batch, and fails the files whose bodies are damaged.
func (s *Scheduler) deliver(ctx context.Context, id api.MountID, g mounts.Grant) (api.Batch, error) {
	filling := g.Fill()
	if err := s.read(ctx, filling.Wants, filling.Take); err != nil || len(filling.Damaged) == 0 {
		return filling.Batch, err
	}
	return filling.Batch, s.change(ctx, func(t *core.Tx) error { return mounts.FailDamaged(t, id, filling.Damaged) })
}

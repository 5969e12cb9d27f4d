package scheduler

import (
	"context"
	"fmt"
	"slices"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/inspect"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/store/body"
	"github.com/tapeweir/tapeweir/internal/store/journal"
)

// Check audits the site at one moment, reads every request body, and compares the
// staged files with the disk. With repair it also mends what it can.
func (s *Scheduler) Check(ctx context.Context, repair bool) (api.CheckReport, error) {
	at, err := look(ctx, s, (*core.Tx).Detached)
	if err != nil {
		return api.CheckReport{}, err
	}
	r := inspect.Audit(at, false)
	if repair && len(r.Problems) > 0 {
		r, err = update(ctx, s, sure(func(t *core.Tx) api.CheckReport { return inspect.Audit(t, true) }))
	}
	for _, check := range []func(context.Context, *core.Tx, *api.CheckReport, bool) error{s.checkBodies, s.checkOrphans, s.checkRecorded, s.checkUnrecorded} {
		if err == nil {
			err = journal.Unavailable(check(ctx, at, &r, repair))
		}
	}
	r.Problems = r.Problems[:min(len(r.Problems), inspect.MaxProblems)]
	return r, err
}

// checkBodies reads one file of each block, which checks the block's checksum.
func (s *Scheduler) checkBodies(ctx context.Context, at *core.Tx, r *api.CheckReport, _ bool) error {
	wants, owners := make([]body.Want, 0, at.Requests.Len()), make([]*state.Request, 0, at.Requests.Len())
	for _, request := range state.Sorted(&at.Requests) {
		for _, index := range slices.Concat([]uint32{0}, request.Body.Starts) {
			wants, owners = append(wants, body.Want{Ref: &request.Body, Index: index}), append(owners, request)
		}
	}
	damages := make([]error, len(wants))
	// A store of its own, so that no cache hides damage.
	if err := body.NewStore(s.config.Store).Read(ctx, wants, func(i int, _ body.File, damage error) { damages[i] = damage }); err != nil {
		return err
	}
	problems, err := look(ctx, s, func(t *core.Tx) (problems []api.Finding) {
		for i, damage := range damages {
			if damage == nil {
				continue
			}
			// A request that has expired meanwhile lost its body rightly.
			if _, held := t.Requests.Get(owners[i].Number); held {
				problems = append(problems, api.Finding{Detail: fmt.Sprintf("request %s: %v; those files will fail, so submit them again", owners[i].ID, damage)})
			}
		}
		return problems
	})
	r.Problems = append(r.Problems, problems...)
	return err
}

func (s *Scheduler) checkOrphans(ctx context.Context, _ *core.Tx, r *api.CheckReport, repair bool) error {
	orphans, err := s.orphans(ctx)
	if r.Orphans = len(orphans); err == nil && repair {
		err = s.removeOrphans(ctx, orphans)
	}
	return err
}

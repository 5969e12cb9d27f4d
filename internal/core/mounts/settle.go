package mounts

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/disks"
	"github.com/tapeweir/tapeweir/internal/core/requests"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// settlement ends the jobs of one report.
type settlement struct {
	*core.Tx
	mount   *state.Mount
	ends    requests.Endings
	returns requests.Returns
	arrivals
	failed []failure
}

// settle takes the reported jobs from m, lands their reservations, and ends or
// requeues their files. A job that m does not hold was settled before (S6).
func settle(t *core.Tx, m *state.Mount, report api.Report) {
	jobs, cost, unused := t.Jobs(m.ID), disks.Charges{}, disks.Charges{}
	s := settlement{Tx: t, mount: m}
	s.arrived = make([]*state.Job, 0, min(len(report.Copied)+len(report.Results), len(jobs)))
	settled := make([]api.JobID, 0, cap(s.arrived))
	next := 0
	s.ends.Expect(t.Touch(jobs))
	for result := range resultsOf(report) {
		for next < len(jobs) && jobs[next].ID < result.Job {
			next++
		}
		if next == len(jobs) || jobs[next].ID != result.Job {
			continue
		}
		job := &jobs[next]
		next++
		settled = append(settled, job.ID)
		if result.Outcome == api.Untouched {
			unused[job.Lane.Tag] += job.Charge
		} else {
			cost[job.Lane.Tag] += job.Charge
		}
		s.tally(job, result)
		noteJob(m, job, result)
		s.conclude(job, result)
	}
	if len(settled) == 0 {
		return
	}
	t.Retire(m.ID, settled)
	disks.Land(t, m, cost)
	if len(unused) > 0 {
		disks.Unreserve(t, m, unused)
	}
	m.Drop = slices.DeleteFunc(slices.Clone(m.Drop), func(id api.JobID) bool {
		_, found := slices.BinarySearch(settled, id)
		return found
	})
	s.serveTwins()
	s.retryFailed()
	s.returns.Commit(t)
	s.ends.Commit(t)
}

// resultsOf yields all results of a report in the order of their jobs.
func resultsOf(report api.Report) iter.Seq[api.Result] {
	copied, others := slices.Clone(report.Copied), slices.Clone(report.Results)
	slices.Sort(copied)
	slices.SortStableFunc(others, func(a, b api.Result) int { return cmp.Compare(a.Job, b.Job) })
	return func(yield func(api.Result) bool) {
		for more := true; more && len(copied)+len(others) > 0; {
			if len(others) == 0 || len(copied) > 0 && copied[0] <= others[0].Job {
				more, copied = yield(api.Result{Job: copied[0], Outcome: api.Copied}), copied[1:]
			} else {
				more, others = yield(others[0]), others[1:]
			}
		}
	}
}

func (s *settlement) conclude(job *state.Job, result api.Result) {
	if result.Outcome == api.Copied || result.Outcome == api.Present {
		s.arrive(job, result)
		return
	}
	if result.Outcome == api.Blocked {
		disks.Block(s.Tx, s.mount, job, result.Cause)
	}
	r := s.Waiting(job.Pointer)
	switch {
	case r == nil:
	case result.Outcome == api.Refused:
		if !s.requeuedBy(s.displace(r, job), job) {
			s.ends.Add(job.Pointer, state.Failed, core.Clip(result.Cause))
		}
	case result.Outcome == api.Failed:
		s.failed = append(s.failed, failure{job.Pick, result.Cause})
	default:
		s.returns.Add(s.Tx, s.mount.VID, job.Pick)
	}
}

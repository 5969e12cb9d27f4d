package mounts

import (
	"iter"
	"math"

	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/disks"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// pop moves a batch from the queue to m and reserves its space, in the same
// commit (S1). It looks at pointers only. The caller stores m. It reports whether
// the drive should plan a new tour.
func pop(t *core.Tx, site *admission.Site, m *state.Mount) (_ []state.Job, replan bool) {
	isTwin := twinOf(each(t.Jobs(m.ID)))
	picks, replan := choose(t, site, m, func(p queue.Pointer) bool {
		return mayHaveFailedIn(m, p) || isTwin(p)
	})
	if len(picks) == 0 {
		return nil, false
	}
	jobs := make([]state.Job, len(picks))
	for i, pick := range picks {
		m.LastJob++
		jobs[i] = state.Job{ID: m.LastJob, Pick: pick}
	}
	m.Position = picks[len(picks)-1].Fseq
	t.Assign(m.ID, m.VID, jobs)
	disks.Reserve(t, m, jobs)
	return jobs, replan
}

// twinOf tells whether a pointer is the twin of one of jobs. Such a pointer stays
// queued and ends with that job, on one read and one reservation.
func twinOf(jobs iter.Seq[*state.Job]) func(queue.Pointer) bool {
	lowest, highest := span(jobs)
	var transfers map[queue.Transfer]bool
	return func(p queue.Pointer) bool {
		if p.Fseq < lowest || p.Fseq > highest {
			return false
		}
		if transfers == nil {
			transfers = map[queue.Transfer]bool{}
			for job := range jobs {
				transfers[job.Transfer()] = true
			}
		}
		return transfers[p.Transfer()]
	}
}

func each(jobs []state.Job) iter.Seq[*state.Job] {
	return func(yield func(*state.Job) bool) {
		for i := range jobs {
			if !yield(&jobs[i]) {
				return
			}
		}
	}
}

func span(jobs iter.Seq[*state.Job]) (lowest, highest int64) {
	lowest, highest = math.MaxInt64, -1
	for job := range jobs {
		lowest, highest = min(lowest, job.Fseq), max(highest, job.Fseq)
	}
	return lowest, highest
}

package mounts

import (
	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/layout"
	"github.com/tapeweir/tapeweir/internal/core/staging"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/store/body"
)

// Grant is some jobs on their way to a drive. It may be read after its attempt, and all
// that takes time for each job is left until then.
type Grant struct {
	Jobs []state.Job
	// requests is parallel to Jobs.
	requests []*state.Request
	config   state.Config
}

func grant(t *core.Tx, jobs []state.Job) Grant {
	g := Grant{jobs, make([]*state.Request, len(jobs)), t.Config.Get()}
	for i := range jobs {
		if i > 0 && jobs[i].Request == jobs[i-1].Request {
			g.requests[i] = g.requests[i-1]
		} else if g.requests[i], _ = t.Requests.Get(jobs[i].Request); g.requests[i] == nil {
			g.requests[i] = &state.Request{} // It has expired, so its body reads as damaged.
		}
	}
	return g
}

// outline returns the jobs with their size and position. The rest is in their bodies.
func (g Grant) outline() api.Batch {
	b, roots := api.Batch{Jobs: make([]api.Job, len(g.Jobs))}, map[admission.Tag]int{layout.Nowhere: 0}
	for i := range g.Jobs {
		job, r := &g.Jobs[i], g.requests[i]
		root, ok := roots[job.Lane.Tag]
		if !ok {
			d, _ := g.config.DiskSystem(job.Lane.Tag)
			root, roots[job.Lane.Tag], b.Roots = len(b.Roots), len(b.Roots), append(b.Roots, d.Root)
		}
		out := &b.Jobs[i]
		out.ID, out.Fseq, out.Size, out.Root, out.Identify, out.Action = job.ID, job.Fseq, job.Size, root, r.Pinned, r.Action
	}
	return b
}

// Filling completes a grant as its bodies are read.
type Filling struct {
	grant   Grant
	outline []api.Job
	sums    []uint32
	// Wants is parallel to the grant's jobs.
	Wants []body.Want
	// Batch holds the jobs that are complete, and Damaged a result for each other one.
	Batch   api.Batch
	Damaged []api.Result
}

// Fill starts to complete g.
func (g Grant) Fill() *Filling {
	fl := &Filling{grant: g, sums: make([]uint32, len(g.Jobs)), Wants: make([]body.Want, len(g.Jobs)), Batch: g.outline()}
	fl.outline, fl.Batch.Jobs = fl.Batch.Jobs, fl.Batch.Jobs[:0]
	for i := range g.Jobs {
		fl.Wants[i] = body.Want{Ref: &g.requests[i].Body, Index: g.Jobs[i].Index}
	}
	return fl
}

// Take takes in the body of the ith job. They must come in order.
func (fl *Filling) Take(i int, f body.File, damage error) {
	job, n := fl.outline[i], fl.grant.Jobs[i].Copy
	if damage != nil {
		fl.Damaged = append(fl.Damaged, api.Result{Job: job.ID, Outcome: api.Refused, Cause: damage.Error()})
		return
	}
	job.Path, job.Block, job.Dest, job.Digests = f.CopyAt(n).Path, f.CopyAt(n).Block, f.Dest, f.Digests
	if !f.Modified.IsZero() {
		job.Modified = new(f.Modified)
	}
	if fl.sums[i] = f.Adler32; f.HasAdler32 {
		job.Adler32 = &fl.sums[i]
	}
	if job.Identify {
		job.Content = staging.Content(&f, n)
	}
	fl.Batch.Jobs = append(fl.Batch.Jobs, job)
}

// FailDamaged ends the jobs of a mount whose bodies could not be read.
func FailDamaged(t *core.Tx, id api.MountID, damaged []api.Result) error {
	m, err := Live(t, id, "")
	if err == nil {
		settle(t, &m, api.Report{Results: damaged})
		t.Mounts.Put(id, m)
	}
	return err
}

package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tapeweir/tapeweir/api"
)

// drive is a model of an agent that keeps to the protocol in package api, and
// may freeze or die between any two of its steps.
type drive struct {
	w           *world
	name        string
	cartridges  bool
	reads       []string
	defect      defect
	frozenUntil time.Time

	runs       int
	vacancy    *api.Vacancy
	registered bool
	calling    bool
	// loaded is the tape in the drive. A cartridge outlives the agent.
	loaded string
	mount  *mount
	swept  []api.Swept
}

type mount struct {
	api.Mount
	until   time.Time
	jobs    []api.Job
	results []api.Result
	seen    api.JobID
	// checked is set between a check of the lease and the step that it allows.
	checked             bool
	moved, unload, over bool
	fault               api.Fault
	// tour is one that is yet to be reported.
	tour                  *api.Tour
	replan, readSincePlan bool
}

func (d *drive) agent() api.Agent { return api.Agent{Drive: d.name, Run: fmt.Sprint("r", d.runs)} }

func partialName(mount api.MountID, job api.Job) string {
	return fmt.Sprint(job.Dest, ".", mount, "-", job.ID)
}

func (d *drive) crash() {
	d.w.note("drive crash", d.name)
	d.runs++
	d.vacancy, d.registered, d.calling, d.mount, d.swept = nil, false, false, nil, nil
	d.frozenUntil = time.Now().Add(time.Duration(d.w.rand.Int64N(int64(2 * lease))))
}

// send makes a call, whose reply is lost if the agent has died meanwhile.
func (d *drive) send(s *server, run func(context.Context, *server) error, then func(error)) {
	runs := d.runs
	d.calling = true
	started := s.start(func(ctx context.Context) error { return run(ctx, s) }, func(err error) {
		if d.runs == runs {
			d.calling = false
			then(err)
		}
	})
	if !started {
		d.calling = false
	}
}

func (d *drive) step(s *server) {
	switch m := d.mount; {
	case !d.w.calm && time.Now().Before(d.frozenUntil):
	case m != nil && m.checked:
		m.checked = false
		d.work(m)
	case m != nil && !m.over && len(m.jobs) > 0 && time.Now().Before(m.until) && (d.calling || time.Until(m.until) > lease/2 && d.w.chance(0.8)):
		m.checked = true
	case d.calling:
	case d.vacancy == nil:
		d.knock(s)
	case !d.registered:
		d.register(s)
	case len(d.swept) > 0:
		d.acknowledge(s)
	case m == nil:
		d.claim(s)
	case m.fault != "" && len(m.jobs) > 0: // An agent returns its jobs before it tells of a fault.
		d.giveBack(m, func(api.Job) bool { return true })
		d.report(s, m)
	case m.over || m.unload && len(m.jobs)+len(m.results) == 0:
		d.release(s, m)
	case m.moved && m.replan && m.readSincePlan && !m.unload:
		d.plan(s, m)
	default:
		d.report(s, m)
	}
}

// knock needs no wait afterwards, as a model's last run is dead for certain.
func (d *drive) knock(s *server) {
	knock := api.Knock{Drive: d.name}
	d.w.deliverLate(func(ctx context.Context, s *server) error { return errorOf(s.scheduler.Knock(ctx, knock)) })
	var vacancy api.Vacancy
	d.send(s, func(ctx context.Context, s *server) (err error) {
		vacancy, err = s.scheduler.Knock(ctx, knock)
		return err
	}, func(err error) {
		if d.w.expect(d.name+" knocks", err); err == nil {
			d.vacancy = &vacancy
		}
	})
}

func (d *drive) register(s *server) {
	d.loaded = ""
	reg := api.Registration{Agent: d.agent(), Abilities: api.Abilities{Reads: d.reads}, Cartridges: d.cartridges, Ticket: d.vacancy.Ticket}
	run := func(ctx context.Context, s *server) error { return s.scheduler.Register(ctx, reg) }
	d.w.deliverLate(run, api.ErrConflict)
	d.send(s, run, func(err error) {
		d.w.expect(d.name+" registers", err, api.ErrConflict)
		if d.registered = err == nil; errors.Is(err, api.ErrConflict) {
			d.vacancy = nil
		}
	})
}

func (d *drive) claim(s *server) {
	claim, sent := api.Claim{Agent: d.agent()}, time.Now()
	d.w.deliverLate(func(ctx context.Context, s *server) error { return errorOf(s.scheduler.Claim(ctx, claim)) })
	var work api.Work
	newest := d.w.lastMount
	d.send(s, func(ctx context.Context, s *server) (err error) {
		work, err = s.scheduler.Claim(ctx, claim)
		return err
	}, func(err error) {
		if d.w.expect(d.name+" claims", err); err != nil {
			return
		}
		d.sweep(work.Sweeps)
		if work.Mount != nil {
			d.w.note("mount", fmt.Sprint(d.name, " ", work.Mount.ID, " ", work.Mount.VID))
			if work.Mount.ID > newest {
				d.w.checkFirstBatch(work.Mount.Batch, sent)
			}
			d.mount = &mount{Mount: *work.Mount, replan: true, readSincePlan: true}
			d.accept(d.mount, work.Mount.Batch)
		}
	})
}

func errorOf[T any](_ T, err error) error { return err }

func (d *drive) sweep(sweeps []api.Sweep) {
	for _, sweep := range sweeps {
		d.w.note("sweep", fmt.Sprint(d.name, " ", sweep.Mount))
		for _, job := range sweep.Jobs {
			d.w.diskAt(job.Dest).put(partialName(sweep.Mount, job), nil)
		}
		d.swept = append(d.swept, api.Swept{Mount: sweep.Mount, Round: sweep.Round})
	}
}

func (d *drive) acknowledge(s *server) {
	swept := d.swept[0]
	run := func(ctx context.Context, s *server) error { return s.scheduler.Swept(ctx, swept) }
	d.w.deliverLate(run)
	d.send(s, run, func(err error) {
		if d.w.expect(d.name+" swept", err); err == nil {
			d.swept = d.swept[1:]
		}
	})
}

func (d *drive) accept(m *mount, batch api.Batch) {
	for _, job := range batch.Jobs {
		if job.ID <= m.seen || !strings.HasPrefix(job.Dest, batch.Roots[job.Root]+"/") {
			d.w.failf("S6, S9: job %+v is not new, or lies outside its root", job)
		}
		d.w.note("job", fmt.Sprint(d.name, " ", job.ID, " ", job.Dest, " ", job.Size))
		m.jobs, m.seen = append(m.jobs, job), job.ID
	}
}

func (d *drive) report(s *server, m *mount) {
	report := api.Report{Mount: m.ID, Results: slices.Clone(m.results), Seen: m.seen, Loaded: m.moved, More: len(m.jobs) < 2 && m.fault == "", Tour: m.tour}
	d.w.deliverLate(func(ctx context.Context, s *server) error { return errorOf(s.scheduler.Report(ctx, report)) })
	var orders api.Orders
	sent, wasOver := time.Now(), !d.w.live[m.ID] && m.ID <= d.w.lastMount
	d.send(s, func(ctx context.Context, s *server) (err error) {
		orders, err = s.scheduler.Report(ctx, report)
		return err
	}, func(err error) {
		d.w.expect(d.name+" reports", err, api.ErrFenced)
		switch {
		case errors.Is(err, api.ErrFenced):
			d.w.note("fenced", d.name)
			m.over = true
		case err == nil && wasOver:
			d.w.failf("S7: mount %d had ended, and its report was accepted", m.ID)
		case err == nil:
			m.results, m.until, m.unload = m.results[len(report.Results):], sent.Add(lease), m.unload || orders.Unload
			m.tour, m.replan = nil, m.replan || orders.Replan
			d.accept(m, orders.Batch)
			d.giveBack(m, func(job api.Job) bool { return slices.Contains(orders.Drop, job.ID) })
		}
	})
}

func (d *drive) giveBack(m *mount, chosen func(api.Job) bool) {
	for _, job := range slices.Clone(m.jobs) {
		if chosen(job) {
			d.end(m, job, api.Result{Outcome: api.Returned})
		}
	}
}

func (d *drive) end(m *mount, job api.Job, result api.Result) {
	d.w.diskAt(job.Dest).put(partialName(m.ID, job), nil)
	m.jobs = slices.DeleteFunc(m.jobs, func(other api.Job) bool { return other.ID == job.ID })
	result.Job, m.checked, m.readSincePlan = job.ID, false, m.readSincePlan || result.Outcome == api.Copied
	m.results = append(m.results, result)
}

func (d *drive) release(s *server, m *mount) {
	d.giveBack(m, func(api.Job) bool { return true })
	m.over, d.loaded = true, ""
	run := func(ctx context.Context, s *server) error {
		return s.scheduler.Release(ctx, api.Release{Mount: m.ID, Fault: m.fault})
	}
	d.w.deliverLate(run)
	d.send(s, run, func(err error) {
		if d.w.expect(d.name+" releases", err); err == nil {
			d.mount = nil
		}
	})
}

// work takes the one step that a check of the lease allows, however long ago
// that check was.
func (d *drive) work(m *mount) {
	if m.over {
		return
	}
	job := m.jobs[0]
	disk, name := d.w.diskAt(job.Dest), partialName(m.ID, job)
	partial := disk.files[name]
	switch there := disk.files[job.Dest]; {
	case disk.readOnly || disk.away:
		d.w.note("blocked", d.name)
		d.end(m, job, api.Result{Outcome: api.Blocked, Cause: "read-only"})
		d.giveBack(m, func(other api.Job) bool { return d.w.diskAt(other.Dest) == disk })
	case there != nil:
		d.find(m, job, there)
	case !m.moved:
		d.load(m)
	case d.w.unreadable(m.VID, job), d.defect == failsReads, d.defect == blamesFiles:
		d.end(m, job, api.Result{Outcome: api.Failed, Cause: "bad block", ReadError: d.defect != blamesFiles})
	case partial == nil:
		disk.put(name, &diskFile{size: min(job.Size, api.MaxChunk), partial: true})
	case partial.size < job.Size:
		disk.put(name, &diskFile{size: min(job.Size, partial.size+api.MaxChunk), partial: true})
	default:
		d.end(m, job, api.Result{Outcome: api.Copied, Identity: name, Staged: job.Identify})
		disk.put(job.Dest, &diskFile{size: job.Size, identity: name, version: versionOf(job), staged: job.Identify, content: job.Content})
		d.w.arrived[arrival{job.Dest, versionOf(job)}] = true
	}
}

// find deals with a file that is at a job's destination already.
func (d *drive) find(m *mount, job api.Job, there *diskFile) {
	if there.version != versionOf(job) {
		d.w.note("other content", job.Dest)
		d.end(m, job, api.Result{Outcome: api.Refused, Cause: otherContent})
		return
	}
	d.w.arrived[arrival{job.Dest, there.version}] = true
	d.end(m, job, api.Result{Outcome: api.Present, Identity: there.identity, Staged: there.staged})
	if there.staged && !job.Identify {
		d.w.note("kept", job.Dest)
		there.staged, there.content = false, ""
	}
}

func (d *drive) load(m *mount) {
	for _, other := range d.w.drives {
		if other.loaded == m.VID && other.cartridges && d.cartridges {
			d.w.failf("S7: %s loads %s, which is in %s", d.name, m.VID, other.name)
		}
	}
	if m.fault = d.loadFault(m.VID); m.fault != "" {
		m.over = true
		return
	}
	m.moved, d.loaded = true, m.VID
}

// deliverLate keeps some calls for the network to deliver again.
func (w *world) deliverLate(run func(context.Context, *server) error, refusals ...api.Kind) {
	if refusals = append(refusals, api.ErrFenced); w.mishap(0.1) {
		w.late = append(w.late, func(s *server) {
			s.start(func(ctx context.Context) error { return run(ctx, s) }, func(err error) { w.expect("late call", err, refusals...) })
		})
	}
}

package mounts

import (
	"cmp"
	"slices"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// Answer is the reply to a report. Its batch is still a grant.
type Answer struct {
	api.Orders
	Grant Grant
	// Wait is how long the call may wait for a batch, or 0 if it should not.
	Wait time.Duration
}

// Live returns a mount that may still report. This is the fence (S7). The drive,
// if given, must be the mount's.
func Live(t *core.Tx, id api.MountID, driveName string) (state.Mount, error) {
	m, ok := t.Mounts.Get(id)
	if drive, _ := t.Drives.Get(m.Agent.Drive); !ok || m.Phase != state.Live || drive.Run != m.Agent.Run {
		return m, api.ErrFenced.Errorf("mount %d is over", id)
	}
	return m, checkHolder(&m, driveName)
}

func checkHolder(m *state.Mount, drive string) error {
	if drive != "" && drive != m.Agent.Drive {
		return api.ErrForbidden.Errorf("mount %d is another drive's", m.ID)
	}
	return nil
}

// Report renews a mount's lease, ends jobs, and pops another batch if asked.
func Report(t *core.Tx, report api.Report) (Answer, error) {
	m, err := Live(t, report.Mount, report.Drive)
	if err = cmp.Or(checkOutcomes(report), err); err != nil {
		return Answer{}, err
	}
	m.Renewals++
	m.Begun = true
	learn(t, &m, report)
	noteWork(&m, report.LoadTime, report.Work)
	settle(t, &m, report)
	if err := follow(t, &m, report.Tour); err != nil {
		return Answer{}, err
	}
	a := command(t, &m, report)
	t.Mounts.Put(m.ID, m)
	return a, nil
}

// LookAgain answers a report anew while its call waits. It changes nothing unless
// there is news.
func LookAgain(t *core.Tx, report api.Report) (Answer, error) {
	m, err := Live(t, report.Mount, report.Drive)
	if err != nil {
		return Answer{}, err
	}
	a := command(t, &m, report)
	if a.Wait == 0 {
		t.Mounts.Put(m.ID, m)
	}
	return a, nil
}

func checkOutcomes(report api.Report) error {
	for _, result := range report.Results {
		switch result.Outcome {
		case api.Copied, api.Present, api.Failed, api.Refused, api.Blocked, api.Returned, api.Untouched:
		default:
			return api.ErrInvalid.Errorf("job %d has the unknown outcome %.40q", result.Job, result.Outcome)
		}
	}
	return nil
}

// learn takes in what a drive has measured.
func learn(t *core.Tx, m *state.Mount, report api.Report) {
	see(t, m.Agent.Drive)
	t.ChangeTotals(func(totals *state.Totals) {
		if report.Loaded && !m.Loaded {
			m.Loaded = true
			totals.Loads++
			totals.Drives = totals.Drives.WithLoad(time.Duration(report.LoadTime))
		}
		if report.Rate > 0 && report.Rate != m.Rate {
			m.Rate = report.Rate
			totals.Drives = totals.Drives.WithRate(report.Rate)
		}
	})
}

// command decides what the drive does next.
func command(t *core.Tx, m *state.Mount, report api.Report) (a Answer) {
	jobs := t.Jobs(m.ID)
	if len(jobs) == 0 && m.IdleSince.IsZero() {
		m.IdleSince = t.Now
	}
	a.Drop = m.Drop
	// A batch whose reply was lost is sent again.
	unseen, _ := state.FindJob(jobs, report.Seen+1)
	switch {
	case mustStop(t, m):
		m.Unloading, a.Drop = true, jobIDs(jobs[:unseen])
	case unseen < len(jobs):
		a.Grant = grant(t, jobs[unseen:])
	case report.More && !m.Unloading && len(jobs) <= t.Settings.BatchFiles:
		batch, replan := next(t, m)
		a.Grant, a.Replan = grant(t, batch), replan
	}
	if a.Unload = m.Unloading; report.More && !a.Unload && len(t.Jobs(m.ID)) == 0 {
		a.Wait = m.Lease / 3
	}
	return a
}

// mustStop reports whether the drive or the tape has been taken out of service, or
// a run of errors has made it pointless to go on.
func mustStop(t *core.Tx, m *state.Mount) bool {
	drive, _ := t.Drives.Get(m.Agent.Drive)
	return drive.State == api.DriveDown || t.Tape(m.VID).State != api.TapeActive || endedByErrors(t, m)
}

// next pops the next batch, or marks m for unloading, or lets it wait.
func next(t *core.Tx, m *state.Mount) (_ []state.Job, replan bool) {
	site, view := t.Site(), t.MountView(m)
	// The stored mount does not show this report yet.
	site.Mounts[slices.IndexFunc(site.Mounts, func(other admission.Mount) bool { return other.VID == m.VID })] = view
	switch site.Next(view) {
	case admission.Pop:
		if jobs, replan := pop(t, site, m); len(jobs) > 0 {
			m.IdleSince = time.Time{}
			return jobs, replan
		}
		// All that fits is the twin of a job, or is kept for another mount.
		m.Unloading = len(t.Jobs(m.ID)) == 0
	case admission.Unload:
		m.Unloading = true
	case admission.Wait:
	}
	return nil, false
}

func jobIDs(jobs []state.Job) []api.JobID {
	ids := make([]api.JobID, len(jobs))
	for i := range jobs {
		ids[i] = jobs[i].ID
	}
	return ids
}

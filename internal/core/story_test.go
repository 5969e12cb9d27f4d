package core_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/disks"
	"github.com/tapeweir/tapeweir/internal/core/inspect"
	"github.com/tapeweir/tapeweir/internal/core/layout"
	"github.com/tapeweir/tapeweir/internal/core/mounts"
	"github.com/tapeweir/tapeweir/internal/core/requests"
	"github.com/tapeweir/tapeweir/internal/core/staging"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/input/dest"
	"github.com/tapeweir/tapeweir/internal/input/manifest"
	"github.com/tapeweir/tapeweir/internal/input/units"
	"github.com/tapeweir/tapeweir/internal/store/body"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

// disk NAME free=SIZE adds a disk system on a disk of that size.
func (s *story) disk(a args) {
	s.do(func(t *core.Tx) error {
		return disks.Add(t, api.DiskSystemSpec{Name: a[0], Regexp: new("^file:///" + a[0] + "/"), FreeSpace: new("statfs:/" + a[0]), KeepFree: new(int64(0))}, nil)
	})
	s.probe(a)
}

// probe NAME free=SIZE takes in a reading.
func (s *story) probe(a args) {
	s.do(func(t *core.Tx) error {
		config := t.Config.Get()
		begun := disks.BeginProbe(t, config.DiskSystems[disks.Find(config, a[0])].Measured, func(disks.Sighting) bool { return true })
		disks.EndProbe(t, *begun, admission.Reading{Free: a.size("free"), Shows: s.landings.Note(*begun)}, nil)
		return nil
	})
}

// submit ID tape=VID files=N size=SIZE disk=NAME [second=VID] [pin=DURATION]
func (s *story) submit(a args) {
	in := requests.NewIntake(decide(s, func(t *core.Tx) (*layout.Layout, error) { return t.Layout(), nil }), "", func(_, _ dest.URL) error { return nil })
	pin, _ := time.ParseDuration(a.text("pin"))
	for n := range a.size("files") {
		path := fmt.Sprint(a.text("tape"), "-", n+1)
		u, _ := dest.Parse("file:///" + a.text("disk") + "/" + path)
		f := requests.File{Row: manifest.Row{VID: a.text("tape"), Fseq: n + 1, Path: path, Size: a.size("size"), Dest: u}, Pin: pin}
		if vid := a.text("second"); vid != "" {
			f.Others = []body.Copy{{VID: vid, Fseq: n + 1, Path: path}}
		}
		testenv.Must(s.t, in.Add(&f))
	}
	order, tapes := in.Sort()
	ref, _, err := s.bodies.Write(s.t.Context(), &in.Draft, order, tapes)
	testenv.Must(s.t, err)
	p := &requests.Proposal{RequestOptions: api.RequestOptions{ID: a[0], Policy: api.DefaultName, Group: api.DefaultName}, Owner: "user", Intake: in, Body: ref}
	decide(s, func(t *core.Tx) (api.Request, error) { return requests.Submit(t, p) })
}

func (s *story) progress(id string) requests.Progress {
	return decide(s, func(t *core.Tx) (requests.Progress, error) {
		r, err := requests.Find(t, id)
		testenv.Must(s.t, err)
		return requests.ActiveJobs(t).Progress(r), nil
	})
}

// cancel ID
func (s *story) cancel(a args) {
	all := func(int) bool { return true }
	fp := requests.NewFootprint(s.progress(a[0]).Request, all)
	testenv.Must(s.t, s.bodies.Read(s.t.Context(), fp.Wants, fp.Take))
	decide(s, func(t *core.Tx) (api.Request, error) { return requests.Cancel(t, fp, all) })
}

// files ID
func (s *story) files(a args) {
	l := s.progress(a[0]).List(api.FileFilter{})
	testenv.Must(s.t, s.bodies.Read(s.t.Context(), l.Wants, l.Take))
	for _, f := range l.Files {
		s.printf("%s", strings.TrimSpace(fmt.Sprint(f.Path, " on ", f.VID, ": ", f.State, " ", f.Cause)))
	}
}

// status
func (s *story) status(args) {
	s.do(func(t *core.Tx) error {
		status := inspect.Take(t).Status(api.AllQueues)
		for _, d := range status.DiskSystems {
			s.printf("disk %s: free %s, reserved %s, landed %s, room %s", d.Name, units.FormatSize(d.Free), units.FormatSize(d.Reserved), units.FormatSize(d.Landed), units.FormatSize(d.Room))
		}
		for _, q := range status.Queues {
			s.printf("tape %s: %d queued, %s: %s", q.VID, q.Files, q.State, q.Reason)
		}
		for _, url := range slices.Sorted(maps.Keys(maps.Collect(t.Staged.All()))) {
			staged, _ := t.Staged.Get(url)
			s.printf("staged %s: %s", url, map[state.Residence]string{state.Pinned: "pinned", state.Cached: "cached", state.Evicting: "evicting"}[staged.Residence])
		}
		for _, problem := range inspect.Audit(t, false).Problems {
			s.printf("PROBLEM: %s", problem.Detail)
		}
		return nil
	})
}

// drive NAME [run=ID] starts an agent.
func (s *story) drive(a args) {
	ticket := decide(s, func(t *core.Tx) (api.Vacancy, error) { return mounts.Knock(t, api.Knock{Drive: a[0]}) }).Ticket
	s.do(func(t *core.Tx) error {
		return mounts.Register(t, api.Registration{Agent: agentOf(a), Cartridges: true, Ticket: ticket})
	})
}

func agentOf(a args) api.Agent { return api.Agent{Drive: a[0], Run: cmp.Or(a.text("run"), "1")} }

// claim DRIVE [run=ID] asks for work, and does a sweep at once.
func (s *story) claim(a args) {
	o := decide(s, func(t *core.Tx) (mounts.Offer, error) {
		return mounts.Claim(t, agentOf(a), func(api.Swept) bool { return false })
	})
	switch {
	case o.Mount == nil:
		s.printf("%s has no work", a[0])
	case o.Sweep:
		s.printf("%s sweeps after mount %d: %d files", a[0], o.Mount.ID, len(o.Grant.Jobs))
		s.do(func(t *core.Tx) error { return mounts.Swept(t, mounts.SweepOf(o.Mount)) })
	default:
		s.mounted[a[0]], s.seen[a[0]] = &api.Mount{ID: o.Mount.ID}, 0
		s.take(a[0], o.Grant)
	}
}

func (s *story) take(drive string, g mounts.Grant) {
	filling := g.Fill()
	testenv.Must(s.t, s.bodies.Read(s.t.Context(), filling.Wants, filling.Take))
	var paths []string
	for _, job := range filling.Batch.Jobs {
		s.mounted[drive].Jobs, s.seen[drive], paths = append(s.mounted[drive].Jobs, job), job.ID, append(paths, job.Path)
	}
	s.printf("%s reads %s", drive, strings.Join(paths, " "))
}

// report DRIVE [OUTCOME...] ends the drive's next jobs, and asks for more if none is left.
func (s *story) report(a args) {
	m := s.mounted[a[0]]
	report := api.Report{Mount: m.ID, Loaded: true, Seen: s.seen[a[0]]}
	for i, outcome := range a[1:] {
		report.Results = append(report.Results, api.Result{Job: m.Jobs[i].ID, Outcome: api.Outcome(outcome), Cause: "a bad block", Identity: fmt.Sprint(m.ID, "-", m.Jobs[i].ID)})
	}
	m.Jobs = m.Jobs[len(report.Results):]
	report.More = len(m.Jobs) == 0
	switch answer := decide(s, func(t *core.Tx) (mounts.Answer, error) { return mounts.Report(t, report) }); {
	case len(answer.Grant.Jobs) > 0:
		s.take(a[0], answer.Grant)
	case answer.Unload:
		s.printf("%s is to unload", a[0])
	case answer.Wait > 0:
		s.printf("%s waits with its tape loaded", a[0])
	}
}

// release DRIVE
func (s *story) release(a args) {
	s.do(func(t *core.Tx) error { return mounts.Release(t, api.Release{Mount: s.mounted[a[0]].ID}) })
}

// pass DURATION lets time go by, and then does the chores.
func (s *story) pass(a args) {
	d, err := time.ParseDuration(a[0])
	testenv.Must(s.t, err)
	s.now = s.now.Add(d)
	s.do(func(t *core.Tx) error {
		mounts.ExpireLeases(t, time.Time{})
		staging.EndPins(t)
		staging.Trim(t)
		doomed := staging.NextDoomed(t, staging.File{})
		for _, f := range doomed {
			s.printf("evicted %s", f.Dest)
		}
		staging.Evicted(t, doomed)
		return nil
	})
}

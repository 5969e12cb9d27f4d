package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/staging"
	"github.com/tapeweir/tapeweir/internal/disk/probe"
	"github.com/tapeweir/tapeweir/internal/input/dest"
	"github.com/tapeweir/tapeweir/internal/input/manifest"
	"github.com/tapeweir/tapeweir/internal/scheduler"
	"github.com/tapeweir/tapeweir/internal/store/body"
	"github.com/tapeweir/tapeweir/kv/kvtest"
)

// site is one scheduler in virtual time, whose disks are folders named /NAME.
type site struct {
	*scheduler.Scheduler
	t      *testing.T
	ctx    context.Context
	memory *kvtest.Memory
	store  *kvtest.Faulty
	disks  *fakeDisks
	// ahead moves the wall clock of a site that is not in virtual time.
	ahead atomic.Int64
}

// fakeDisks has a file system per first letter. Free space below 0 fails a probe.
type fakeDisks struct {
	mu    sync.Mutex
	free  map[string]int64
	files map[string]staging.Seen
	// inodes is how many files each disk can hold, or 0 if it does not say.
	inodes int64
	// apart tells folders apart by more than a letter; stubborn fails evictions.
	apart, stubborn bool
	// fixed is a file that cannot be removed.
	fixed string
}

func topFolder(dir string) string { return strings.Split(dir, "/")[1] }

func (d *fakeDisks) Check(probe.Source) error { return nil }

func (d *fakeDisks) FileSystem(dir string) (uint64, error) {
	if d.apart {
		return uint64(len(dir)), nil
	}
	return uint64(topFolder(dir)[0]), nil
}

func (d *fakeDisks) Read(_ context.Context, source probe.Source, _ probe.Subject) (admission.Reading, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if source.Kind == probe.Unlimited {
		return admission.Reading{Unlimited: true}, nil
	}
	free := d.free[topFolder(source.Dir)]
	if free < 0 {
		return admission.Reading{}, errors.New("the disk is away")
	}
	if source.Kind == probe.Dir {
		free = min(free, source.Bytes)
	}
	return admission.Reading{Free: free, Capacity: 1 << 40, Inodes: d.inodes, FreeInodes: d.inodes - int64(len(d.files))}, nil
}

func (d *fakeDisks) Look(_ context.Context, url, _ string) (staging.Seen, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if seen, ok := d.files[url]; ok {
		seen.Dest = url
		return seen, nil
	}
	return staging.Seen{}, fs.ErrNotExist
}

// Match takes every file to have the right checksum.
func (d *fakeDisks) Match(ctx context.Context, f *body.File, root string) (string, bool) {
	seen, err := d.Look(ctx, f.Dest, root)
	return seen.Identity, err == nil
}

func (d *fakeDisks) Holds(ctx context.Context, f staging.File) (bool, error) {
	seen, _ := d.Look(ctx, f.Dest, f.Root)
	return seen.Identity == f.Identity, nil
}

func (d *fakeDisks) Lacks(ctx context.Context, f staging.File) bool {
	_, err := d.Look(ctx, f.Dest, f.Root)
	return err != nil
}

func (d *fakeDisks) Evict(_ context.Context, files []staging.File) []error {
	d.mu.Lock()
	defer d.mu.Unlock()
	failures := make([]error, len(files))
	for i, f := range files {
		if d.stubborn || f.Dest == d.fixed {
			failures[i] = fs.ErrPermission
		} else if d.files[f.Dest].Identity == f.Identity {
			delete(d.files, f.Dest)
		}
	}
	return failures
}

func (d *fakeDisks) Walk(context.Context, string, func(staging.Seen) error) error { return nil }

func inSite(t *testing.T, test func(s *site)) {
	synctest.Test(t, func(t *testing.T) {
		disks := &fakeDisks{free: map[string]int64{}, files: map[string]staging.Seen{}}
		test(openSite(t, kvtest.NewMemory(), disks))
	})
}

func openSite(t *testing.T, memory *kvtest.Memory, disks *fakeDisks) *site {
	s := &site{t: t, ctx: t.Context(), memory: memory, store: kvtest.NewFaulty(memory, nil), disks: disks}
	var err error
	s.Scheduler, err = scheduler.Open(s.ctx, scheduler.Config{Store: s.store, Prober: disks, Disks: disks, Settings: core.Settings{Lease: time.Hour}})
	s.ok(err)
	t.Cleanup(s.Close)
	return s
}

// another is a second server of the same site.
func (s *site) another() *site { return openSite(s.t, s.memory, s.disks) }

func (s *site) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) refused(err error, kind api.Kind, mention string) {
	s.t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), mention) {
		s.t.Fatalf("got %v, want an error of kind %s that mentions %q", err, kind, mention)
	}
}

func equal[T comparable](s *site, what string, got, want T) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func specOf(name string) api.DiskSystemSpec {
	return api.DiskSystemSpec{Name: name, Regexp: new("^file:///" + name + "/"), FreeSpace: new("statfs:/" + name), KeepFree: new(int64(0))}
}

func (s *site) addDisk(name string, free int64) {
	s.t.Helper()
	s.disks.free[name] = free
	s.ok(errorOf(s.AddDiskSystem(s.ctx, specOf(name))))
}

// pass lets time go by and does the chores.
func (s *site) pass(d time.Duration) {
	s.t.Helper()
	time.Sleep(d)
	s.ok(s.Maintain(s.ctx))
}

func (s *site) setFree(name string, free int64) {
	s.t.Helper()
	s.disks.free[name] = free
	s.pass(time.Minute)
}

// crowd queues a file that needs all the room of a disk, and so its cached files too.
func (s *site) crowd(disk string) { s.submit(files("CROWD", disk, 0, 1, 1<<38)) }

// files makes n files of one size, from fseq first on.
func files(vid, disk string, first, n int, size int64) []scheduler.File {
	list := make([]scheduler.File, n)
	for i := range list {
		path := fmt.Sprintf("%s/f%d", vid, first+i)
		u, _ := dest.Parse("file:///" + disk + "/" + path)
		list[i].Row = manifest.Row{Line: i + 2, VID: vid, Fseq: int64(first + i), Path: path, Size: size, Dest: u}
	}
	return list
}

func sequence[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func (s *site) try(options api.RequestOptions, list []scheduler.File) (api.Request, error) {
	return s.Submit(s.ctx, scheduler.Submission{RequestOptions: options, Owner: "owner", Files: sequence(list)})
}

func (s *site) submit(list []scheduler.File) string {
	s.t.Helper()
	r, err := s.try(api.RequestOptions{}, list)
	s.ok(err)
	return r.ID
}

func (s *site) work(drive string) api.Work {
	s.t.Helper()
	agent := api.Agent{Drive: drive, Run: "1"}
	s.ok(s.Register(s.ctx, api.Registration{Agent: agent, Cartridges: true}))
	work, err := s.Claim(s.ctx, api.Claim{Agent: agent})
	s.ok(err)
	return work
}

// mount claims a tape and makes the first report.
func (s *site) mount(drive, vid string) *api.Mount {
	s.t.Helper()
	m := s.work(drive).Mount
	if m == nil || m.VID != vid {
		s.t.Fatalf("%s got %+v, want tape %s\n%+v", drive, m, vid, s.status())
	}
	s.ok(errorOf(s.Report(s.ctx, api.Report{Mount: m.ID, Seen: m.Jobs[len(m.Jobs)-1].ID, Loaded: true})))
	return m
}

func (s *site) noMount(drive string) {
	s.t.Helper()
	if m := s.work(drive).Mount; m != nil {
		s.t.Fatalf("%s was told to mount %s", drive, m.VID)
	}
}

func reportOf(m *api.Mount, outcome api.Outcome) api.Report {
	report := api.Report{Mount: m.ID, Loaded: true}
	for _, job := range m.Jobs {
		report.Results = append(report.Results, api.Result{Job: job.ID, Outcome: outcome, Cause: "as told", Identity: job.Dest})
		report.Seen = job.ID
	}
	return report
}

// finish gives all of a mount's first batch one outcome, and releases it.
func (s *site) finish(m *api.Mount, outcome api.Outcome) {
	s.t.Helper()
	s.ok(errorOf(s.Report(s.ctx, reportOf(m, outcome))))
	s.ok(s.Release(s.ctx, api.Release{Mount: m.ID}))
}

func (s *site) status() api.Status {
	s.t.Helper()
	status, err := s.Status(s.ctx, api.AllQueues)
	s.ok(err)
	return status
}

func (s *site) counts(id string) api.FileCounts {
	s.t.Helper()
	r, err := s.Request(s.ctx, id)
	s.ok(err)
	return r.Files
}

func (s *site) sound() {
	s.t.Helper()
	report, err := s.Check(s.ctx, false)
	if err != nil || len(report.Problems) > 0 {
		s.t.Fatalf("check: %+v, %v", report, err)
	}
}

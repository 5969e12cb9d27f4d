package scheduler_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/staging"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/scheduler"
	"github.com/tapeweir/tapeweir/internal/store/body"
	"github.com/tapeweir/tapeweir/kv/kvtest"
)

func TestABadRequestQueuesNothing(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 100)
		good := files("V1", "a", 0, 3, 10)
		clash := files("V2", "a", 0, 1, 10)
		clash[0].Line, clash[0].Dest = 9, good[1].Dest
		s.refused(errorOf(s.try(api.RequestOptions{}, slices.Concat(good, files("V1", "elsewhere", 3, 1, 10)))), api.ErrInvalid, "line 2")
		s.refused(errorOf(s.try(api.RequestOptions{}, slices.Concat(good, clash))), api.ErrInvalid, "line 9: its destination is already")
		s.refused(errorOf(s.try(api.RequestOptions{Policy: "missing"}, good)), api.ErrInvalid, "no mount policy")
		s.refused(errorOf(s.try(api.RequestOptions{ID: "a/b"}, good)), api.ErrInvalid, "request id")
		s.refused(errorOf(s.try(api.RequestOptions{}, nil)), api.ErrInvalid, "no files")
		s.refused(errorOf(s.try(api.RequestOptions{}, files("V1", "a", 0, 9000, 1<<50))), api.ErrLimit, "8EiB")
		equal(s, "files", s.status().Files, api.FileCounts{})
	})
}

func TestS6ARepeatedSubmissionIsOneRequest(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 100)
		options := api.RequestOptions{ID: "mine"}
		for _, server := range []*site{s, s.another()} {
			s.ok(errorOf(server.try(options, files("V1", "a", 0, 3000, 10))))
		}
		s.refused(errorOf(s.try(options, files("V1", "a", 0, 3000, 11))), api.ErrConflict, "another request")
		equal(s, "files", s.status().Files, api.FileCounts{Queued: 3000})
	})
}

func TestS9ARequestIsRoutedByTheNewestRules(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 100)
		stale := s.another()
		stale.submit(files("V1", "a", 0, 1, 10))
		s.addDisk("b", 100)
		stale.submit(files("V1", "b", 1, 1, 10))
		first := specOf("a")
		first.Name, first.Position = "first", new(1)
		s.ok(errorOf(s.AddDiskSystem(s.ctx, first)))
		stale.submit(files("V1", "a", 2, 1, 10))
		for _, d := range s.status().DiskSystems {
			equal(s, "files for "+d.Name, d.QueuedFiles, 1)
		}
		s.ok(s.RemoveDiskSystem(s.ctx, "b"))
		s.refused(errorOf(stale.try(api.RequestOptions{}, files("V1", "b", 3, 1, 10))), api.ErrInvalid, "line 2")
	})
}

func TestCancelReachesQueuesAndDrives(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 20)
		id := s.submit(files("V1", "a", 0, 5, 10))
		m := s.mount("D1", "V1")
		s.ok(errorOf(s.CancelFiles(s.ctx, id, []int{1, 4})))
		equal(s, "files", s.counts(id), api.FileCounts{Active: 1, Queued: 2, Cancelled: 2})
		orders, err := s.Report(s.ctx, api.Report{Mount: m.ID, Seen: 2})
		s.ok(err)
		equal(s, "dropped", slices.Equal(orders.Drop, []api.JobID{2}), true)
		s.finish(m, api.Copied)
		s.ok(errorOf(s.Cancel(s.ctx, id)))
		equal(s, "files", s.counts(id), api.FileCounts{Done: 1, Cancelled: 4})
		s.sound()
	})
}

func TestAFailedFileTriesEachCopyTwiceAndCanBeRetried(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		id := s.submit(twoCopies())
		for _, vid := range []string{"V1", "V2", "V2", "V1"} {
			s.finish(s.mount("D1", vid), api.Failed)
		}
		failed, err := s.Files(s.ctx, id, api.FileFilter{State: api.FileFailed})
		s.ok(err)
		equal(s, "cause", failed[0].Cause, "as told")
		s.ok(errorOf(s.Retry(s.ctx, id, scheduler.Submission{RequestOptions: api.RequestOptions{ID: "again"}})))
		s.finish(s.mount("D1", "V1"), api.Copied)
		equal(s, "files", [2]api.FileCounts{s.counts(id), s.counts("again")}, [2]api.FileCounts{{Failed: 1}, {Done: 1}})
	})
}

func TestAFailedFileIsKeptForAnotherMount(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		s.submit(files("V1", "a", 0, 1, 10))
		report := reportOf(s.mount("D1", "V1"), api.Failed)
		report.More = true
		orders, err := s.Report(s.ctx, report)
		s.ok(err)
		equal(s, "unload with no jobs", orders.Unload && len(orders.Jobs) == 0, true)
	})
}

func TestABrokenTapeFailsWhatHasNoOtherCopy(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		id := s.submit(slices.Concat(twoCopies(), files("V1", "a", 1, 2, 10)))
		s.ok(s.SetTape(s.ctx, api.Tape{VID: "V1", State: api.TapeDisabled, Reason: "dropped"}))
		s.pass(time.Second)
		why, err := s.WhyTape(s.ctx, "V1")
		s.ok(err)
		equal(s, why.Summary, strings.Contains(why.Summary, "dropped"), true)
		equal(s, "files", s.counts(id), api.FileCounts{Queued: 3})
		s.ok(s.SetTape(s.ctx, api.Tape{VID: "V1", State: api.TapeBroken}))
		s.pass(time.Second)
		equal(s, "files", s.counts(id), api.FileCounts{Queued: 1, Failed: 2})
	})
}

func TestDrivesGoDownAndDrain(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		s.submit(slices.Concat(files("V1", "a", 0, 2, 10), files("V2", "a", 0, 1, 10)))
		m := s.mount("D1", "V1")
		s.ok(s.SetDrive(s.ctx, "D1", api.DriveDraining, ""))
		orders, err := s.Report(s.ctx, api.Report{Mount: m.ID, Seen: 2})
		s.ok(err)
		equal(s, "dropped while draining", len(orders.Drop), 0)
		s.ok(s.SetDrive(s.ctx, "D1", api.DriveDown, ""))
		orders, err = s.Report(s.ctx, api.Report{Mount: m.ID, Seen: 2})
		s.ok(err)
		equal(s, "dropped and unloading when down", len(orders.Drop) == 2 && orders.Unload, true)
		s.finish(m, api.Returned)
		s.noMount("D1")
	})
}

func TestS13OnlyUnpinnedCopiesOfOurOwnAreEvicted(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		list := pinned(files("V1", "a", 0, 1, 10))
		first := s.submit(list)
		s.stage(s.mount("D1", "V1"))
		s.pass(time.Hour)
		second := s.submit(list)
		equal(s, "a staged file is done at once", s.counts(second), api.FileCounts{Done: 1})

		foreign := s.submit(pinned(files("V2", "a", 0, 1, 10)))
		m := s.mount("D1", "V2")
		s.disks.files[m.Jobs[0].Dest] = s.disks.files[list[0].Dest.String()]
		s.finish(m, api.Present)

		s.ok(s.Delete(s.ctx, first))
		s.ok(errorOf(s.Cancel(s.ctx, foreign)))
		s.crowd("a")
		s.pass(23 * time.Hour)
		equal(s, "files on disk", len(s.disks.files), 2)
		s.pass(time.Hour)
		_, kept := s.disks.files[m.Jobs[0].Dest]
		equal(s, "only the foreign file is left", kept && len(s.disks.files) == 1, true)
		s.refused(errorOf(s.Request(s.ctx, first)), api.ErrNotFound, first)
	})
}

func TestS13ACopySeenJustBeforeItsEvictionIsStagedAgain(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		list := pinned(files("V1", "a", 0, 1, 10))
		first := s.submit(list)
		s.stage(s.mount("D1", "V1"))
		clear(s.disks.files) // the server cannot see it, so a drive is asked
		second := s.submit(list)
		m := s.mount("D1", "V1")
		s.ok(errorOf(s.Cancel(s.ctx, first)))
		s.pass(time.Second)
		s.pass(time.Second)
		s.finish(m, api.Present)
		equal(s, "files", s.counts(second), api.FileCounts{Queued: 1})
	})
}

func TestS12FinishedRequestsExpireWithTheirBodies(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1<<30)
		done, waiting := s.submit(files("V1", "a", 0, 3000, 10)), s.submit(files("V2", "a", 0, 100, 10))
		s.finish(s.mount("D1", "V1"), api.Copied)
		s.pass(core.DefaultRetention)
		s.refused(errorOf(s.Request(s.ctx, done)), api.ErrNotFound, done)
		equal(s, "files", s.counts(waiting), api.FileCounts{Queued: 100})
		bodies, err := s.memory.Children(s.ctx, body.Root)
		s.ok(err)
		equal(s, "bodies", len(bodies), 1)
	})
}

func TestS6ABodyCollectedUnderASlowSubmissionIsNotPublished(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 100)
		collector := s.another()
		s.store.SetHook(func(_ context.Context, call kvtest.Call) kvtest.Fault {
			if call.Method == kvtest.Commit && !isBody(call.Paths[0]) {
				s.store.SetHook(nil)
				s.ok(errorOf(collector.Check(s.ctx, true)))
			}
			return kvtest.Pass
		})
		s.refused(errorOf(s.try(api.RequestOptions{}, files("V1", "a", 0, 3000, 10))), api.ErrUnavailable, body.Root)
		equal(s, "files", s.status().Files, api.FileCounts{})
	})
}

func TestDefinitionsAreChecked(t *testing.T) {
	for mention, spoil := range map[string]func(*api.DiskSystemSpec){
		"does not compile":     func(d *api.DiskSystemSpec) { d.Regexp = new("(") },
		"can match nothing":    func(d *api.DiskSystemSpec) { d.Regexp = new("^/a/") },
		"--keep-free must be":  func(d *api.DiskSystemSpec) { d.FreeSpace, d.KeepFree = new("constantFreeSpace:5"), nil },
		"needs --other-writer": func(d *api.DiskSystemSpec) { d.FreeSpace = new("script:probe") },
		"--root must be given": func(d *api.DiskSystemSpec) { d.FreeSpace, d.Regexp = new("unlimited"), new("a") },
		"another file system":  func(d *api.DiskSystemSpec) { d.Root = new("file:///b") },
		"against the budget":   func(d *api.DiskSystemSpec) { d.FreeSpace, d.Root = new("dir:/a/x?limit=5"), new("file:///a") },
		"--replication":        func(d *api.DiskSystemSpec) { d.Replication = new(0.5) },
		"disk system name":     func(d *api.DiskSystemSpec) { d.Name = "a b" },
	} {
		inSite(t, func(s *site) {
			spec := specOf("a")
			spoil(&spec)
			s.refused(errorOf(s.Import(s.ctx, api.Import{DiskSystems: []api.DiskSystemSpec{specOf("z"), spec}, DryRun: false})), api.ErrInvalid, mention)
			equal(s, "disk systems", len(s.status().DiskSystems), 0)
		})
	}
}

func TestS13ACopyWhoseReportWasLostIsStillEvicted(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		s.submit(pinned(files("V1", "a", 0, 1, 10)))
		m := s.mount("D1", "V1")
		report := reportOf(m, api.Present)
		report.Results[0].Staged = true
		s.disks.files[m.Jobs[0].Dest] = staging.Seen{Identity: report.Results[0].Identity}
		s.ok(errorOf(s.Report(s.ctx, report)))
		s.crowd("a")
		s.pass(time.Minute)
		equal(s, "files on disk while pinned", len(s.disks.files), 1)
		s.pass(24 * time.Hour)
		equal(s, "files on disk", len(s.disks.files), 0)
	})
}

// The limits are the defaults. One request stands for all that the user has queued.
func TestAUserIsRefusedLongBeforeTheSiteIsFull(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		s.ok(s.Tamper(s.ctx, func(st *state.State) {
			st.Requests.Put(1, &state.Request{Number: 1, ID: "greedy", Owner: "greedy", Files: 20_000_000})
		}))
		for owner, want := range map[string]error{"greedy": api.ErrLimit, "other": nil} {
			if _, err := s.Submit(s.ctx, scheduler.Submission{Owner: owner, Files: sequence(files("V1", "a", 0, 1, 10))}); !errors.Is(err, want) {
				t.Errorf("%s got %v, want %v", owner, err, want)
			}
		}
	})
}

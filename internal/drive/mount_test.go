package drive_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/disk/sink"
	"github.com/tapeweir/tapeweir/internal/drive/tape"
	"github.com/tapeweir/tapeweir/internal/input/dest"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

func TestCopiesBatchesAndReportsItsTimes(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		s.options = tape.LibraryOptions{Load: 17 * time.Second, Unload: 30 * time.Second, Rate: mib}
		a, b, c := s.job("a", 0), s.job("run 1/b%", mib+1), s.job("run 1/deep/c", 2*mib)
		b.Adler32, c.Identify = nil, true
		s.queue(a, b)
		s.queue(c)
		release := s.serve()
		s.wantOutcomes(api.Copied, api.Copied, api.Copied)
		s.wantFiles(a, b, c)
		s.wantOrder("empty", "register", "claim", "load", "open a", "open run 1/b%", "open run 1/deep/c", "unload", "release")
		if want := (api.Release{Mount: mountID, Drive: "d1", Work: release.Work, UnloadTime: api.Duration(30 * time.Second), Effort: release.Effort}); release != want {
			t.Errorf("released with %+v", release)
		}
		if work := release.Work; time.Duration(work.Reading).Round(time.Second) != 3*time.Second || work.Locating != 0 || work.Retries != 0 {
			t.Errorf("the work was %+v", work)
		}
		last := s.reports[len(s.reports)-1]
		if !last.Loaded || last.LoadTime != api.Duration(17*time.Second) || last.Rate < mib-1000 || last.Rate > mib+1000 {
			t.Errorf("last report: %+v", last)
		}
		u, err := dest.Parse(c.Dest)
		testenv.Must(t, err)
		root, err := dest.FromPath(s.buffer)
		testenv.Must(t, err)
		if info, err := sink.Stat(t.Context(), u, root); err != nil || info.Identity != s.result(c.ID).Identity {
			t.Errorf("Stat = %+v, %v; reported %+v", info, err, s.result(c.ID))
		}
	})
}

func TestReportsPromptlyInBatchesAndNeverRunsDry(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		const files, perFile = 120, 10 * time.Millisecond
		s.options.Rate = 100_000
		for batch := range 3 {
			var jobs []api.Job
			for i := range files / 3 {
				jobs = append(jobs, s.job(fmt.Sprint(batch, "-", i), 1000))
			}
			s.queue(jobs...)
		}
		start := time.Now()
		s.intercept = func(ctx context.Context, call string) error {
			if call == "report" && s.count(call) > 1 {
				return hold(ctx, 50*time.Millisecond)
			}
			return nil
		}
		s.amend = func(report api.Report, _ *api.Orders) error {
			for _, id := range report.Copied {
				if late := time.Since(start) - time.Duration(id)*perFile; late > 350*time.Millisecond {
					t.Errorf("job %d was reported after %v", id, late)
				}
			}
			return nil
		}
		s.fail = func(step string) error {
			if step == "open 2-39" && time.Since(start) != (files-1)*perFile {
				t.Errorf("the drive stood still: the last file began at %v", time.Since(start))
			}
			return nil
		}
		s.serve()
		if len(s.results) != files || len(s.reports) > files/5 {
			t.Errorf("%d results in %d reports", len(s.results), len(s.reports))
		}
	})
}

func TestWaitsWithTheTapeLoadedUntilThereIsMore(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		a, b := s.job("a", 10), s.job("b", 10)
		s.queue(a)
		s.patient = true
		s.start()
		time.Sleep(time.Minute)
		if n := s.count("report"); n > 20 || s.count("unload") > 0 {
			t.Errorf("calls while waiting: %q", s.calls)
		}
		s.locked(func() { s.queue(b); s.patient = false })
		s.awaitRelease()
		s.wantFiles(a, b)
		s.wantCalls("load", 1)
	})
}

func TestS6LostRepliesLoseNothing(t *testing.T) {
	inBubble(t, func(_ *testing.T, s *site) {
		a, b, c := s.job("a", 10), s.job("b", 10), s.job("c", 10)
		s.queue(a)
		s.queue(b)
		s.queue(c)
		s.intercept = func(_ context.Context, call string) error {
			if s.count(call)%3 == 1 {
				return api.ErrUnavailable
			}
			return nil
		}
		s.amend = func(api.Report, *api.Orders) error {
			if s.count("report")%3 == 2 {
				return errors.New("connection reset")
			}
			return nil
		}
		s.serve()
		s.wantOutcomes(api.Copied, api.Copied, api.Copied)
		s.wantFiles(a, b, c)
		s.wantCalls("open b", 1)
	})
}

func TestS8BadFileIsTriedThreeTimesAndLeavesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		corrupt, short, long := s.job("corrupt", 100), s.job("shorter", 100), s.job("too-long", 100)
		missing, flaky := s.job("missing", 1), s.job("flaky", 100)
		*corrupt.Adler32++
		short.Size++
		long.Size--
		testenv.Must(t, os.Remove(filepath.Join(s.library, vid, missing.Path)))
		s.fail = func(step string) error {
			if step == "open flaky" && s.count(step) < 3 {
				return os.ErrPermission
			}
			return nil
		}
		s.queue(corrupt, short, long, missing, flaky)
		s.serve()
		s.wantOutcomes(api.Failed, api.Failed, api.Failed, api.Failed, api.Copied)
		s.wantFiles(flaky)
		for _, job := range []api.Job{corrupt, short, long, missing} {
			s.wantCalls("open "+job.Path, 3)
			if cause := s.result(job.ID).Cause; cause == "" || strings.Contains(cause, job.Path) {
				t.Errorf("cause for %s: %q", job.Path, cause)
			}
		}
	})
}

func TestS8FilesAlreadyThereNeedNoTape(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		same, other := s.job("same", 100), s.job("other", 100)
		write(t, filepath.Join(s.buffer, "same"), content(same.ID, 100))
		write(t, filepath.Join(s.buffer, "other"), content(99, 100))
		s.queue(same)
		s.queue(other)
		s.serve()
		s.wantOutcomes(api.Present, api.Refused)
		s.wantCalls("load", 0)
	})
}

func TestS9DriveRefusesWhatLeavesRootOrTape(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		outside := t.TempDir()
		testenv.Must(t, os.Symlink(outside, filepath.Join(s.buffer, "link")))
		linked, elsewhere, rootless, climbing := s.job("link/a", 1), s.job("b", 1), s.job("c", 1), s.job("d", 1)
		elsewhere.Dest, rootless.Root, climbing.Path = "file://"+outside+"/b", 5, "../"+vid+"/d"
		s.queue(linked, elsewhere, rootless, climbing)
		s.serve()
		s.wantOutcomes(api.Refused, api.Refused, api.Refused, api.Refused)
		s.wantFiles()
		if entries, err := os.ReadDir(outside); err != nil || len(entries) > 0 {
			t.Errorf("outside the root: %v, %v", entries, err)
		}
	})
}

func TestDropReturnsQueuedAndRunningJobs(t *testing.T) {
	inBubble(t, func(_ *testing.T, s *site) {
		s.options.Rate = mib / 10
		running, queued, kept := s.job("running", 2*mib), s.job("queued", 1), s.job("kept", 1)
		s.queue(running, queued, kept)
		start := time.Now()
		s.amend = func(_ api.Report, orders *api.Orders) error {
			if time.Since(start) > 5*time.Second {
				orders.Drop = []api.JobID{running.ID, queued.ID}
			}
			return nil
		}
		s.serve()
		s.wantOutcomes(api.Returned, api.Returned, api.Copied)
		s.wantFiles(kept)
	})
}

func TestUnloadFinishesWhatTheDriveHas(t *testing.T) {
	inBubble(t, func(_ *testing.T, s *site) {
		s.options.Rate = 1
		a, b, c := s.job("a", 1), s.job("b", 1), s.job("c", 1)
		s.queue(a, b, c)
		s.queue(s.job("d", 1))
		s.amend = func(_ api.Report, orders *api.Orders) error {
			orders.Unload = true
			return nil
		}
		s.serve()
		s.wantFiles(a, b, c)
	})
}

func TestFaultsEndTheMount(t *testing.T) {
	for _, c := range []struct {
		step, emptiedBy string
		err             error
		fault           api.Fault
		first, second   api.Outcome
	}{
		{"load", "empty", tape.ErrBadTape, api.BadTape, api.Returned, api.Returned},
		{"load", "empty", errors.New("no robot"), api.BadDrive, api.Returned, api.Returned},
		{"open a", "unload", tape.ErrBadTape, api.BadTape, api.Failed, api.Returned},
		{"open a", "unload", tape.ErrBadDrive, api.BadDrive, api.Returned, api.Returned},
		{"unload", "unload", errors.New("jammed"), api.BadDrive, api.Copied, api.Copied},
	} {
		inBubble(t, func(t *testing.T, s *site) {
			s.queue(s.job("a", 1), s.job("b", 1))
			s.fail = func(step string) error {
				if step == c.step {
					return c.err
				}
				return nil
			}
			release := s.serve()
			if release.Fault != c.fault || release.Stuck != (c.step == "unload") || !strings.Contains(release.Cause, c.err.Error()) {
				t.Errorf("%s: released with %+v", c.step, release)
			}
			s.wantOutcomes(c.first, c.second)
			s.wantCalls(c.step, 1)
			s.wantOrder("load", c.emptiedBy, "release")
		})
	}
}

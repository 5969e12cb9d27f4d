package drive_test

import (
	"context"
	"maps"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/drive/tape"
)

// refuseReports answers every report but the first with the returned kind, unless it is empty.
func (s *site) refuseReports(kind api.Kind) *atomic.Pointer[api.Kind] {
	var answer atomic.Pointer[api.Kind]
	answer.Store(&kind)
	s.intercept = func(_ context.Context, call string) error {
		if kind := *answer.Load(); call == "report" && kind != "" && s.count(call) > 1 {
			return kind
		}
		return nil
	}
	return &answer
}

func TestS7RenewsWhileLoadingCopyingAndUnloading(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		s.options = tape.LibraryOptions{Load: time.Minute, Unload: time.Minute, Rate: mib / 60}
		s.queue(s.job("huge", mib))
		last := time.Now()
		s.intercept = func(_ context.Context, call string) error {
			if call == "report" || call == "release" {
				if gap := time.Since(last); gap > s.lease/3 {
					t.Errorf("no renewal for %v", gap)
				}
				last = time.Now()
			}
			return nil
		}
		s.serve()
		s.wantOutcomes(api.Copied)
	})
}

func TestS7StopsWritingWithoutALeaseAndResumesWithOne(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		s.lease, s.options.Rate = 2*time.Second, mib
		huge := s.job("huge", 4*mib)
		s.queue(huge)
		answer := s.refuseReports(api.ErrUnavailable)
		s.start()
		time.Sleep(s.lease)
		synctest.Wait()
		atExpiry := s.files()
		time.Sleep(time.Minute)
		synctest.Wait()
		if later := s.files(); !maps.Equal(atExpiry, later) || later[filepath.Join(s.buffer, ".tapeweir-7-1")] == 0 {
			t.Errorf("at the lease's end %v, later %v", atExpiry, later)
		}
		answer.Store(new(api.Kind))
		s.awaitRelease()
		s.wantFiles(huge)
		s.wantCalls("open huge", 1)
	})
}

func TestS7PublishesNothingWithoutALease(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		// The second file is whole 50 ms before the lease ends, and waits for others.
		s.lease, s.options.Rate = time.Second, 1000
		early := s.job("early", 940)
		s.queue(early, s.job("whole", 10), s.job("next", 1000))
		answer := s.refuseReports(api.ErrUnavailable)
		s.start()
		time.Sleep(time.Minute)
		if files := s.files(); files[filepath.Join(s.buffer, ".tapeweir-7-2")] != 10 {
			t.Errorf("files: %v", files)
		}
		answer.Store(new(api.ErrFenced))
		s.awaitRelease()
		s.wantFiles(early)
	})
}

func TestS7FencedDriveCleansUpUnloadsAndGoesOn(t *testing.T) {
	inBubble(t, func(_ *testing.T, s *site) {
		s.options.Rate = mib / 30
		s.queue(s.job("huge", mib))
		answer := s.refuseReports("")
		s.start()
		time.Sleep(15 * time.Second)
		answer.Store(new(api.ErrFenced))
		s.awaitRelease()
		s.wantFiles()
		synctest.Wait()
		s.wantOrder("open huge", "unload", "release", "claim")
	})
}

func TestS7NothingHappensBeforeTheFirstReport(t *testing.T) {
	inBubble(t, func(_ *testing.T, s *site) {
		s.queue(s.job("a", 1))
		s.intercept = func(_ context.Context, call string) error {
			if call == "report" {
				time.Sleep(time.Second)
				return api.ErrFenced
			}
			return nil
		}
		s.serve()
		s.wantCalls("load", 0)
	})
}

func TestS7LeaseCountsFromWhenTheReportWasSent(t *testing.T) {
	inBubble(t, func(_ *testing.T, s *site) {
		s.lease = 300 * time.Millisecond
		s.queue(s.job("a", 1))
		s.amend = func(api.Report, *api.Orders) error {
			time.Sleep(s.lease)
			if s.count("report") > 1 {
				return api.ErrFenced
			}
			return nil
		}
		s.serve()
		s.wantCalls("load", 0)
	})
}

func TestS7HungServerIsLeftInTimeToRenewElsewhere(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		s.options.Load = time.Minute
		s.queue(s.job("a", 1))
		s.intercept = func(ctx context.Context, call string) error {
			if call == "report" && s.count(call) == 2 {
				return hold(ctx, time.Hour)
			}
			return nil
		}
		s.start()
		time.Sleep(s.lease - time.Second)
		if s.count("report") < 3 {
			t.Error("the drive still waits for the hung report")
		}
	})
}

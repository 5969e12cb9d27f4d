package scheduler_test

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/scheduler"
	"github.com/tapeweir/tapeweir/internal/store/body"
	"github.com/tapeweir/tapeweir/internal/testenv"
	"github.com/tapeweir/tapeweir/kv/kvtest"
)

var manyRequests = flag.Int("requests", 1_000_000, "how many requests BenchmarkManyRequestsAndPins makes")

// BenchmarkManyRequestsAndPins fills a site with requests that each pin a file. It
// reports the time of the slowest page, the load of an idle server, and the longest
// that a call was held up during lists, a check and a checkpoint.
func BenchmarkManyRequestsAndPins(b *testing.B) {
	disks, ctx := &fakeDisks{free: map[string]int64{"a": 1 << 40}}, b.Context()
	s, err := scheduler.Open(ctx, scheduler.Config{Store: kvtest.NewMemory(), Prober: disks, Disks: disks})
	testenv.Must(b, err)
	defer s.Close()
	testenv.Must(b, errorOf(s.AddDiskSystem(ctx, specOf("a"))))
	now := time.Now()
	for from := 0; from < *manyRequests; from += 10_000 {
		testenv.Must(b, s.Tamper(ctx, func(st *state.State) {
			for n := from; n < from+10_000; n++ {
				addPinned(st, n, now)
			}
		}))
	}
	testenv.Must(b, s.Checkpoint(ctx))
	running, stop := context.WithCancel(ctx)
	var chores sync.WaitGroup
	defer chores.Wait()
	defer stop()
	chores.Go(func() { s.Run(running) })
	time.Sleep(8 * time.Second)
	debug.FreeOSMemory() // The runtime would otherwise still be returning what filling the site took.
	idle := cpuTime(b)
	time.Sleep(10 * time.Second)
	b.ReportMetric((cpuTime(b)-idle).Seconds()*10, "%-of-a-core-idle")

	halfway := now.Add(time.Duration(*manyRequests/2) * time.Microsecond)
	for name, call := range map[string]func() error{
		"requests": func() error { return errorOf(s.Requests(ctx, api.RequestFilter{Limit: 100, Before: halfway})) },
		"owner": func() error {
			return errorOf(s.Requests(ctx, api.RequestFilter{Limit: 100, Owner: "owner3", Failed: true}))
		},
		"search": func() error { return errorOf(s.Requests(ctx, api.RequestFilter{Limit: 100, Containing: "nothing"})) },
		"pins": func() error {
			return errorOf(s.Pins(ctx, api.PinFilter{Limit: 100, Owner: "owner3", Prefix: "file:///a/5"}))
		},
		"status": func() error { return errorOf(s.Status(ctx, 100)) },
		"check":  func() error { return errorOf(s.Check(ctx, false)) },
		"backup": func() error { return s.Backup(ctx, io.Discard) },
	} {
		took, heldUp := whilePinging(b, s, call)
		b.ReportMetric(took.Seconds()*1000, "ms/"+name)
		b.ReportMetric(heldUp.Seconds()*1000, "ms-held/"+name)
	}
}

func addPinned(st *state.State, n int, now time.Time) {
	number, url, owner := queue.RequestAt(now)+queue.RequestID(n), fmt.Sprint("file:///a/", n), fmt.Sprint("owner", n%10)
	var draft body.Draft
	ref, _, _ := (&body.Store{}).Write(context.Background(), &draft, []body.Handle{draft.Add(&body.File{Dest: url})}, 1)
	st.Requests.Put(number, &state.Request{
		Number: number, ID: "stage-" + strings.ToLower(rand.Text()), Owner: owner, Files: 1, Pinned: true, Body: ref,
		Pages: [][]byte{{byte(state.Done)}}, Counts: state.Counts{Done: 1}, Finished: now,
	})
	st.Staged.Put(url, state.Staged{Root: "file:///a", Tag: 1, Size: 1})
	st.Pins.Put(state.PinKey{Dest: url, Request: number}, state.Pin{Owner: owner, Until: now.Add(time.Hour), Size: 1})
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	testenv.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func whilePinging(b *testing.B, s *scheduler.Scheduler, call func() error) (took, longestPing time.Duration) {
	var done atomic.Bool
	var pinger sync.WaitGroup
	pinger.Go(func() {
		for ; !done.Load(); time.Sleep(time.Millisecond) {
			began := time.Now()
			_ = s.Ping(b.Context()) // Only its time counts.
			longestPing = max(longestPing, time.Since(began))
		}
	})
	began := time.Now()
	err := call()
	took = time.Since(began)
	done.Store(true)
	pinger.Wait()
	testenv.Must(b, err)
	return took, longestPing
}

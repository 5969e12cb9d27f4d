package state

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/store/schema"
)

// describe spells out everything that is stored.
func describe(s *State) string {
	var out bytes.Buffer
	fmt.Fprintln(&out, s.Totals.Get(), s.QueuedFiles(), s.requestIDs, maps.Collect(s.jobs.All()), maps.Collect(s.Tapes.All()))
	for _, r := range Sorted(&s.Requests) {
		fmt.Fprintln(&out, r.ID, r.Counts, r.Failures, r.Finished, r.Pages)
	}
	for _, vid := range slices.Sorted(maps.Keys(maps.Collect(s.Queues()))) {
		var all []queue.Pointer
		for run := range s.Queue(vid).Runs() {
			all = append(all, run.Pointers...)
		}
		slices.SortFunc(all, queue.Compare)
		fmt.Fprintln(&out, s.Queue(vid).Tape, all)
	}
	heads := map[string]admission.Tape{}
	for head := range s.Heads {
		heads[head.VID] = *head
	}
	if !maps.EqualFunc(heads, maps.Collect(s.queues.All()), func(h admission.Tape, q *queue.Queue) bool { return slices.Equal(h.Lanes, q.Lanes) }) {
		panic(fmt.Sprint("the heads are out of step with the queues: ", heads))
	}
	return out.String()
}

// act makes one change of any kind.
func act(s *State, action, n int) {
	vid, mount := fmt.Sprint("V", n%2), api.MountID(1+n%2)
	switch jobs := s.Jobs(mount); {
	case action == 0:
		number := queue.RequestID(s.Requests.Len() + 1)
		s.Requests.Put(number, &Request{Number: number, ID: fmt.Sprint("r", number), Files: n})
		run := queue.Run{Lane: admission.LaneKey{Tag: admission.Tag(n % 3), Policy: "p"}}
		for i := range n {
			run.Pointers = append(run.Pointers, queue.Pointer{Request: number, Index: uint32(i), Fseq: int64(i * 7 % 11), Size: int64(i)})
		}
		s.Enqueue(vid, run)
	case action == 1 && len(jobs) == 0:
		for run := range s.Queue(vid).Runs() {
			for _, p := range run.Pointers[:(len(run.Pointers)+1)/2] {
				jobs = append(jobs, Job{api.JobID(len(jobs) + 1), queue.Pick{Lane: run.Lane, Pointer: p, Charge: p.Size}})
			}
		}
		s.Assign(mount, vid, jobs)
	case action == 2 && len(jobs) > 0:
		s.Retire(mount, []api.JobID{jobs[0].ID})
		s.End([]Ending{{Request: jobs[0].Request, How: End(1 + n%3), Files: []uint32{jobs[0].Index}, Bytes: 5, Cause: "\xff"}}, time.Unix(9, 0))
	case action == 3:
		s.Tapes.Put(vid, api.Tape{VID: vid, Reason: fmt.Sprint(n)})
	default:
		s.Tapes.Delete(vid)
	}
}

func actSome(t *rapid.T, s *State) {
	for range rapid.IntRange(0, 3).Draw(t, "acts") {
		act(s, rapid.IntRange(0, 4).Draw(t, "action"), rapid.IntRange(1, 20).Draw(t, "n"))
	}
}

func TestScatteredPointersReachTheirOwnLanes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, want := New(), map[string]*queue.Queue{}
		for number := range rapid.IntRange(1, 20).Draw(t, "requests") {
			sp := Spread{Lane: admission.LaneKey{Tag: admission.Tag(rapid.IntRange(1, 2).Draw(t, "tag"))}}
			for i, vid := range rapid.SliceOfN(rapid.StringMatching(`[A-E]`), 1, 20).Draw(t, "tapes") {
				p := queue.Pointer{Request: queue.RequestID(number), Index: uint32(i), Fseq: int64(i), Size: int64(number)}
				sp.Add(vid, p)
				want[vid] = cmp.Or(want[vid], queue.New(vid)).Add(sp.Lane, []queue.Pointer{p})
			}
			s.EnqueueAll(&sp)
			clear(sp.Pointers)
		}
		counted, runs := s.QueuedFiles(), func(q *queue.Queue) string { return fmt.Sprint(q.Tape, slices.Collect(q.Runs())) }
		got := maps.Collect(s.Queues())
		if !maps.EqualFunc(got, want, func(a, b *queue.Queue) bool { return runs(a) == runs(b) }) || counted != s.QueuedFiles() {
			t.Fatalf("%d files were counted, and the queues are\n%s", counted, describe(s))
		}
	})
}

func TestUndoReplayAndSnapshotAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, follower := New(), New()
		for range rapid.IntRange(1, 15).Draw(t, "steps") {
			if actSome(t, s); rapid.IntRange(0, 3).Draw(t, "undo") == 0 {
				s.Undo(Mark{})
			}
			if err := follower.Replay(bytes.NewReader(s.Pending()), schema.Format, Window{}); err != nil {
				t.Fatal(err)
			}
			// Describing deals the arrivals, so some are left for the next step.
			if rapid.Bool().Draw(t, "look") && describe(follower) != describe(s) {
				t.Fatalf("replayed\n%s\nwant\n%s", describe(follower), describe(s))
			}
			s.Keep()
		}
		want, write := describe(follower), s.Clone().Encode
		act(s, 0, 3)
		act(s, 2, 3)
		var stored bytes.Buffer
		restored := New()
		if err := write(&stored); err != nil {
			t.Fatal(err)
		}
		if err := restored.Replay(&stored, schema.Format, Window{}); err != nil || describe(restored) != want {
			t.Fatalf("restored %v\n%s\nwant\n%s", err, describe(restored), want)
		}
	})
}

func FuzzReplay(f *testing.F) {
	s := New()
	for action := range 5 {
		act(s, action, 4)
	}
	s.Mounts.Put(1, Mount{ID: 1, Reserved: map[admission.Tag]int64{1: 2}})
	s.Spaces.Put(1, Space{Probes: 1})
	f.Add(s.Pending())
	f.Fuzz(func(t *testing.T, data []byte) {
		s := New()
		if s.Replay(bytes.NewReader(data), schema.Format, Window{}) != nil {
			return
		}
		var stored bytes.Buffer
		if err := s.Encode(&stored); err != nil {
			t.Fatal(err)
		}
		if err := New().Replay(&stored, schema.Format, Window{}); err != nil {
			t.Fatalf("a snapshot of what was accepted is refused: %v", err)
		}
	})
}

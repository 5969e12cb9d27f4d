package admission_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/admission"
)

func TestBalance(t *testing.T) {
	l := newLibrary(1, 1000, 900)
	space := l.Spaces[0]
	space.Settings = admission.Settings{KeepFree: 20, KeepFreePercent: 5, OtherWriters: 10, ReportDelay: 3 * time.Second, Refresh: refresh}
	space.Tracker = space.Reserve(250, l.Now).Land(100)
	space.Age = time.Second
	l.Drives, l.Batch.Bytes = admission.Drives{Rate: 400, Load: time.Second / 2}, 100 // 1s to load and write two batches
	l.Spaces[0] = space
	want := admission.Balance{Space: "a", Capacity: 1000, Free: 900, Reserved: 150, Landed: 100, Margin: 100, Room: 550}
	if got := l.Balance(0); got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestReasons(t *testing.T) {
	for want, arrange := range map[string]func(*library){
		"waiting: ready for the next free drive": func(l *library) { l.add("V", toA, 10) },
		"paused: a is short by 400 B for the next file; not draining, so files must be removed from it": func(l *library) {
			l.add("V", toA, 500)
		},
		"paused: a is short by 400 B for the next file; eviction has freed 450 B, which counts once a reading shows it": func(l *library) {
			l.add("V", toA, 500)
			space := l.Spaces[0]
			space.Freed = 450
			l.Spaces[0] = space
		},
		"paused: a is short by 200 B for the next file; draining 10 B/s; about 20 seconds": func(l *library) {
			for range 60 {
				l.drain(0, 10)
				l.probe()
			}
			space := l.Spaces[0]
			space.Pace.Drain = 10 // The estimate, less its rounding.
			l.Spaces[0] = space
			l.add("V", toA, 900)
		},
		"paused: a file of 2.0 kB can never fit in a, which takes at most 1.0 kB when empty": func(l *library) { l.add("V", toA, 2000) },
		"paused: a admits nothing: the last reading of its free space is 11s old, more than 10 refresh intervals: timed out": func(l *library) {
			space := l.Spaces[0]
			space.Age, space.ProbeError = 11*refresh, "timed out"
			l.Spaces[0] = space
			l.add("V", toA, 10)
		},
		"paused: a admits nothing: there is no reading of its free space yet": func(l *library) {
			l.track(0, admission.Tracker{})
			l.add("V", toA, 10)
		},
		"waiting: policy lazy mounts in about 60 minutes, or at 5 files (1 queued)": func(l *library) {
			l.Policies = map[string]api.Policy{"lazy": {MinFiles: 5, MinAge: api.Duration(time.Hour)}}
			l.add("V", admission.LaneKey{Policy: "lazy"}, 10)
		},
		"paused: a is short by 200 B to keep another drive busy beside the 1 serving it; not draining; waiting for more room or for a mount to end": func(l *library) {
			l.Batch.Files = 1
			l.add("first", toA, files(20, 10)...)
			l.add("V", toA, files(10, 10)...)
			l.tick()
		},
	} {
		l := newLibrary(2, 1000, 100)
		arrange(l)
		e, tape := l.Explainer(), &l.queues["V"].Tape
		if got := fmt.Sprintf("%s: %s", e.State(tape), e.Reason(tape)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

// largeSite has 50,000 tapes, each with work for two full disk systems.
func largeSite() *library {
	l := newLibrary(200, 1e13, 1e11, 1e11)
	tapes := make([]*admission.Tape, 50_000)
	for i := range tapes {
		lane := admission.Lane{Files: 100, Bytes: 2e11 + int64(i)*1e6, Smallest: 1e8, Largest: 1e10, Oldest: l.Now}
		tapes[i] = &admission.Tape{VID: fmt.Sprint("V", i), Lanes: []admission.Lane{lane, lane}}
		tapes[i].Lanes[1].Tag = 1
	}
	l.Tapes = slices.Values(tapes)
	for id, space := range l.Spaces {
		l.track(id, space.Reserve(0, l.Now))
	}
	for _, tape := range tapes[:199] {
		l.Mounts = append(l.Mounts, admission.Mount{VID: tape.VID, Tape: tape})
	}
	return l
}

func BenchmarkChooseMount(b *testing.B) {
	for l := largeSite(); b.Loop(); {
		l.ChooseMount(admission.Drive{})
	}
}

func BenchmarkObserve(b *testing.B) {
	for l := largeSite(); b.Loop(); {
		l.Observe(0, admission.Reading{Free: 1e11})
	}
}

func BenchmarkExplainAll(b *testing.B) {
	for l := largeSite(); b.Loop(); {
		e := l.Explainer()
		for tape := range l.Tapes {
			e.Reason(tape)
		}
	}
}

func BenchmarkTakeFile(b *testing.B) {
	for batch := newLibrary(1, 0, 1<<60).NewBatch("V", ""); b.Loop(); {
		batch.Take(toA, min(batch.Limit(toA), 1000))
	}
}

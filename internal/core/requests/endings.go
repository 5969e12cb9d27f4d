package requests

import (
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// Endings gathers the ends of files, so that those alike are stored together.
type Endings struct {
	list  []state.Ending
	index map[endingKey]int
	last  int
}

type endingKey struct {
	request queue.RequestID
	how     state.End
	cause   string
}

// Expect makes room for the ends of so many requests.
func (e *Endings) Expect(requests int) {
	e.list, e.index = make([]state.Ending, 0, requests), make(map[endingKey]int, requests)
}

// Add notes the end of a pending file. Each file may be added once.
func (e *Endings) Add(p queue.Pointer, how state.End, cause string) {
	if len(e.list) == 0 || e.list[e.last].Request != p.Request || e.list[e.last].How != how || e.list[e.last].Cause != cause {
		e.seek(endingKey{p.Request, how, cause})
	}
	ending := &e.list[e.last]
	ending.Files, ending.Bytes = append(ending.Files, p.Index), ending.Bytes+p.Size
}

func (e *Endings) seek(key endingKey) {
	var ok bool
	if e.last, ok = e.index[key]; ok {
		return
	}
	if e.index == nil {
		e.index = map[endingKey]int{}
	}
	e.last, e.index[key] = len(e.list), len(e.list)
	e.list = append(e.list, state.Ending{Request: key.request, How: key.how, Cause: key.cause})
}

// Commit ends the files.
func (e *Endings) Commit(t *core.Tx) { t.End(e.list...) }

// Returns gathers pending files on their way back into queues.
type Returns struct {
	vids []string
	runs map[string][]queue.Run
}

// Add notes that a file is to be queued for a tape. Its request may have been held,
// or given another policy, since it was popped.
func (r *Returns) Add(t *core.Tx, vid string, pick queue.Pick) {
	if request, ok := t.Requests.Get(pick.Request); ok {
		pick.Lane = request.Lane(pick.Lane.Tag)
	}
	if r.runs == nil {
		r.runs = map[string][]queue.Run{}
	}
	if r.runs[vid] == nil {
		r.vids = append(r.vids, vid)
	}
	r.runs[vid] = queue.Collect(r.runs[vid], pick.Lane, pick.Pointer)
}

// Commit queues the files, and records which of them are now on another copy.
func (r *Returns) Commit(t *core.Tx) {
	type target struct {
		request queue.RequestID
		copy    uint8
	}
	moved := map[target][]uint32{}
	for _, vid := range r.vids {
		for _, run := range r.runs[vid] {
			t.Enqueue(vid, run)
			for _, p := range run.Pointers {
				if request, ok := t.Requests.Get(p.Request); ok && request.CopyOf(p.Index) != p.Copy {
					moved[target{p.Request, p.Copy}] = append(moved[target{p.Request, p.Copy}], p.Index)
				}
			}
		}
	}
	for to, files := range moved {
		t.Move(to.request, to.copy, files)
	}
}

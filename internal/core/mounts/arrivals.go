package mounts

import (
	"slices"
	"strings"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/disks"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/staging"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// arrivals is what a settlement notes of the files that reached their destinations.
type arrivals struct {
	arrived []*state.Job
	// staged holds, for those that are pinned, what the drive found.
	staged map[queue.Transfer]api.Result
	// unwanted holds the destinations that were staged for a cancelled file.
	unwanted []string
	// beingStaged holds, once it is needed, the sizes of the files that drives are staging.
	beingStaged map[int64]bool
}

func (s *settlement) arrive(job *state.Job, result api.Result) {
	r, ok := s.Requests.Get(job.Request)
	if !ok {
		return
	}
	wanted := r.EndOf(job.Index) == state.Pending
	if fate := s.hold(r, job.Pick, result, wanted); fate != staging.Stays {
		if wanted {
			s.requeuedBy(fate, job)
		}
		return
	}
	if wanted {
		s.ends.Add(job.Pointer, state.Done, "")
	}
	if r.Pinned {
		if s.staged == nil {
			s.staged = map[queue.Transfer]api.Result{}
		}
		s.staged[job.Transfer()] = result
	}
	s.arrived = append(s.arrived, job)
	if result.Outcome == api.Copied && s.Blockages.Len() > 0 {
		disks.Unblock(s.Tx, job.Lane.Tag)
	}
}

// hold makes a file that has arrived stay for as long as its request needs it.
func (s *settlement) hold(r *state.Request, pick queue.Pick, result api.Result, wanted bool) staging.Fate {
	if !r.Pinned && !s.mayBeStaged(pick, result) {
		return staging.Stays
	}
	f, err := s.File(r, pick.Index)
	if err != nil {
		return staging.Stays
	}
	a := staging.Arrival{Mount: s.mount.ID, Request: r, File: f, Pick: pick, Result: result}
	if !r.Pinned {
		return staging.Keep(s.Tx, a)
	}
	if !wanted {
		s.unwanted = append(s.unwanted, f.Dest)
	}
	return staging.Arrive(s.Tx, a, wanted)
}

// mayBeStaged reports whether a drive may have found a file that was staged for
// another request. It spares a site that stages nothing from reading bodies here.
func (s *settlement) mayBeStaged(pick queue.Pick, result api.Result) bool {
	if result.Outcome != api.Present {
		return false
	}
	if s.beingStaged == nil {
		s.beingStaged = staging.InDrives(s.Tx)
	}
	return result.Staged || s.Staged.Len()+s.Gone.Len() > 0 || s.beingStaged[pick.Size]
}

// displace makes way for a file whose destination holds other content, if it can.
func (s *settlement) displace(r *state.Request, job *state.Job) staging.Fate {
	if s.Staged.Len()+s.Gone.Len() > 0 {
		if f, err := s.File(r, job.Index); err == nil {
			return staging.Displace(s.Tx, s.mount.ID, f)
		}
	}
	return staging.Stays
}

// requeuedBy queues a file again if what the drive saw was or is being evicted, and
// reports whether it did. Asking the same drive again at once would only spin.
func (s *settlement) requeuedBy(fate staging.Fate, job *state.Job) bool {
	switch fate {
	case staging.Stays:
		return false
	case staging.Going:
		disks.Block(s.Tx, s.mount, job, "a file that is wanted again has not been evicted yet")
	case staging.Went:
		s.mount.Unloading = true
	}
	s.returns.Add(s.Tx, s.mount.VID, job.Pick)
	return true
}

// serveTwins ends the queued files that ask for what has just arrived. Then it
// evicts what was staged for nobody.
func (s *settlement) serveTwins() {
	lowest, highest := span(slices.Values(s.arrived))
	for _, run := range someTwins(s.Queue(s.mount.VID).Only(s.mayHoldTwins), lowest, highest, twinOf(slices.Values(s.arrived))) {
		run.Pointers = slices.DeleteFunc(run.Pointers, func(p queue.Pointer) bool {
			r := s.Waiting(p)
			return r == nil || r.Pinned && s.hold(r, queue.Pick{Lane: run.Lane, Pointer: p}, s.staged[p.Transfer()], true) != staging.Stays
		})
		s.Dequeue(s.mount.VID, run)
		for _, p := range run.Pointers {
			s.ends.Add(p, state.Done, "")
		}
	}
	for _, dest := range s.unwanted {
		staging.Release(s.Tx, dest)
	}
}

// maxTwins bounds the twins that one report deals with. The next of them is then popped
// as a job of its own.
const maxTwins = 4000

func someTwins(q *queue.Queue, lowest, highest int64, isTwin func(queue.Pointer) bool) []queue.Run {
	found := 0
	return q.Find(lowest, highest, func(_ admission.LaneKey, p queue.Pointer) bool {
		take := found < maxTwins && isTwin(p)
		if take {
			found++
		}
		return take
	})
}

// mayHoldTwins is false for a lane whose root lies apart from that of every file
// that has arrived, which spares it the search. A twin that is missed is popped later.
func (s *settlement) mayHoldTwins(lane *admission.Lane) bool {
	config := s.Config.Get()
	d, _ := config.DiskSystem(lane.Tag)
	for i := range s.arrived {
		if tag := s.arrived[i].Lane.Tag; i == 0 || tag != s.arrived[i-1].Lane.Tag {
			if other, _ := config.DiskSystem(tag); strings.HasPrefix(d.Root, other.Root) || strings.HasPrefix(other.Root, d.Root) {
				return true
			}
		}
	}
	return false
}

package state

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/store/schema"
)

// Queue returns a tape's queue, which may be empty.
func (s *State) Queue(vid string) *queue.Queue {
	s.deal()
	if q, ok := s.queues.Get(vid); ok {
		return q
	}
	return queue.New(vid)
}

// Queues yields the queues that are not empty, in no order.
func (s *State) Queues() iter.Seq2[string, *queue.Queue] {
	s.deal()
	return s.queues.All()
}

// QueuedFiles counts the files in all queues.
func (s *State) QueuedFiles() int64 { return s.queued + int64(s.arrivals.files) }

// Spread is pointers of one lane, tape by tape. It is stored as one change, which
// costs far less than a change for each tape when each has few pointers.
type Spread struct {
	Lane admission.LaneKey
	VIDs []string
	// Ends holds, for each tape, where its pointers end.
	Ends     []int
	Pointers queue.Pointers
}

// Add appends a pointer for a tape.
func (sp *Spread) Add(vid string, p queue.Pointer) {
	if n := len(sp.VIDs); n == 0 || sp.VIDs[n-1] != vid {
		sp.VIDs, sp.Ends = append(sp.VIDs, vid), append(sp.Ends, 0)
	}
	sp.Pointers = append(sp.Pointers, p)
	sp.Ends[len(sp.Ends)-1] = len(sp.Pointers)
}

func spreadOf(vid string, run queue.Run) *Spread {
	return &Spread{Lane: run.Lane, VIDs: []string{vid}, Ends: []int{len(run.Pointers)}, Pointers: run.Pointers}
}

func (sp *Spread) tapes(yield func(vid string, ps []queue.Pointer) bool) {
	start := 0
	for i, vid := range sp.VIDs {
		if !yield(vid, sp.Pointers[start:sp.Ends[i]]) {
			return
		}
		start = sp.Ends[i]
	}
}

// Enqueue adds pointers to a tape's queue.
func (s *State) Enqueue(vid string, run queue.Run) { s.EnqueueAll(spreadOf(vid, run)) }

// EnqueueAll adds pointers to many queues. It keeps none of the lists of sp.
func (s *State) EnqueueAll(sp *Spread) {
	schema.Append(&s.pending, schema.KindEnqueue, packSpread(sp))
	s.enqueue(sp)
}

func (s *State) enqueue(sp *Spread) {
	if len(sp.Pointers) < sparseFiles*len(sp.VIDs) {
		s.arrive(*sp)
		return
	}
	for vid, ps := range sp.tapes {
		s.setQueue(s.Queue(vid).Add(sp.Lane, ps))
	}
}

// Dequeue takes pointers out of a tape's queue.
func (s *State) Dequeue(vid string, run queue.Run) {
	sp := spreadOf(vid, run)
	schema.Append(&s.pending, schema.KindDequeue, packSpread(sp))
	s.dequeue(sp)
}

func (s *State) dequeue(sp *Spread) {
	for vid, ps := range sp.tapes {
		s.setQueue(s.Queue(vid).Remove(sp.Lane, ps))
	}
}

func (s *State) setQueue(q *queue.Queue) { s.queues.set(q.VID, when(!q.Empty(), q)) }

func (s *State) indexQueue(vid string, old, q **queue.Queue) {
	if old != nil {
		s.queued -= (*old).Files()
	}
	if q != nil {
		s.queued += (*q).Files()
		s.heads.put(*q)
	} else if old != nil {
		s.heads.remove(vid)
	}
}

func packSpread(sp *Spread) *schema.Spread {
	return &schema.Spread{Tag: uint32(sp.Lane.Tag), Policy: sp.Lane.Policy, Group: sp.Lane.Group, VIDs: sp.VIDs, Ends: sp.Ends, Pointers: sp.Pointers.Pack()}
}

// unpackSpread returns a function that checks a stored spread and passes it to apply.
func unpackSpread(apply func(*Spread)) func(*schema.Spread) error {
	return func(sp *schema.Spread) error {
		pointers, err := queue.Unpack(sp.Pointers)
		n := len(sp.Ends)
		if err != nil || n != len(sp.VIDs) || n == 0 || sp.Ends[0] < 0 || !slices.IsSorted(sp.Ends) || sp.Ends[n-1] != len(pointers) {
			return cmp.Or(err, errColumns)
		}
		apply(&Spread{admission.LaneKey{Tag: admission.Tag(sp.Tag), Policy: sp.Policy, Group: sp.Group}, sp.VIDs, sp.Ends, pointers})
		return nil
	}
}

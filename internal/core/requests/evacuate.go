package requests

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// evacuateFiles is about the most files that one commit looks at.
const evacuateFiles = 10_000

// restPerTape spaces the searches of a large library, so that they cost an idle server little.
const restPerTape = 200 * time.Microsecond

// Evacuated is what one server remembers of the tapes that are out of service, so
// that it does not search the same queues again and again.
type Evacuated struct {
	tapes map[string]evacuatedAt
	// kinds stands for the kinds of drive that worked.
	kinds string
	// The next search waits from searched on for rest, or until a tape changes.
	changes  uint64
	searched time.Time
	rest     time.Duration
	// More is true if more files may be due to move.
	More bool
}

// evacuatedAt is a tape's state, and its queue at a time when none of its files
// could move. The queue is nil if there was no such time.
type evacuatedAt struct {
	state api.TapeState
	queue *queue.Queue
}

// Evacuate moves to other copies some of the files queued on tapes that are disabled,
// broken or of no use to any drive. It fails those on broken tapes that have none.
func (last Evacuated) Evacuate(t *core.Tx) Evacuated {
	if !last.More && last.changes == t.TapeChanges() && t.Local.Sub(last.searched) < last.rest {
		return last
	}
	l := LibraryOf(t)
	next, due := last.survey(l)
	var ends Endings
	var elsewhere Returns
	for i, files := 0, int64(0); i < len(due) && files < evacuateFiles; i++ {
		vid, q := due[i], t.Queue(due[i])
		files += q.Files()
		l.evacuate(t.Tape(vid), q, &elsewhere, &ends)
		next.tapes[vid] = evacuatedAt{l.standing(vid), t.Queue(vid)}
	}
	elsewhere.Commit(t)
	ends.Commit(t)
	return next
}

// survey finds the tapes whose files may be able to move. A file that had to stay
// still has to, until its own tape gets worse or another gets better.
func (last Evacuated) survey(l Library) (next Evacuated, due []string) {
	next = Evacuated{tapes: map[string]evacuatedAt{}, kinds: kindsOf(l.fleet()), changes: l.TapeChanges(),
		searched: l.Local, rest: time.Duration(l.Tapes.Len()) * restPerTape}
	improved := next.kinds != last.kinds
	for vid, was := range last.tapes {
		now := l.standing(vid)
		improved = improved || now != was.state && now != api.TapeBroken
	}
	for vid := range l.Tapes.All() {
		at := evacuatedAt{state: l.standing(vid)}
		if at.state == api.TapeActive {
			continue
		}
		if at.queue = l.Queue(vid); !at.queue.Empty() && (improved || last.tapes[vid] != at) {
			at.queue, due = nil, append(due, vid)
		}
		next.tapes[vid] = at
	}
	slices.Sort(due)
	next.More = len(due) > 0
	return next, due
}

func kindsOf(fleet []admission.Drive) string {
	kinds := map[string]bool{}
	for _, d := range fleet {
		kinds[d.Kind()] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(kinds)), ";")
}

func (l Library) evacuate(tape api.Tape, q *queue.Queue, elsewhere *Returns, ends *Endings) {
	broken := tape.State == api.TapeBroken
	leaving := q.Find(0, math.MaxInt64, func(lane admission.LaneKey, p queue.Pointer) bool {
		if vid, moved, ok := l.otherCopy(p, broken); ok {
			elsewhere.Add(l.Tx, vid, queue.Pick{Lane: lane, Pointer: moved})
			return true
		}
		if broken {
			ends.Add(p, state.Failed, core.Clip("tape "+tape.VID+" has the only copy, and "+core.Unmountable(tape)))
		}
		return broken
	})
	for _, run := range leaving {
		l.Dequeue(tape.VID, run)
	}
}

// otherCopy finds a copy on an active tape that is not spent. To leave a broken tape,
// any copy will do whose tape is not broken too.
func (l Library) otherCopy(p queue.Pointer, broken bool) (string, queue.Pointer, bool) {
	r := l.Waiting(p)
	f, ok := withCopies(l.Tx, r, p.Index)
	if !ok {
		return "", p, false
	}
	tries, _ := l.Tries.Get(state.FileOf(p))
	fit := func(vid string) bool { return broken || !l.spent(tries, vid) }
	n, ok := l.findCopy(f, p.Copy, api.TapeActive, fit)
	if !ok && broken {
		n, ok = l.findCopy(f, p.Copy, api.TapeDisabled, fit)
	}
	vid, moved := pointTo(r, f, n, p)
	return vid, moved, ok
}

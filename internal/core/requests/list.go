package requests

import (
	"math"
	"strings"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// searchRequests bounds the requests that one step of a search looks at.
const searchRequests = 20_000

// Search is a listing of requests, newest first, step by step.
type Search struct {
	filter api.RequestFilter
	// before is the number of the last request looked at.
	before queue.RequestID
	found  []*state.Request
	active Active
	Done   bool
}

// NewSearch starts a search.
func NewSearch(filter api.RequestFilter) Search {
	s := Search{filter: filter, before: math.MaxInt64}
	if s.filter.Containing = strings.ToLower(filter.Containing); !filter.Before.IsZero() {
		s.before = queue.RequestAt(filter.Before)
	}
	return s
}

// Step looks at some more requests, and returns the search as it then stands.
func (s Search) Step(t *core.Tx) Search {
	looked := 0
	for r := range t.NewestLike(s.list(t), s.before, s.filter.Containing) {
		if looked++; looked > searchRequests {
			return s
		}
		if s.before = r.Number; s.selects(r) {
			if s.found = append(s.found, r); len(s.found) == s.filter.Limit {
				break
			}
		}
	}
	s.active, s.Done = ActiveJobs(t), true
	return s
}

// list returns a short list that holds all that the filter selects.
func (s Search) list(t *core.Tx) state.RequestList {
	f := s.filter
	switch ofOwner := state.RequestsOf(f.Owner); {
	case f.Owner != "" && (!f.Failed && !f.Unfinished || t.Usage(f.Owner).Requests <= searchRequests):
		return ofOwner
	case f.Failed:
		return state.FailedRequests
	case f.Unfinished:
		return state.UnfinishedRequests
	}
	return state.AllRequests
}

func (s Search) selects(r *state.Request) bool {
	f := &s.filter
	holds := func(text string) bool { return strings.Contains(strings.ToLower(text), f.Containing) }
	return (f.Owner == "" || f.Owner == r.Owner) && (!f.Unfinished || r.Unfinished() > 0) && (!f.Failed || r.Counts.Failed > 0) &&
		(f.Containing == "" || holds(r.ID) || holds(r.Owner))
}

// Requests describes what a finished search has found.
func (s Search) Requests() []api.Request {
	active := map[queue.RequestID]int{}
	for job := range s.active {
		active[job.Request]++
	}
	list := make([]api.Request, len(s.found))
	for i, r := range s.found {
		list[i] = describe(r, active[r.Number])
	}
	return list
}

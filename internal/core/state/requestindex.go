package state

import (
	"iter"
	"maps"
	"math"

	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/store/body"
)

// Usage is what one owner has in the site.
type Usage struct {
	Requests int64
	// Files counts the pending files.
	Files int64
	// Pins counts the pins held, and the pending files that will take one.
	Pins int64
}

type requestIndexes struct {
	requestIDs   map[string]queue.RequestID
	requestBytes int64
	usage        map[string]Usage
	// pinned holds, by group, the bytes that are pinned or still to be.
	pinned map[string]int64
	bodies map[body.Name]struct{}
	// lists holds each [RequestList], with the numbers negated so that the newest is first.
	lists index[RequestList, int64, sketch]
	// expiring holds the finished requests that have no pin, by owner and finish.
	expiring index[string, int64, queue.RequestID]
}

func (x *requestIndexes) init() {
	x.requestIDs, x.usage = map[string]queue.RequestID{}, map[string]Usage{}
	x.pinned, x.bodies = map[string]int64{}, map[body.Name]struct{}{}
	initIndex(&x.expiring)
	initIndex(&x.lists)
}

// clone leaves out the maps that have an entry for each request, as they take long to copy.
func (x *requestIndexes) clone() requestIndexes {
	return requestIndexes{nil, x.requestBytes, maps.Clone(x.usage), maps.Clone(x.pinned), nil, x.lists.clone(), x.expiring.clone()}
}

// RequestByID finds a request by the id that its owner knows.
func (s *State) RequestByID(id string) (*Request, bool) { return s.Requests.Get(s.requestIDs[id]) }

// Publishes reports whether a request refers to a stored body.
func (s *State) Publishes(name body.Name) bool {
	_, ok := s.bodies[name]
	return ok
}

// PinnedBytes returns the bytes that a group has pinned, or has asked to stage.
func (s *State) PinnedBytes(group string) int64 { return s.pinned[group] }

// RequestList names some of the requests that have not been deleted.
type RequestList string

// The lists besides those of [RequestsOf]. No owner's name begins as they do.
const (
	AllRequests        RequestList = "\x00all"
	UnfinishedRequests RequestList = "\x00unfinished"
	FailedRequests     RequestList = "\x00failed"
)

// RequestsOf names the list of an owner's requests.
func RequestsOf(owner string) RequestList { return RequestList(owner) }

// Newest yields the requests of a list that were made before a number, the newest first.
func (s *State) Newest(list RequestList, before queue.RequestID) iter.Seq[*Request] {
	return s.NewestLike(list, before, "")
}

// NewestLike is [State.Newest] without most of the requests that have text in neither
// their id nor their owner. It passes over those at a fraction of the cost of a look.
func (s *State) NewestLike(list RequestList, before queue.RequestID, text string) iter.Seq[*Request] {
	return func(yield func(*Request) bool) {
		type place = entry[RequestList, int64, sketch]
		wanted := sketchOf(text)
		s.lists.tree.Ascend(place{a: list, b: 1 - int64(before)}, func(e place) bool {
			return e.a == list && (!e.c.covers(wanted) || yield(s.Requests.rows.at(queue.RequestID(-e.b))))
		})
	}
}

// listsOf returns the lists that hold a request, with "" for each other one.
func listsOf(request **Request) (lists [4]RequestList) {
	if request == nil || (*request).Deleted() {
		return lists
	}
	r := *request
	if lists[0], lists[1] = AllRequests, RequestsOf(r.Owner); r.Unfinished() > 0 {
		lists[2] = UnfinishedRequests
	}
	if r.Counts.Failed > 0 {
		lists[3] = FailedRequests
	}
	return lists
}

// Usage returns what an owner has in the site.
func (s *State) Usage(owner string) Usage { return s.usage[owner] }

// Owners yields, in no order, the owners that have anything in the site.
func (s *State) Owners() iter.Seq2[string, Usage] { return maps.All(s.usage) }

// Expiring yields an owner's finished requests that hold no pin: first the
// deleted ones, then the rest as they finished.
func (s *State) Expiring(owner string) iter.Seq[*Request] {
	return func(yield func(*Request) bool) {
		for _, number := range s.expiring.under(owner, math.MinInt64) {
			if !yield(s.Requests.rows.at(number)) {
				return
			}
		}
	}
}

func (s *State) indexRequest(number queue.RequestID, old, r **Request) {
	if old != nil && r != nil && (*old).Owner == (*r).Owner && (*old).Group == (*r).Group {
		s.count(*r, shareOf(*r, +1).plus(shareOf(*old, -1)))
	} else {
		if old != nil {
			s.count(*old, shareOf(*old, -1))
		}
		if r != nil {
			s.count(*r, shareOf(*r, +1))
		}
	}
	if old != nil && r != nil && (*old).ID == (*r).ID && (*r).Unfinished() > 0 && (*old).Counts.Failed == (*r).Counts.Failed && (*old).Unfinished() > 0 {
		return // Some of its files are done, which changes no list.
	}
	if old != nil {
		s.indexExpiry(number, *old, false)
	}
	if r != nil {
		s.indexExpiry(number, *r, true)
	}
	was, is := listsOf(old), listsOf(r)
	for i := range is {
		if was[i] != is[i] && was[i] != "" {
			s.lists.hold(false, was[i], -int64(number), sketchOf((*old).ID)|sketchOf((*old).Owner))
		}
		if was[i] != is[i] && is[i] != "" {
			s.lists.hold(true, is[i], -int64(number), sketchOf((*r).ID)|sketchOf((*r).Owner))
		}
	}
	if old != nil && r != nil && (*old).ID == (*r).ID {
		return
	}
	if old != nil {
		delete(s.requestIDs, (*old).ID)
		delete(s.bodies, (*old).Body.Name)
	}
	if r != nil {
		s.requestIDs[(*r).ID], s.bodies[(*r).Body.Name] = number, struct{}{}
	}
}

// share is what a request adds to the site's sums.
type share struct {
	Usage
	stored, pinned int64
}

func shareOf(r *Request, sign int64) share {
	sh := share{Usage: Usage{Requests: sign, Files: sign * r.Unfinished()}}
	sh.stored = sign * (int64(100+len(r.Body.Inline)+min(r.Files, pageFiles*len(r.Pages))+150*len(r.Failures)) + r.Counts.Failed)
	if r.Pinned && r.Unfinished() > 0 {
		sh.Pins, sh.pinned = sh.Files, sign*(r.Bytes-r.Counts.DoneBytes-r.LostBytes)
	}
	return sh
}

func (a share) plus(b share) share {
	return share{a.Usage.plus(b.Usage), a.stored + b.stored, a.pinned + b.pinned}
}

func (a Usage) plus(b Usage) Usage {
	return Usage{a.Requests + b.Requests, a.Files + b.Files, a.Pins + b.Pins}
}

func (s *State) count(r *Request, change share) {
	s.requestBytes += change.stored
	s.use(r.Owner, change.Usage)
	if change.pinned != 0 {
		s.pinBytes(r.Group, change.pinned)
	}
}

func (s *State) indexExpiry(number queue.RequestID, r *Request, held bool) {
	if r.Finished.IsZero() {
		return
	}
	finished := r.Finished.UnixMicro()
	if r.Deleted() {
		finished = math.MinInt64
	}
	s.expiring.hold(held && s.pinsOfRequest[number] == 0, r.Owner, finished, number)
}

func (s *State) use(owner string, change Usage) {
	if u := s.usage[owner].plus(change); u == (Usage{}) {
		delete(s.usage, owner)
	} else {
		s.usage[owner] = u
	}
}

func (s *State) pinBytes(group string, n int64) {
	if s.pinned[group] += n; s.pinned[group] == 0 {
		delete(s.pinned, group)
	}
}

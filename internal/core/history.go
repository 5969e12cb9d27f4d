package core

import (
	"strconv"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// The outbox is bounded for when the history's database is away. Requests may
// not fill all of it, or a user could crowd out the records of mounts and admins.
const (
	maxWaitingRequests = 200_000
	maxWaitingRecords  = 250_000
)

// End ends files as [state.State.End] does, and records each request whose last file
// is among them.
func (t *Tx) End(list ...state.Ending) {
	t.State.End(list, t.Now)
	for i := range list {
		if r, ok := t.Requests.Get(list[i].Request); ok && r.Unfinished() == 0 {
			t.recordRequest(r)
		}
	}
}

func (t *Tx) recordRequest(r *state.Request) {
	key := state.RecordKey{Subject: state.OfRequest, Number: uint64(r.Number)}
	if _, recorded := t.Outbox.Get(key); !recorded && t.hasRoom(maxWaitingRequests, "request "+r.ID) {
		t.Outbox.Put(key, state.Record{Request: &api.RequestRecord{
			ID: r.ID, Owner: r.Owner, Policy: r.Policy, Group: r.Group, Created: r.Number.Time().UTC(), Finished: r.Finished,
			Done: r.Counts.Done, Failed: r.Counts.Failed, Cancelled: r.Counts.Cancelled, Bytes: r.Bytes, DoneBytes: r.Counts.DoneBytes,
		}})
	}
}

// RecordMount records a mount that ends in this commit.
func (t *Tx) RecordMount(m api.MountRecord) {
	if t.hasRoom(maxWaitingRecords, "mount "+strconv.FormatUint(uint64(m.ID), 10)) {
		t.Outbox.Put(state.RecordKey{Subject: state.OfMount, Number: uint64(m.ID)}, state.Record{Mount: &m})
	}
}

// RecordAction records what an admin did.
func (t *Tx) RecordAction(a api.ActionRecord) {
	if t.hasRoom(maxWaitingRecords, a.Call+" by "+a.Who) {
		t.Outbox.Put(state.RecordKey{Subject: state.OfAction, Number: t.Random()}, state.Record{Action: &a})
	}
}

func (t *Tx) hasRoom(limit int, subject string) bool {
	if t.host.History && t.Outbox.Len() >= limit {
		t.Tell(Event{What: "record dropped", Warning: true, Reason: "too many wait for the history's database to keep that of " + subject})
		return false
	}
	return t.host.History
}

// Package state is the data of a site: disk systems, queues, mounts, requests and
// staged files. It does no I/O and decides nothing.
//
// Every change goes through a method that applies it, encodes it for the journal
// and notes how to undo it. A change says what happened, never what was asked
// for, so replaying it does not depend on the code that decided on it. Values in
// tables are immutable, which makes undoing and snapshots cheap.
package state

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/store/schema"
)

// State is the whole of a site. It is not safe for concurrent use.
type State struct {
	Config    Value[Config]
	Totals    Value[Totals]
	Spaces    Table[admission.SpaceID, Space]
	Blockages Table[admission.Tag, Blockage]
	Tapes     Table[string, api.Tape]
	Drives    Table[string, Drive]
	Mounts    Table[api.MountID, Mount]
	Tours     Table[api.MountID, Tour]
	Requests  Table[queue.RequestID, *Request]
	// Tries holds the failed reads of pending files.
	Tries Table[FileKey, []Try]
	// Setbacks is keyed by VID, and Paused holds the reason of each paused location.
	Setbacks Table[string, Setback]
	Paused   Table[string, string]
	// Staged is keyed by destination.
	Staged Table[string, Staged]
	Pins   Table[PinKey, Pin]
	Gone   Table[GoneKey, Gone]
	// Tokens is keyed by the SHA-256 of the secret.
	Tokens Table[[32]byte, api.Token]
	// Outbox holds records until a server has copied them to the history.
	Outbox Table[RecordKey, Record]

	queues   Table[string, *queue.Queue]
	jobs     Table[api.MountID, []Job]
	queued   int64
	heads    heads
	arrivals arrivals
	indexes
	// touched only keeps the compiler from dropping the reads of [State.Touch].
	touched int

	tables  map[schema.Kind]table
	at      Window
	pending bytes.Buffer
	undo    []func()
}

// Window bounds, on this process's monotonic clock, when a change was
// committed. Earliest is zero when nothing is known.
type Window struct{ Earliest, Latest time.Time }

// New returns the state of an empty site.
func New() *State {
	s := &State{tables: map[schema.Kind]table{}, indexes: newIndexes(), heads: heads{places: map[string]int{}}}
	s.registerTables()
	s.queues.init(s)
	s.jobs.init(s)
	s.Spaces.stamp, s.Mounts.stamp = stampSpace, stampMount
	s.Requests.index, s.queues.index, s.Tapes.index = s.indexRequest, s.indexQueue, s.indexTape
	s.Staged.index, s.Pins.index, s.Gone.index = s.indexStaged, s.indexPin, s.indexGone
	return s
}

// Clone returns a copy that another goroutine may read, but not change, while s
// moves on. It takes time for each tape, and none for each file, request or pin. It
// cannot find a request by its id or body.
func (s *State) Clone() *State {
	s.deal()
	c := New()
	for k, t := range s.tables {
		c.tables[k].copyFrom(t)
	}
	c.queues.copyFrom(&s.queues)
	c.jobs.copyFrom(&s.jobs)
	c.indexes, c.queued = s.clone(), s.queued
	c.heads = heads{slices.Clone(s.heads.list), maps.Clone(s.heads.places)}
	return c
}

// Mark is a point to which changes can be undone.
type Mark struct{ pending, undo int }

// Begin starts a change made at now.
func (s *State) Begin(now time.Time) Mark {
	s.at = Window{now, now}
	return Mark{s.pending.Len(), len(s.undo)}
}

// Undo takes back every change since m. The zero Mark is the last [State.Keep].
func (s *State) Undo(m Mark) {
	for i := len(s.undo) - 1; i >= m.undo; i-- {
		s.undo[i]()
	}
	clear(s.undo[m.undo:])
	s.undo = s.undo[:m.undo]
	s.pending.Truncate(m.pending)
}

// Pending returns the encoded changes since the last [State.Keep].
func (s *State) Pending() []byte { return s.pending.Bytes() }

// Keep makes the pending changes final.
func (s *State) Keep() {
	const keptBytes = 1 << 20
	if s.pending.Cap() > keptBytes {
		s.pending, s.undo = bytes.Buffer{}, nil
	}
	clear(s.undo)
	s.undo = s.undo[:0]
	s.pending.Reset()
}

// Weight estimates the size of a snapshot in bytes.
func (s *State) Weight() int64 {
	return 16*s.QueuedFiles() + s.requestBytes + 200*int64(s.Staged.Len()+s.Drives.Len()) +
		100*int64(s.Tries.Len()+s.Pins.Len()+s.Gone.Len()+s.Outbox.Len()) + 50*int64(s.queues.Len())
}

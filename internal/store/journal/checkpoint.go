package journal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/kv"
)

const (
	// minWeight keeps a small site from writing checkpoints all the time.
	minWeight = 1 << 20
	// trimDelay lets the other servers read entries before they go.
	trimDelay = 5 * time.Second
	// patience is how long another server's unfinished checkpoint is waited for.
	patience = time.Minute
)

// upkeep is what [Journal.Tidy] remembers between calls.
type upkeep struct {
	// base is the checkpoint last seen in force.
	base record
	// trimTo is a checkpoint that was in force at trimSince.
	trimTo    uint64
	trimSince time.Time
	trimmed   uint64
	// bid is the last one tried. If another server won it, this one waits.
	bid        string
	deferUntil time.Time
}

// Tidy writes a checkpoint if one is due and removes what checkpoints have made
// needless. Every server calls it now and then, from one goroutine.
func (j *Journal) Tidy(ctx context.Context) error {
	u := &j.upkeep
	if u.trimTo > u.trimmed && time.Since(u.trimSince) >= trimDelay {
		if err := j.trim(ctx, u.trimTo); err != nil {
			return fmt.Errorf("trim the journal: %w", err)
		}
		u.trimmed = u.trimTo
	}
	if u.trimTo == u.trimmed {
		u.trimTo, u.trimSince = u.base.number, time.Now()
	}
	// The base is read again only when the one last read looks outgrown.
	due, err := j.due(ctx)
	if err != nil || !due {
		return err
	}
	b, err := j.readBase(ctx)
	if err != nil {
		return err
	}
	u.base = b.record
	if due, err = j.due(ctx); err != nil || !due {
		return err
	}
	if ours, err := j.bid(ctx, b); !ours {
		return err
	}
	return j.Checkpoint(ctx)
}

func (j *Journal) due(ctx context.Context) (bool, error) {
	b := j.upkeep.base
	return Try(ctx, j, func(tx *Tx) (bool, error) { return checkpointDue(b, j.tail, tx.Weight()), nil })
}

// checkpointDue weighs what a checkpoint would free against what it costs. So
// the store stays within about twice the state, and all checkpoints together
// cost no more than the entries did.
func checkpointDue(b record, tail position, weight int64) bool {
	freed := tail.weight - b.weight + max(0, int64(b.extra)-weight)
	return tail.number > b.number && freed > max(weight, minWeight)
}

// bid reports whether this server is to write the checkpoint after b. It only
// saves work: any number of servers may safely write one.
func (j *Journal) bid(ctx context.Context, b base) (bool, error) {
	u := &j.upkeep
	if path := bidPath(b.number); u.bid != path {
		err := j.store.Commit(ctx, kv.Check(basePath, b.version), kv.Create(path, nil))
		if _, lost := errors.AsType[*kv.OpError](err); err != nil && !lost {
			return false, err
		}
		if u.bid, u.deferUntil = path, time.Now(); err != nil {
			u.deferUntil = u.deferUntil.Add(patience)
		}
	}
	return !time.Now().Before(u.deferUntil), nil
}

// Snapshot is the state at one entry. It may be read at leisure, and must not be changed.
type Snapshot struct {
	*state.State
	record record
}

// Snapshot captures the newest committed state.
func (j *Journal) Snapshot(ctx context.Context) (Snapshot, error) {
	return submit(ctx, j, alone, func(tx *Tx) (Snapshot, error) {
		return Snapshot{tx.Clone(), record{position: j.tail, extra: uint64(tx.Weight())}}, nil
	})
}

// Checkpoint stores the present state and puts it in force. It must not
// overlap [Journal.Tidy].
func (j *Journal) Checkpoint(ctx context.Context) error {
	snapshot, err := j.Snapshot(ctx)
	if err != nil {
		return err
	}
	err = putValue(ctx, j.values, checkpointPath(snapshot.record.number), func(w io.Writer) error {
		return snapshot.Encode(&unhurried{ctx, w, time.Now()})
	})
	if err == nil {
		err = j.adopt(ctx, snapshot.record)
	}
	if err != nil {
		return fmt.Errorf("write a checkpoint: %w", err)
	}
	j.upkeep.base = snapshot.record
	return nil
}

// adopt moves the base forward to a stored checkpoint. Only checkpoints behind
// the base are collected, so one that is ahead of it is whole.
func (j *Journal) adopt(ctx context.Context, checkpoint record) error {
	for {
		b, err := j.readBase(ctx)
		if err != nil || b.number >= checkpoint.number {
			return err
		}
		err = j.store.Commit(ctx, kv.Set(basePath, checkpoint.encode(), b.version))
		if !errors.Is(err, kv.ErrVersion) {
			return err
		}
	}
}

// trim removes the entries and values before a checkpoint, oldest first.
func (j *Journal) trim(ctx context.Context, checkpoint uint64) error {
	entries, err := j.pathsBefore(ctx, entriesPath, checkpoint)
	if err != nil {
		return err
	}
	ops := make([]kv.Op, len(entries))
	for i, path := range entries {
		ops[i] = kv.Delete(path, kv.AnyVersion)
	}
	// A missing entry means that another server is trimming too.
	if err := kv.CommitAll(ctx, j.store, ops...); err != nil && !errors.Is(err, kv.ErrNotFound) {
		return err
	}
	values, err := j.pathsBefore(ctx, valuesPath, checkpoint)
	for _, path := range values {
		err = errors.Join(err, kv.DeleteTree(ctx, j.store, path))
	}
	return err
}

// pathsBefore lists the children of parent that a checkpoint has made needless.
func (j *Journal) pathsBefore(ctx context.Context, parent string, checkpoint uint64) ([]string, error) {
	names, err := j.store.Children(ctx, parent)
	var paths []string
	for _, name := range names {
		if number, ok := numberOf(name); ok && number <= checkpoint && name != sortable(checkpoint) {
			paths = append(paths, parent+"/"+name)
		}
	}
	return paths, err
}

package bucket

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/tapeweir/tapeweir/kv"
)

// maxCommitBytes keeps commits, and so memory, small on a store that allows more.
const maxCommitBytes = 4 << 20

// patientStore repeats calls that did nothing because of a passing outage.
type patientStore struct {
	raw      kv.Store
	patience time.Duration
}

func (s patientStore) retry(ctx context.Context, again func(error) bool, call func() error) error {
	var deadline time.Time
	for attempt := 0; ; attempt++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := call()
		if !again(err) {
			return err
		}
		if attempt == 0 {
			deadline = time.Now().Add(s.patience)
		}
		if !time.Now().Before(deadline) {
			return err
		}
		if cause := pause(ctx, attempt, 250*time.Millisecond); cause != nil {
			return errors.Join(cause, err)
		}
	}
}

func unavailable(err error) bool { return kv.Passing(err) && !unsure(err) }
func unsure(err error) bool      { return errors.Is(err, kv.ErrOutcomeUnknown) }

func (s patientStore) get(ctx context.Context, paths ...string) (nodes []kv.Node, err error) {
	err = s.retry(ctx, unavailable, func() error {
		nodes, err = s.raw.Get(ctx, paths...)
		tallyOf(ctx).fetch(nodes)
		return err
	})
	return nodes, err
}

func (s patientStore) getLatest(ctx context.Context, paths ...string) (nodes []kv.Node, err error) {
	err = s.retry(ctx, unavailable, func() error {
		nodes, err = s.raw.GetLatest(ctx, paths...)
		tallyOf(ctx).fetch(nodes)
		return err
	})
	return nodes, err
}

// children takes a missing node for an empty one.
func (s patientStore) children(ctx context.Context, path string) (names []string, err error) {
	err = s.retry(ctx, unavailable, func() error {
		names, err = s.raw.Children(ctx, path)
		return err
	})
	if errors.Is(err, kv.ErrNotFound) {
		return nil, nil
	}
	return names, err
}

func (s patientStore) send(ctx context.Context, ops []kv.Op) error {
	tallyOf(ctx).send(ops)
	return s.raw.Commit(ctx, ops...)
}

// commit sends ops until they have had one chance to apply.
func (s patientStore) commit(ctx context.Context, ops ...kv.Op) error {
	return s.retry(ctx, unavailable, func() error { return s.send(ctx, ops) })
}

// insist sends ops until an answer comes, and reports whether a copy sent
// earlier may have applied. It is for commits that publish nothing, so it never
// says that the outcome is unknown: callers take that to be about their write.
func (s patientStore) insist(ctx context.Context, ops ...kv.Op) (repeated bool, err error) {
	return s.insistAnew(ctx, func() []kv.Op { return ops })
}

// insistAnew is insist with operations that are built for each sending.
func (s patientStore) insistAnew(ctx context.Context, build func() []kv.Op) (repeated bool, err error) {
	err = s.retry(ctx, func(err error) bool {
		repeated = repeated || unsure(err)
		return kv.Passing(err)
	}, func() error { return s.send(ctx, build()) })
	if lasting, ok := errors.AsType[*kv.LastingError](err); ok {
		return repeated, lasting.Cause.Errorf("%s", lasting.Detail)
	}
	if unsure(err) {
		if err = ctx.Err(); err == nil {
			err = kv.ErrUnavailable
		}
	}
	return repeated, err
}

// barrier passes through the quorum, so that later reads see all that was
// committed before it, whichever server believes that it leads.
func (s patientStore) barrier(ctx context.Context, p root) error {
	if _, err := s.insist(ctx, kv.Check(p.current(), kv.AnyVersion)); !refused(err) {
		return err
	}
	return nil
}

// room is what a commit can still take.
type room kv.Limits

func (s patientStore) room() room {
	limits := s.raw.Limits()
	return room{Bytes: min(limits.Bytes, maxCommitBytes), Ops: limits.Ops}
}

// take makes room for all of ops, or reports that there is none.
func (r *room) take(ops ...kv.Op) bool {
	left := room{Bytes: r.Bytes, Ops: r.Ops - len(ops)}
	for _, op := range ops {
		left.Bytes -= op.Size()
	}
	if left.Bytes < 0 || left.Ops < 0 {
		return false
	}
	*r = left
	return true
}

// pause backs off for a random time that doubles with each attempt, up to limit.
func pause(ctx context.Context, attempt int, limit time.Duration) error {
	if tallyOf(ctx).retry(); attempt == 0 {
		return ctx.Err()
	}
	return sleep(ctx, rand.N(min(time.Millisecond<<min(attempt-1, 16), limit)))
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

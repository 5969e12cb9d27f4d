package sink

import (
	"context"
	"errors"
	"io/fs"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tapeweir/tapeweir/internal/base/detach"
	"github.com/tapeweir/tapeweir/internal/input/dest"
)

const (
	// visitTimeout is how long a file system may take over a few calls.
	visitTimeout = time.Minute
	// maxVisits is the most threads that wait for one hung file system.
	maxVisits = 32
)

var visits atomic.Uint64

// bounded runs call, which may hang in the kernel if root is local, and gives up
// on it after timeout or when ctx ends. Calls to a server time themselves.
func bounded[T any](ctx context.Context, root dest.URL, timeout time.Duration, call func(context.Context) (T, error)) (T, error) {
	if root.Scheme() != dest.File {
		return call(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errHung)
	defer cancel()
	key := root.String() + "#" + strconv.FormatUint(visits.Add(1)%maxVisits, 10)
	return detach.Call(ctx, key, func() (T, error) { return call(ctx) })
}

// visit makes one call on the place of t.
func visit[T any](ctx context.Context, t Target, call func(place, context.Context) (T, error)) (T, error) {
	return bounded(ctx, t.Root, visitTimeout, func(ctx context.Context) (none T, _ error) {
		p, err := New().locate(t)
		if err != nil {
			return none, err
		}
		defer p.close()
		return call(p, ctx)
	})
}

// Stat describes the file at u. It fails with [fs.ErrNotExist] if none is online
// there, which a missing or unreachable root does not prove.
func Stat(ctx context.Context, u, root dest.URL) (Info, error) {
	return visit(ctx, Target{Dest: u, Root: root}, func(p place, ctx context.Context) (Info, error) {
		if l, ok := p.(*local); ok && l.nameIsFree() && unix.Access(l.volume.root, unix.X_OK) == nil {
			return Info{}, fs.ErrNotExist
		}
		return p.stat(ctx)
	})
}

// Size is [Stat] without the identity, for which a server may read the whole file.
func Size(ctx context.Context, u, root dest.URL) (int64, error) {
	return visit(ctx, Target{Dest: u, Root: root}, place.size)
}

// Match describes the file at t's destination if it is online and a checksum
// proves its content. It may read the whole file, and changes nothing.
func Match(ctx context.Context, t Target) (Info, error) {
	// This finds a hung file system long before the timeout below would.
	if _, err := Size(ctx, t.Dest, t.Root); err != nil {
		return Info{}, err
	}
	return bounded(ctx, t.Root, checksumTimeout, func(ctx context.Context) (Info, error) {
		f, err := New().Open(ctx, t, nil)
		if err != nil {
			return Info{}, err
		}
		if f.NeedsTape() {
			return Info{}, errUnproven
		}
		return f.info, nil
	})
}

// Sweep removes the partial file of t, if there is one. That also keeps a frozen
// writer from publishing it.
func Sweep(ctx context.Context, t Target) error {
	_, err := visit(ctx, t, func(p place, ctx context.Context) (struct{}, error) {
		return struct{}{}, clean(ctx, p, t)
	})
	if errors.Is(err, ErrRefused) {
		return nil // No drive could have written there.
	}
	return err
}

// clean removes all that a try at t may have left. The trial file goes first,
// since a frozen writer could still rename it to the partial name.
func clean(ctx context.Context, p place, t Target) error {
	trial := p.trial(t.trialName())
	defer trial.close()
	if err := trial.discard(ctx); err != nil {
		return err
	}
	defer p.prune(ctx)
	return p.discard(ctx)
}

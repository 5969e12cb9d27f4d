package journal

import (
	"context"
	"errors"
	"io"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/bucket"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/kv"
)

var errSiteExists = api.ErrConflict.Errorf("the store already holds a site; use an empty store or another prefix")

// RequireEmpty fails if store holds a site.
func RequireEmpty(ctx context.Context, store kv.Store) error {
	nodes, err := store.GetLatest(ctx, basePath)
	if err == nil && nodes[0].Exists {
		return errSiteExists
	}
	return err
}

// Create makes a site with the given state, in a store that holds none.
func Create(ctx context.Context, store kv.Store, s *state.State) error {
	values := newValues(store)
	b := record{position: position{number: 1}, extra: uint64(s.Weight())}
	err := errors.Join(putValue(ctx, values, checkpointPath(b.number), s.Encode), values.Close())
	if err == nil {
		err = create(ctx, store, b)
	}
	if errors.Is(err, kv.ErrExists) {
		return errSiteExists
	}
	return err
}

// initialise makes an empty site unless there is one.
func (j *Journal) initialise(ctx context.Context) error {
	err := RequireEmpty(ctx, j.store)
	if err == nil {
		err = create(ctx, j.store, record{})
		j.created = err == nil
	}
	if errors.Is(err, errSiteExists) || errors.Is(err, kv.ErrExists) {
		return nil
	}
	return err
}

// create makes a site whose checkpoint is b, or fails with [kv.ErrExists].
func create(ctx context.Context, store kv.Store, b record) error {
	if err := kv.EnsurePath(ctx, store, valuesPath); err != nil {
		return err
	}
	return store.Commit(ctx,
		kv.Create(basePath, b.encode()),
		kv.Create(rightOfWayPath, nil),
		kv.Create(entriesPath, nil),
		kv.Create(entryPath(b.number), record{position: b.position}.encode()))
}

// newValues suits values that are dense already, read once, and collected by the
// journal itself.
func newValues(store kv.Store) *bucket.Client {
	return bucket.New(store, bucket.WithCompression(bucket.NoCompression), bucket.WithCacheSize(0),
		bucket.WithoutBackgroundGC(), bucket.WithMaxValueSize(maxValueBytes), bucket.WithRetryFor(storeTimeout))
}

func putValue(ctx context.Context, values *bucket.Client, path string, write func(io.Writer) error) error {
	r, w := io.Pipe()
	go func() { w.CloseWithError(write(w)) }()
	_, err := values.PutFrom(ctx, path, r)
	r.CloseWithError(err)
	return err
}

package bucket_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tapeweir/tapeweir/bucket"
	"github.com/tapeweir/tapeweir/kv"
	"github.com/tapeweir/tapeweir/kv/kvtest"
)

var holdersActions = []action{
	{verbGet, false}, {verbGet, false}, {verbGet, false}, {verbOpen, false}, {verbKeep, false}, {verbDelete, false},
	{verbPut, true}, {verbPutFrom, true}, {verbUpdate, true}, {verbPutIf, true}, {verbPutIf, true}, {verbPutIf, false},
}

// purging records each commit with which a Purge empties the current pointer. A
// Purge that a write comes into empties it again.
type purging struct {
	kv.Store
	h *history
}

func (s purging) Commit(ctx context.Context, ops ...kv.Op) error {
	start := s.h.clock.Add(1)
	err := s.Store.Commit(ctx, ops...)
	if err == nil && len(ops) == 2 && ops[1].Kind == kv.OpSet && ops[1].Path == s.h.path+"/LAST_SUCCESSFUL_WRITE" {
		s.h.record(event{verb: verbPurge}, start, s.h.clock.Add(1))
	}
	return err
}

// Each client holds whatever it last read or wrote, while others write and purge
// the path. A cache of 3,000 bytes has room only for compressed members.
func TestB3HistoriesWithStalePurgedAndRecreatedVersions(t *testing.T) {
	eachBackend(t, func(t *testing.T, connect func() kv.Store, seeds uint64) {
		var reused, purges atomic.Int64
		for seed := range seeds {
			h := &history{t: t, path: fmt.Sprint("/stale/", seed)}
			purger := tiny(t, purging{connect(), h})
			var clients sync.WaitGroup
			for i, cacheSize := range []int64{1 << 20, 1 << 20, 3000} {
				store := kvtest.NewFaulty(connect(), kvtest.Random(3*seed+uint64(i), 0.05))
				c := bucket.New(narrow{store}, bucket.WithTinyMembers(), bucket.WithBucketSize(2*tinyBuckets), bucket.WithCacheSize(cacheSize),
					bucket.WithGrace(0), bucket.WithObserver(func(e bucket.Event) { reused.Add(e.Reused) }))
				clients.Go(func() {
					rng := rand.New(rand.NewPCG(seed, uint64(i)))
					for range 20 {
						if h.do(t.Context(), c, holdersActions[rng.IntN(len(holdersActions))]); rng.IntN(10) > 0 {
							continue
						}
						if purges.Add(1); purger.Purge(t.Context(), h.path) != nil {
							t.Errorf("%s: a purge failed", h.path)
						}
					}
					_ = c.Close() // It cannot fail.
					store.Deliver()
				})
			}
			clients.Wait()
			h.finish(connect())
		}
		if reused.Load() < int64(seeds)*10*largeSize || purges.Load() == 0 {
			t.Errorf("the histories reused only %d bytes, and had %d purges", reused.Load(), purges.Load())
		}
	})
}

// After a purge the same numbers name other values, with members in common.
func TestB2AHeldVersionIsNotTakenForItsNamesake(t *testing.T) {
	store := kvtest.NewMemory()
	writer, reader := tiny(t, store, bucket.WithTinyMembers()), tiny(t, store)
	recreate := func(id uint64) {
		must(t, writer.Purge(t.Context(), path))
		put(t, writer, valueOf(id, true))
	}
	var last bucket.Value
	for id := range uint64(3) {
		recreate(id)
		wantValue(t, reader, valueOf(id, true))
		_, err := reader.PutIf(t.Context(), path, nil, last.Revision)
		wantError(t, err, bucket.ErrConflict)
		last, err = reader.Load(t.Context(), path)
		must(t, err)
	}

	slow := tiny(t, before(t, store, reads("/METADATA"), func() { recreate(7) }))
	got, err := slow.Load(t.Context(), path)
	must(t, err)
	if info, err := writer.Stat(t.Context(), path); err != nil || got.Revision != info.Revision {
		t.Errorf("the value of revision %v came as that of %v: %v", info.Revision, got.Revision, err)
	}
}

// An epoch that came back would let commits from before the purge apply after it.
func TestB7AnEpochDoesNotOutliveAPurge(t *testing.T) {
	store := kvtest.NewMemory()
	other, purged := tiny(t, store), ""
	epoch := func() string {
		nodes, err := store.Get(t.Context(), path+"/TAPEWEIR")
		must(t, err)
		return string(nodes[0].Data)
	}
	starts := func(call kvtest.Call) bool {
		return slices.ContainsFunc(call.Ops, func(op kv.Op) bool { return op.Kind == kv.OpCreate && op.Path == path+"/TAPEWEIR" })
	}
	sendings := 0
	put(t, tiny(t, kvtest.NewFaulty(store, func(_ context.Context, call kvtest.Call) kvtest.Fault {
		if !starts(call) {
			return kvtest.Pass
		}
		if sendings++; sendings == 1 {
			return kvtest.LoseReply
		}
		if sendings == 2 {
			purged = epoch()
			must(t, other.Purge(t.Context(), path))
			must(t, kv.DeleteTree(t.Context(), store, "/"+strings.Split(path, "/")[1]))
		}
		return kvtest.Pass
	})), []byte("value"))
	if purged == "" || epoch() == purged {
		t.Errorf("the epoch was %q before the purge, and is %q", purged, epoch())
	}
}

func TestB6ADeleteDuringACollectionLeavesNothingBehind(t *testing.T) {
	store := kvtest.NewMemory()
	c := ruthless(t, store)
	put(t, c, []byte("value"))
	lists := func(call kvtest.Call) bool { return call.Method == kvtest.Children }
	_, err := ruthless(t, before(t, store, lists, func() { must(t, c.Delete(t.Context(), path)) })).GC(t.Context(), path)
	must(t, err)
	if plan, err := c.GC(t.Context(), path); err != nil || len(plan.Keep) > 0 {
		t.Errorf("kept %v, %v", plan.Keep, err)
	}
}

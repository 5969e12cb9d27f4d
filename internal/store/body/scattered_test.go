package body

import (
	"context"
	"fmt"
	"testing"

	"github.com/tapeweir/tapeweir/internal/testenv"
	"github.com/tapeweir/tapeweir/kv"
	"github.com/tapeweir/tapeweir/kv/kvtest"
)

type countingStore struct {
	kv.Store
	reads int
}

func (s *countingStore) GetLatest(ctx context.Context, paths ...string) ([]kv.Node, error) {
	s.reads += len(paths)
	return s.Store.GetLatest(ctx, paths...)
}

func TestEachSmallRequestIsReadFromTheStoreOnceAtMost(t *testing.T) {
	const requests, tapes = 2 * cachedBlocks, 20
	store := &countingStore{Store: kvtest.NewMemory()}
	testenv.Must(t, store.Commit(t.Context(), kv.Create("/tapeweir", nil), kv.Create(Root, nil)))
	writer, refs := NewStore(store), make([]Ref, requests)
	pathOf := func(request, tape int) string { return fmt.Sprintf("experiment/data/run%d/file%d.root", request, tape) }
	for i := range refs {
		var draft Draft
		var order []Handle
		for tape := range tapes {
			order = append(order, draft.Add(&File{Copy: Copy{VID: fmt.Sprint(tape), Path: pathOf(i, tape)}}))
		}
		ref, publish, err := writer.Write(t.Context(), &draft, order, tapes)
		testenv.Must(t, err, store.Commit(t.Context(), publish...))
		refs[i] = ref
	}
	for reader, want := range map[*Store]int{writer: requests, NewStore(store): requests} {
		store.reads = 0
		for tape := range tapes {
			var wants []Want
			for i := range refs {
				wants = append(wants, Want{&refs[i], uint32(tape)})
			}
			testenv.Must(t, reader.Read(t.Context(), wants, func(i int, f File, damage error) {
				if f.Path != pathOf(i, tape) {
					t.Fatal(f, damage)
				}
			}))
		}
		if store.reads != want {
			t.Errorf("%d reads, want %d", store.reads, want)
		}
	}
}

func TestScatteredBlocksStayWithinTheirLimit(t *testing.T) {
	c := scattered{blocks: map[blockID]*block{}}
	for i := range 100 {
		c.add(blockID{Name(i / 2), 0}, &block{records: "ten bytes."}, 95)
	}
	if newest := c.get(blockID{49, 0}); newest == nil || c.bytes != 90 || len(c.blocks) != 9 {
		t.Error(newest, c.bytes, len(c.blocks))
	}
}

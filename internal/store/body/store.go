package body

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"github.com/tapeweir/tapeweir/kv"
)

// Root is the node that holds one child per stored body.
const Root = "/tapeweir/bodies"

const (
	// inlineBytes is the largest body kept inside its Ref. A node would cost
	// the store more than the body itself.
	inlineBytes = 512
	// uploadBlocks is how many blocks one worker compresses and writes at a time.
	uploadBlocks = 32
	cachedBlocks = 512
)

// Name identifies a stored body. It is never used twice: each process counts
// on from a random start, so that what it writes lies together in the store.
type Name uint64

// Path is the node of the body's first block; the others are its children.
func (n Name) Path() string { return Root + "/" + strconv.FormatUint(uint64(n), 16) }

func (n Name) blockPath(number int) string {
	if number == 0 {
		return n.Path()
	}
	return n.Path() + "/" + strconv.Itoa(number)
}

// Ref locates a request's body: inline, or by name.
type Ref struct {
	Inline []byte
	Name   Name
	// Starts holds the index of the first file of each block after the first.
	Starts []uint32
}

// Paths lists the nodes of a stored body, parent first.
func (r Ref) Paths() []string {
	if r.Name == 0 {
		return nil
	}
	paths := make([]string, len(r.Starts)+1)
	for i := range paths {
		paths[i] = r.Name.blockPath(i)
	}
	return paths
}

// Store reads and writes bodies.
type Store struct {
	kv kv.Store
	// cache holds whole blocks, inflated.
	cache     *lru.Cache[blockID, *block]
	scattered scattered
	// name is the last one given. It is odd, and so never 0.
	name atomic.Uint64
}

type blockID struct {
	name   Name
	number int
}

// NewStore returns a Store over s, in which [Root] must exist.
func NewStore(s kv.Store) *Store {
	cache, _ := lru.New[blockID, *block](cachedBlocks) // fails only for a size below 1
	store := &Store{kv: s, cache: cache, scattered: scattered{blocks: map[blockID]*block{}}}
	store.name.Store(rand.Uint64() | 1)
	return store
}

// Write stores the files of d, which lie on so many tapes, in the given order.
// The commit that publishes the Ref must include the returned operations: they
// create a small body, and check that a large one has not been collected meanwhile.
func (s *Store) Write(ctx context.Context, d *Draft, order []Handle, tapes int) (Ref, []kv.Op, error) {
	if d.Size() <= inlineBytes {
		return Ref{Inline: d.join(nil, order)}, nil, nil
	}
	ref := Ref{Name: Name(s.name.Add(2))}
	most, pack := blockFiles, (*Draft).packWhole
	if tapes > 1 && len(order) < sliceFiles*tapes {
		most, pack = slicedBlockFiles, (*Draft).packSliced
	}
	blocks := d.cut(order, most)
	next := 0
	for _, handles := range blocks[:len(blocks)-1] {
		next += len(handles)
		ref.Starts = append(ref.Starts, uint32(next))
	}
	first := kv.Create(ref.Name.Path(), pack(d, blocks[0]))
	if len(blocks) == 1 {
		return ref, []kv.Op{first}, nil
	}
	err := s.kv.Commit(ctx, first)
	if err == nil {
		err = s.upload(ctx, ref.Name, len(blocks), func(number int) []byte { return pack(d, blocks[number]) })
	}
	return ref, []kv.Op{kv.Check(ref.Name.Path(), 0)}, err
}

func (s *Store) upload(ctx context.Context, name Name, blocks int, pack func(number int) []byte) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for start := 1; start < blocks; start += uploadBlocks {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			var ops []kv.Op
			for number := start; number < min(start+uploadBlocks, blocks); number++ {
				ops = append(ops, kv.Create(name.blockPath(number), pack(number)))
			}
			return kv.CommitAll(ctx, s.kv, ops...)
		})
	}
	return group.Wait()
}

func (d *Draft) cut(order []Handle, most int) (blocks [][]Handle) {
	start, size := 0, 0
	for i, h := range order {
		size += len(d.framed(h))
		if size >= blockBytes || i+1-start == most || i+1 == len(order) {
			blocks, start, size = append(blocks, order[start:i+1]), i+1, 0
		}
	}
	return blocks
}

func (d *Draft) join(records []byte, handles []Handle) []byte {
	size := 0
	for _, h := range handles {
		size += len(d.framed(h))
	}
	records = slices.Grow(records, size)
	for _, h := range handles {
		records = append(records, d.framed(h)...)
	}
	return records
}

// Names lists the stored bodies, published or not.
func (s *Store) Names(ctx context.Context) ([]Name, error) {
	children, err := s.kv.Children(ctx, Root)
	if err != nil {
		return nil, fmt.Errorf("list request bodies: %w", err)
	}
	names := make([]Name, 0, len(children))
	for _, child := range children {
		if name, err := strconv.ParseUint(child, 16, 64); err == nil {
			names = append(names, Name(name))
		}
	}
	return names, nil
}

// Fence stops a body from being published from now on, and leaves it readable.
// A body that is unpublished after that may be removed.
func (s *Store) Fence(ctx context.Context, name Name) error {
	nodes, err := s.kv.Get(ctx, name.Path())
	if err != nil || !nodes[0].Exists {
		return err
	}
	err = s.kv.Commit(ctx, kv.Set(name.Path(), nodes[0].Data, kv.AnyVersion))
	if errors.Is(err, kv.ErrNotFound) {
		return nil
	}
	return err
}

// Remove deletes a body that no request refers to or ever will.
func (s *Store) Remove(ctx context.Context, name Name) error {
	s.scattered.forget(name)
	return kv.DeleteTree(ctx, s.kv, name.Path())
}

package body

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
)

// One read of the store is for at most so many files and blocks.
const readFiles, readBlocks = 16 << 10, 256

// Want names one file of one body.
type Want struct {
	Ref   *Ref
	Index uint32
}

// locate returns the block that holds the file and its place there.
func (w Want) locate() (blockID, int) {
	number, exact := slices.BinarySearch(w.Ref.Starts, w.Index)
	if exact {
		number++
	}
	if number == 0 {
		return blockID{w.Ref.Name, 0}, int(w.Index)
	}
	return blockID{w.Ref.Name, number}, int(w.Index - w.Ref.Starts[number-1])
}

// Read passes each wanted file to visit, in order, with its place in wants.
// A file that cannot be decoded comes with an error wrapping [ErrDamaged], so
// that one damaged block holds up no other file. Any other failure ends Read.
func (s *Store) Read(ctx context.Context, wants []Want, visit func(i int, f File, damage error)) error {
	for done := 0; done < len(wants); {
		blocks, err := s.load(ctx, wants[done:])
		if err != nil {
			return err
		}
		// The records are found first, since in a short loop the waits for memory overlap.
		records := make([]string, len(blocks))
		for i, b := range blocks {
			_, place := wants[done+i].locate()
			records[i], _ = b.record(place)
		}
		warm(records)
		for _, record := range records {
			f, damage := wants[done].decode(record)
			visit(done, f, damage)
			done++
		}
	}
	return nil
}

// warm reads a byte of each cache line of the records, which makes a batch from many
// requests about 10% faster.
func warm(records []string) {
	var sum byte
	for _, record := range records {
		for i := len(record) - 1; i >= 0; i -= 64 {
			sum += record[i] + record[0]
		}
	}
	runtime.KeepAlive(sum)
}

func (w Want) decode(record string) (File, error) {
	if record == "" {
		id, _ := w.locate()
		return File{}, fmt.Errorf("%w at %s", ErrDamaged, id.name.blockPath(id.number))
	}
	return decodeRecord(record)
}

// load returns the block of each of the first wants. Damaged ones are empty.
func (s *Store) load(ctx context.Context, wants []Want) ([]*block, error) {
	blocks := make([]*block, 0, min(len(wants), readFiles))
	missing := map[blockID]*block{}
	var last blockID
	for _, w := range wants[:cap(blocks)] {
		id, _ := w.locate()
		var b *block
		if id.name == 0 {
			inline, _ := split(w.Ref.Inline) // a damaged body has no records
			b = &inline
		} else if id == last {
			b = blocks[len(blocks)-1]
		} else if b = s.cached(id); b == nil {
			if len(missing) == readBlocks {
				break
			}
			b = cmp.Or(missing[id], new(block))
			missing[id] = b
		}
		blocks, last = append(blocks, b), id
	}
	return blocks, s.fetch(ctx, missing)
}

func (s *Store) cached(id blockID) *block {
	b := s.scattered.get(id)
	if b == nil {
		b, _ = s.cache.Get(id)
	}
	return b
}

// fetch fills in blocks from the store, and caches them.
func (s *Store) fetch(ctx context.Context, blocks map[blockID]*block) error {
	if len(blocks) == 0 {
		return nil
	}
	ids := slices.SortedFunc(maps.Keys(blocks), func(a, b blockID) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.number, b.number)) })
	paths := make([]string, len(ids))
	for i, id := range ids {
		paths[i] = id.name.blockPath(id.number)
	}
	// The journal entry that named these blocks may have come from a more
	// recent connection than this read will use.
	nodes, err := s.kv.GetLatest(ctx, paths...)
	if err != nil {
		return fmt.Errorf("read request bodies: %w", err)
	}
	for i, id := range ids {
		b := blocks[id]
		switch *b, err = openBlock(nodes[i].Data); {
		case err == nil && nodes[i].Data[0] == slicedFormat:
			s.scattered.add(id, b, scatteredBytes)
		case err == nil:
			s.cache.Add(id, b)
		case !errors.Is(err, ErrDamaged):
			return fmt.Errorf("%s: %w", paths[i], err)
		}
	}
	return nil
}

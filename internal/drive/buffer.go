package drive

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/tapeweir/tapeweir/internal/disk/sink"
)

// The sizes of a drive's read-ahead buffer.
const (
	DefaultBuffer = 256 << 20
	MinBuffer     = sink.Chunk
	MaxBuffer     = 64 << 30
)

// buffer holds what has been read from tape and not yet written. It is mapped
// outside Go's heap, where the collector would let as much garbage gather again,
// and only the part that has been needed takes memory.
type buffer struct {
	memory []byte
	// current is the reader's slab, which it has filled up to used.
	current *slab
	used    int

	mu sync.Mutex
	// free is a stack, so that a fast destination keeps to a few cached slabs.
	free  []*slab
	freed signal
}

// slab holds one chunk of a large file, or several small files.
type slab struct {
	data []byte
	// users counts its unwritten pieces, and the reader.
	users atomic.Int32
}

// piece is a part of one file.
type piece struct {
	data []byte
	slab *slab
}

func newBuffer(size int64) (*buffer, error) {
	memory, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("making a buffer of %d bytes: %w", size, err)
	}
	b := &buffer{memory: memory, freed: make(signal, 1)}
	for end := len(memory); end >= sink.Chunk; end -= sink.Chunk {
		b.free = append(b.free, &slab{data: memory[end-sink.Chunk : end]})
	}
	return b, nil
}

// close must follow the last use of every piece.
func (b *buffer) close() { _ = unix.Munmap(b.memory) }

// room waits for space for want bytes, or for a chunk if that is less. A large
// file thus shares no slab with an earlier one, and can always go on once its own
// writer has begun.
func (b *buffer) room(ctx context.Context, want int64) ([]byte, error) {
	n := int(min(want, sink.Chunk))
	if b.current != nil && b.used+n > sink.Chunk {
		b.release(b.current)
		b.current = nil
	}
	for b.current == nil {
		if b.current, b.used = b.pop(), 0; b.current == nil && !b.freed.wait(ctx) {
			return nil, context.Cause(ctx)
		}
	}
	return b.current.data[b.used : b.used+n], nil
}

// cut makes a piece of the first n bytes of the last room.
func (b *buffer) cut(n int) piece {
	b.current.users.Add(1)
	b.used += n
	return piece{b.current.data[b.used-n : b.used], b.current}
}

func (b *buffer) pop() *slab {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.free) == 0 {
		return nil
	}
	s := b.free[len(b.free)-1]
	b.free = b.free[:len(b.free)-1]
	s.users.Store(1)
	return s
}

func (b *buffer) release(s *slab) {
	if s.users.Add(-1) == 0 {
		b.mu.Lock()
		b.free = append(b.free, s)
		b.mu.Unlock()
		b.freed.raise()
	}
}

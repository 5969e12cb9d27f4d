package wlcg

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// By default FTS has 1,000 requests of 200 files in flight. knownBytes holds twice those files.
const knownBytes, knownRequests = 64 << 20, 20_000

// known holds the last state that this server read of each stage request, for
// the polls that the store does not answer. The least recently polled go first.
type known struct {
	mu       sync.Mutex
	requests *simplelru.LRU[string, *snapshot]
	bytes    int
}

func newKnown() *known {
	k := new(known)
	// Only a size below 1 is an error.
	k.requests, _ = simplelru.NewLRU(knownRequests, func(_ string, s *snapshot) { k.bytes -= s.bytes() })
	return k
}

func (k *known) get(id string) *snapshot {
	k.mu.Lock()
	defer k.mu.Unlock()
	s, _ := k.requests.Get(id)
	return s
}

// put keeps the later of two readings that overtake each other.
func (k *known) put(s *snapshot) {
	size := s.bytes()
	k.mu.Lock()
	defer k.mu.Unlock()
	if old, ok := k.requests.Peek(s.id); ok && old.read.After(s.read) {
		return
	}
	k.requests.Remove(s.id)
	k.requests.Add(s.id, s)
	for k.bytes += size; k.bytes > knownBytes; {
		k.requests.RemoveOldest()
	}
}

func (k *known) forget(id string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.requests.Remove(id)
}

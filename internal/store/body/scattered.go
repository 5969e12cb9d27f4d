package body

import "sync"

// scatteredBytes holds the names of about two million files.
const scatteredBytes = 256 << 20

// scattered keeps sliced blocks, inflated. Each serves a file or two to
// every tape that its request touches, so without this a batch of 500 files
// would read 500 nodes. When it is full, blocks leave at random: mounts visit
// them in rounds, and then the least recently used is the next one needed.
type scattered struct {
	mu     sync.RWMutex
	blocks map[blockID]*block
	bytes  int
}

func (c *scattered) get(id blockID) *block {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.blocks[id]
}

func (c *scattered) add(id blockID, b *block, limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(id)
	for victim := range c.blocks {
		if c.bytes+b.bytes() <= limit {
			break
		}
		c.drop(victim)
	}
	c.blocks[id], c.bytes = b, c.bytes+b.bytes()
}

func (c *scattered) forget(name Name) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(blockID{name, 0})
}

func (c *scattered) drop(id blockID) {
	if b, ok := c.blocks[id]; ok {
		c.bytes -= b.bytes()
		delete(c.blocks, id)
	}
}

package drive

import (
	"context"
	"time"

	"github.com/tapeweir/tapeweir/internal/disk/sink"
)

// maxGroup is the most files that share a sync.
const maxGroup = 8192

// publisher publishes filled files while the writers go on.
type publisher struct {
	*mount
	files chan *attempt
	// hurry says that no more files are on their way for now.
	hurry signal
}

func newPublisher(m *mount) *publisher {
	return &publisher{mount: m, files: make(chan *attempt, maxGroup), hurry: make(signal, 1)}
}

func (p *publisher) run(ctx context.Context) {
	var began time.Time
	for first := range p.files {
		group := p.gather(first, interval-time.Since(began))
		began = time.Now()
		files := make([]*sink.File, len(group))
		for i, try := range group {
			files[i] = try.file
		}
		for i, err := range sink.Publish(ctx, files) {
			p.settle(ctx, group[i], err)
		}
	}
}

// gather waits for more files to share the sync with. The wait counts from the start of
// the last group, so that a publisher which is behind does not rest.
func (p *publisher) gather(first *attempt, wait time.Duration) []*attempt {
	select {
	case <-time.After(wait):
	case <-p.hurry:
	}
	group := []*attempt{first}
	for range len(p.files) {
		group = append(group, <-p.files)
	}
	return group
}

package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/disk/sink"
	"github.com/tapeweir/tapeweir/internal/drive/tape"
	"github.com/tapeweir/tapeweir/internal/input/dest"
)

const (
	// maxTries is how often a file is tried within one mount.
	maxTries = 3
	maxCause = 600
)

var errDropped = errors.New("nobody wants the file any more")

// task is a job in the drive's hands.
type task struct {
	api.Job
	root    *root
	tries   int
	dropped atomic.Bool
	// behindBlocked is true once another file has found this one's disk system
	// blocked. It is then not begun.
	behindBlocked atomic.Bool
	// early is the reader's look at the destination while the task is queued.
	early *attempt
}

// root is one entry of a batch's roots.
type root struct {
	url dest.URL
	err error
	// batch is the first job of the batch that named it.
	batch api.JobID
}

// sameSystem reports whether two roots are one disk system's. Across batches, equal
// URLs are taken to mean that.
func (r *root) sameSystem(other *root) bool {
	return r == other || r.batch != other.batch && r.url == other.url
}

func newTasks(batch api.Batch) []*task {
	if len(batch.Jobs) == 0 {
		return nil
	}
	roots := make([]root, len(batch.Roots))
	for i, text := range batch.Roots {
		roots[i].url, roots[i].err = dest.ParseRoot(text)
		roots[i].batch = batch.Jobs[0].ID
	}
	tasks := make([]*task, len(batch.Jobs))
	for i, job := range batch.Jobs {
		tasks[i] = &task{Job: job}
		if job.Action == "" && job.Root >= 0 && job.Root < len(roots) {
			tasks[i].root = &roots[job.Root]
		} else {
			tasks[i].root = &root{err: api.ErrInvalid.Errorf("the job has no root")}
		}
	}
	return tasks
}

func (t *task) targetIn(mount api.MountID) (sink.Target, error) {
	if t.Action != "" {
		return sink.Target{Size: t.Size, Adler32: t.Adler32, Digests: t.Digests}, nil
	}
	u, err := dest.Parse(t.Dest)
	if err = errors.Join(t.root.err, err); err != nil {
		return sink.Target{}, fmt.Errorf("%w: %w", sink.ErrRefused, err)
	}
	return sink.Target{
		Dest: u, Root: t.root.url, Mount: mount, Job: t.ID, Size: t.Size, Adler32: t.Adler32,
		Digests: t.Digests, Modified: *cmp.Or(t.Modified, &time.Time{}), Stage: t.Identify, Content: t.Content,
	}, nil
}

// targetsOf returns the targets beside which a mount may have left partial files.
func targetsOf(mount api.MountID, tasks []*task) (targets []sink.Target) {
	for _, t := range tasks {
		if target, err := t.targetIn(mount); err == nil && t.Action == "" {
			targets = append(targets, target)
		}
	}
	return targets
}

// faultAtFile is a fault of the tape that was met in reading a file. It counts against
// that file too, which would otherwise keep every mount from the files behind it.
type faultAtFile struct{ error }

func (f faultAtFile) Unwrap() error { return f.error }

// outcomeOf says what a try's error means for its job.
func outcomeOf(err error) api.Outcome {
	switch _, atFile := errors.AsType[faultAtFile](err); {
	case atFile:
		return api.Failed
	case errors.Is(err, errDropped), errors.Is(err, context.Canceled), faultOf(err) != "":
		return api.Returned
	case errors.Is(err, sink.ErrBlocked):
		return api.Blocked
	case errors.Is(err, sink.ErrRefused), errors.Is(err, tape.ErrOutside):
		return api.Refused
	}
	return api.Failed
}

func faultOf(err error) api.Fault {
	switch {
	case errors.Is(err, tape.ErrNotNow):
		return api.NotNow
	case errors.Is(err, tape.ErrShelved):
		return api.Shelved
	case errors.Is(err, tape.ErrUnusable), errors.Is(err, tape.ErrWrongTape):
		return api.Unusable
	case errors.Is(err, tape.ErrBadTape):
		return api.BadTape
	case errors.Is(err, tape.ErrBadDrive):
		return api.BadDrive
	}
	return ""
}

func causeOf(err error) string {
	text := strings.ReplaceAll(err.Error(), "\n", "; ")
	return strings.ToValidUTF8(text[:min(len(text), maxCause)], "")
}

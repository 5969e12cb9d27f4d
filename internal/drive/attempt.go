package drive

import (
	"context"
	"errors"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/disk/sink"
	"github.com/tapeweir/tapeweir/internal/drive/tape"
)

// attempt is one try at a task. It passes from a look to the reader, a writer and
// the publisher.
type attempt struct {
	*task
	lease *lease
	// ctx is that of the stage that has the attempt.
	ctx    context.Context
	target sink.Target
	// file is nil if the job has no destination, or the look failed.
	file   *sink.File
	stream *stream
	// err is a failure before the attempt reached a writer, and failedAt the time
	// of one in the look.
	err      error
	failedAt time.Time
	// handedOver is the reader's note that the writers have the attempt.
	handedOver bool
	// looked and settled are closed when the look, and the attempt, are over.
	looked, settled chan struct{}
}

// guard allows the next step while the lease runs and the file is wanted (S7).
func (a *attempt) guard() error {
	err := a.lease.hold(a.ctx)
	if err == nil && a.dropped.Load() {
		return errDropped
	}
	return err
}

// succeeded is the result of an attempt that did not fail.
func (a *attempt) succeeded() api.Result {
	if a.file == nil {
		return api.Result{Outcome: api.Copied}
	}
	result := api.Result{Outcome: api.Copied, Identity: a.file.Info().Identity, Staged: a.file.Info().Marked}
	if a.file.Present() {
		result.Outcome = api.Present
	}
	return result
}

// settle ends an attempt: it removes any partial file, and then gives the job
// its result or another try.
func (m *mount) settle(ctx context.Context, try *attempt, err error) {
	defer close(try.settled)
	if err == nil {
		if try.file != nil {
			_ = try.file.Close(ctx) // A published file has no partial.
		}
		m.desk.end(try.task, try.succeeded())
		return
	}
	result := api.Result{Outcome: outcomeOf(err)}
	if ctx.Err() != nil {
		result.Outcome = api.Returned // The stop may be what broke the attempt.
	}
	clean := m.discard(ctx, try)
	if try.tries++; result.Outcome == api.Failed && try.tries < maxTries && clean && faultOf(err) == "" && !errors.Is(err, tape.ErrHung) {
		m.watch.countRetry()
		m.desk.retry(try.task)
		return
	}
	if result.Outcome != api.Returned {
		result.Cause = causeOf(err)
		result.ReadError = errors.Is(err, errReading) && !errors.Is(err, tape.ErrBadFile)
		m.log.Warn("a file was not copied", "path", try.Path, "outcome", result.Outcome, "error", err)
	}
	m.desk.end(try.task, result)
}

// discard reports whether the attempt left nothing behind.
func (m *mount) discard(ctx context.Context, try *attempt) bool {
	if try.file == nil {
		return true
	}
	ctx, cancel := outlast(ctx)
	defer cancel()
	err := try.file.Close(ctx)
	if err != nil {
		m.log.Warn("a partial file may be left; trying again later", "beside", try.target.Dest.Redacted(), "error", err)
		m.sweeper.remember(try.target)
	}
	return err == nil
}

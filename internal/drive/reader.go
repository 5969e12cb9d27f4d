package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/disk/sink"
	"github.com/tapeweir/tapeweir/internal/drive/tape"
)

// reader is the one goroutine that uses the tape. It loads it when the first job
// needs it, and reads one file after another into the buffer. Once the tape is
// loaded, it calls no destination.
type reader struct {
	*mount
	buffer  *buffer
	writers *writers
	// stop is the agent's context.
	stop context.Context
	navigator
	// upcoming is kept only to be used again.
	upcoming []*task
}

func (r *reader) run(ctx context.Context) {
	for r.fault == nil {
		t := r.desk.next(ctx, r.writers.expectNone)
		if t == nil {
			return
		}
		if try := r.begin(ctx, t); try != nil {
			r.serve(ctx, try)
		} else {
			r.desk.end(t, api.Result{Outcome: api.Returned})
		}
	}
}

// serve does the tape's part of an attempt. After a failure it waits for the
// outcome, so that another try comes before the tape has moved on.
func (r *reader) serve(ctx context.Context, try *attempt) {
	err := cmp.Or(try.err, try.guard())
	if err != nil {
		r.settle(ctx, try, err)
		return
	}
	try.stream = r.buffer.newStream(try.Size)
	switch {
	case try.file != nil && !try.file.NeedsTape():
	case try.Action == "", try.Action == api.Verify:
		err = r.withTape(ctx, try, func() error { return r.read(ctx, try) })
	case try.Action == api.Scan:
		err = r.withTape(ctx, try, func() error { return r.scan(ctx, try.task) })
	default:
		err = fmt.Errorf("%w: this agent does not know the action %q", sink.ErrRefused, try.Action)
	}
	if !try.handedOver {
		try.err = err
	}
	try.stream.end(err)
	if r.writers.take(ctx, try); err != nil {
		select {
		case <-try.settled:
		case <-ctx.Done():
		}
	}
}

// withTape calls use with the tape loaded. A fault of tape or drive ends the mount.
// The tape moves only for a destination that has just taken a file (S4, S11).
func (r *reader) withTape(ctx context.Context, try *attempt, use func() error) (err error) {
	if r.tape == nil && try.file != nil {
		if err := try.file.Rehearse(ctx); err != nil {
			return err
		}
	}
	r.onTape.Lock()
	defer r.onTape.Unlock()
	if err = try.guard(); err == nil && r.tape == nil {
		err = r.load(ctx)
	}
	if err == nil && r.replan(ctx, try.task) {
		err = errDropped
	}
	if err == nil {
		r.watch.begin(locating) // A scan stays so, as it has no bytes to count towards a rate.
		if err = use(); faultOf(err) == api.BadTape {
			err = faultAtFile{err}
		}
		r.watch.begin(waiting)
	}
	if faultOf(err) != "" {
		r.fault = err
	}
	return err
}

func (r *reader) load(ctx context.Context) error {
	r.moving.Lock()
	defer r.moving.Unlock()
	if r.stop.Err() != nil {
		return context.Canceled
	}
	r.triedLoad = true
	start := time.Now()
	loaded, err := r.Tapes.Load(ctx, r.vid)
	if err != nil {
		if faultOf(err) == "" && ctx.Err() == nil {
			return fmt.Errorf("%w: %w", tape.ErrBadDrive, err)
		}
		return err
	}
	r.tape = loaded
	r.desk.noteLoad(time.Since(start))
	r.log.Info("loaded", "took", time.Since(start))
	return nil
}

func (r *reader) read(ctx context.Context, try *attempt) error {
	start := time.Now()
	source, err := r.tape.Open(ctx, tape.File{
		Fseq: try.Fseq, Path: try.Path, Size: try.Size, Block: try.Block, Summed: try.Adler32 != nil, Checked: try.Digests,
	})
	if err != nil {
		return fmt.Errorf("opening the file on tape: %w", err)
	}
	timed, located := &firstByte{Reader: source, took: time.Since(start)}, r.last.ID == 0 || try.Fseq > r.last.Fseq+1 || try.Fseq < r.last.Fseq
	r.last = try.Job
	if err := cmp.Or(r.pump(ctx, try, timed), source.Close()); err != nil {
		return err
	}
	r.desk.noteCopy(try.Size, time.Since(start))
	r.effort.note(try.Size, time.Since(start), timed.took, located)
	r.readSincePlan = true
	return nil
}

// pump reads to the end of the file, or to one byte more than it should have. A
// writer gets a small file when it is whole, and a large one with its first chunk.
func (r *reader) pump(ctx context.Context, try *attempt, source io.Reader) error {
	for left := try.Size + 1; left > 0; {
		r.watch.begin(waiting)
		room, err := r.buffer.room(ctx, left)
		r.watch.begin(reading)
		if err != nil {
			return err
		}
		n, ended, err := try.readFull(ctx, source, room)
		if left -= int64(n); n > 0 {
			try.stream.pieces <- r.buffer.cut(n)
		}
		if ended || err != nil {
			return err
		}
		r.watch.begin(waiting)
		r.writers.take(ctx, try)
	}
	return nil
}

var errReading = errors.New("reading the tape")

// readFull fills p, unless the file ends or is no longer wanted.
func (a *attempt) readFull(ctx context.Context, source io.Reader, p []byte) (n int, ended bool, _ error) {
	for n < len(p) {
		if a.dropped.Load() || a.stream.refused.Load() || ctx.Err() != nil {
			return n, false, errDropped
		}
		read, err := source.Read(p[n:])
		if n += read; err == io.EOF { // Only the bare value says that the file was read well.
			return n, true, nil
		} else if err != nil {
			return n, false, fmt.Errorf("%w: %w", errReading, err)
		}
	}
	return n, false, nil
}

package drive_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/drive"
	"github.com/tapeweir/tapeweir/internal/drive/tape"
	"github.com/tapeweir/tapeweir/internal/input/contents"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

// slowLister is a changer, its tape and a catalogue. The tape takes a minute to list.
type slowLister struct {
	tape.Changer
	tape.Tape
}

func (l slowLister) Load(context.Context, string) (tape.Tape, error)             { return l, nil }
func (slowLister) Unload(context.Context) error                                  { return nil }
func (slowLister) Scanning(context.Context, api.ScanProgress) error              { return nil }
func (slowLister) Scanned(context.Context, api.ScanJob, *io.SectionReader) error { return nil }

func (slowLister) List(context.Context, tape.Progress) (*contents.Table, error) {
	time.Sleep(time.Minute)
	return contents.NewTable(), nil
}

func TestAScanDoesNotLowerADrivesRate(t *testing.T) {
	inBubble(t, func(t *testing.T, s *site) {
		s.queue(api.Job{ID: 1, Action: api.Scan})
		config := s.config()
		lister := slowLister{Changer: config.Tapes}
		config.Tapes, config.Catalogue = lister, lister
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- drive.Run(ctx, config) }()
		work := s.awaitRelease().Work
		stop()
		testenv.Must(t, <-ended)
		s.wantOutcomes(api.Copied)
		if work.Reading != 0 || work.Locating != api.Duration(time.Minute) {
			t.Errorf("the work was %+v", work)
		}
	})
}

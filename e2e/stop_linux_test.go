package e2e

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/client"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

// S6, S7, S8: the server dies with its drives while requests are coming in.
func TestKilledServerLosesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, s *site, store string) {
		b := s.folder()
		server := s.serve(store, "--library", s.library, "--drives", "4", "--library-rate", "1MB/s", "--lease", "2s", "--batch", "100kB")
		b.define("buffer")
		tapes := slices.Collect(slices.Chunk(s.campaign(8, 4, 30*kib), 4))
		var sent, done int64
		for range 3 {
			acknowledged, unsure := submitUntilKilled(s, b, tapes, server, done+20)
			testenv.Must(t, server.start())
			s.awaitServer(0)
			for _, id := range acknowledged {
				if request := runJSON[api.Request](s, "request", "show", id); request.Files.Total() != 4 {
					t.Fatalf("request %s came back with %+v", id, request.Files)
				}
			}
			// Whether or not these were stored, repeating them queues them once.
			for id, files := range unsure {
				_, err := s.client.Retrieve(t.Context(), files, api.RequestOptions{ID: id})
				testenv.Must(t, err)
			}
			sent += int64(4 * (len(acknowledged) + len(unsure)))
			done = s.awaitDone(0).Files.Done
		}
		s.awaitEnd(int(sent))
		b.consume(0)
		b.awaitEmpty()
		t.Logf("%d files; %d leases expired", sent, s.logged("lease expired"))
	})
}

// submitUntilKilled makes requests, and kills the server amid them once so many
// files are done and others are being copied.
func submitUntilKilled(s *site, b *buffer, tapes [][]api.File, server *process, done int64) (acknowledged []string, unsure map[string][]api.File) {
	s.t.Helper()
	once := s.connect(client.Config{Servers: s.urls, RetryFor: -1})
	unsure = map[string][]api.File{}
	stop := background(s.t, func(ctx context.Context) error {
		for i := 0; ctx.Err() == nil; i++ {
			id, files := client.NewID(), b.Order(tapes[i%len(tapes)])
			_, err := once.Retrieve(ctx, files, api.RequestOptions{ID: id})
			if err != nil {
				unsure[id] = files
				return unless(errors.Is(err, api.ErrUnavailable), "retrieve: %w", err)
			}
			acknowledged = append(acknowledged, id)
			time.Sleep(20 * time.Millisecond)
		}
		return nil
	})
	s.await(func(status api.Status) error {
		return unless(status.Files.Done >= done && status.Files.Active > 0, "too little has happened")
	})
	testenv.Must(s.t, server.kill())
	stop()
	return acknowledged, unsure
}

// A lease of an hour shows that the drive itself gives everything back.
func TestDriveStopsCleanly(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := s.folder()
	s.serve("", "--lease", "1h")
	b.define("buffer")
	files := b.Order(s.tape(4, 4*mib))
	drive := s.drive("slow", s.urls, "--library-rate", "50kB/s")
	s.retrieve(files)
	drive.awaitLog("msg=loaded") // The trial file before the load is a partial one too.
	b.awaitPartial()

	drive.stop(syscall.SIGTERM, 0)
	drive.awaitLog("msg=unloaded")
	checkAllReturned(s, b, len(files))
	s.drive("fast", s.urls)
	s.awaitEnd(len(files))
	b.consume(0)
	b.awaitEmpty()
}

func TestServerStopsCleanly(t *testing.T) {
	eachStore(t, func(_ *testing.T, s *site, store string) {
		b := s.folder()
		server := s.serve(store, "--lease", "1h", "--library", s.library, "--drives", "2", "--library-rate", "50kB/s")
		b.define("buffer")
		files := b.Order(s.campaign(2, 2, 4*mib))
		s.retrieve(files)
		b.awaitPartial()

		server.stop(syscall.SIGTERM, 0)
		s.serve(store)
		checkAllReturned(s, b, len(files))
		s.drive("fast", s.urls)
		s.awaitEnd(len(files))
		b.consume(0)
		b.awaitEmpty()
	})
}

func (b *buffer) awaitPartial() {
	b.site.t.Helper()
	eventually(b.site.t, func() error {
		_, partial, err := b.List()
		return errors.Join(err, unless(len(partial) > 0, "no file is being written"))
	})
}

// checkAllReturned does not wait: a clean stop is complete when the process exits.
func checkAllReturned(s *site, b *buffer, files int) {
	s.t.Helper()
	status := runJSON[api.Status](s, "status")
	if status.Files.Queued+status.Files.Done != int64(files) || status.DiskSystems[0].Reserved != 0 || status.QueueCounts.Mounted != 0 {
		s.t.Errorf("after the stop: %+v", status)
	}
	if _, partial, err := b.List(); len(partial) > 0 || err != nil {
		s.t.Errorf("the stop left %v (%v)", partial, err)
	}
}

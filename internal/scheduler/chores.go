package scheduler

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tapeweir/tapeweir/internal/base/sleep"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/disks"
	"github.com/tapeweir/tapeweir/internal/core/inspect"
	"github.com/tapeweir/tapeweir/internal/core/mounts"
	"github.com/tapeweir/tapeweir/internal/core/requests"
)

const (
	// The heartbeat is a quarter of the shortest refresh interval or lease,
	// within these bounds. It is an idle server's only call to the store.
	minBeat = 5 * time.Millisecond
	maxBeat = 500 * time.Millisecond
	// A chore rests for this many times what it took, up to maxRest, so that
	// scans of a large site use little of the server.
	restFactor = 10
	maxRest    = 5 * time.Second
)

// chore is work that every server does now and then, from one goroutine. None
// needs a leader: each commits through the journal or is safe to do twice.
type chore struct {
	name string
	rest func(took time.Duration) time.Duration
	do   func(context.Context) error
}

func every(interval time.Duration) func(time.Duration) time.Duration {
	return func(took time.Duration) time.Duration { return max(interval, min(restFactor*took, maxRest)) }
}

func (s *Scheduler) newChores() []chore {
	const often = 250 * time.Millisecond
	return []chore{
		{"follow the store", s.beat, s.heartbeat()},
		{"review disabled tapes", every(time.Second), s.review},
		{"move files off disabled tapes", every(time.Second), s.evacuation()},
		{"find staged files again", every(time.Second), (&searcher{Scheduler: s}).search},
		{"look for cached files", every(time.Second), (&stocktaker{Scheduler: s}).count},
		{"evict", every(often), s.evict},
		{"expire requests", every(min(s.config.Retention, 5*time.Second)), s.expire},
		{"collect bodies", every(uploadGrace / 2), (&collector{Scheduler: s}).collect},
		{"tidy the journal", every(often), s.journal.Tidy},
		{"log pauses", every(often), s.pauseLog()},
	}
}

// Run does the chores until ctx ends. It outlasts any failure of the store.
func (s *Scheduler) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, c := range s.chores {
		running.Go(func() { s.repeat(ctx, c) })
	}
	running.Wait()
}

// repeat does a chore until ctx ends, and logs a failure once until it is over.
func (s *Scheduler) repeat(ctx context.Context, c chore) {
	for failing := false; ; {
		began := time.Now()
		err := c.do(ctx)
		if failing && err == nil {
			err = s.Ping(ctx) // A chore with nothing to do succeeds without the store.
		}
		if !failing {
			s.complain(ctx, c.name, err)
		} else if err == nil {
			s.log.Info("working again", "task", c.name)
		}
		failing = err != nil
		if !sleep.For(ctx, c.rest(time.Since(began))) {
			return
		}
	}
}

func (s *Scheduler) complain(ctx context.Context, task string, err error) {
	if err != nil && ctx.Err() == nil {
		s.log.Warn("background task failed", "task", task, "reason", err)
	}
}

// heartbeat catches up with other servers, expires leases and starts probes.
func (s *Scheduler) heartbeat() func(context.Context) error {
	var lastOutage time.Time
	return func(ctx context.Context) error {
		began, outage := time.Now(), lastOutage
		slow := func() bool { return time.Since(began) > s.config.Lease/2 }
		spaces, err := look(ctx, s, func(t *core.Tx) []disks.Sighting {
			if !slow() {
				mounts.ExpireLeases(t, outage)
			}
			return disks.SightAll(t)
		})
		if err != nil || slow() {
			lastOutage = time.Now()
		}
		if err == nil {
			s.startProbes(spaces)
		}
		return err
	}
}

func (s *Scheduler) beat(time.Duration) time.Duration {
	shortest := s.config.Lease
	if l := s.host.Layout(); l != nil {
		for _, space := range l.Spaces {
			shortest = min(shortest, space.Settings.Refresh)
		}
	}
	return min(max(shortest/4, minBeat), maxBeat)
}

func (s *Scheduler) review(ctx context.Context) error {
	return s.inBatches(ctx, func(t *core.Tx) (more bool) {
		mounts.Review(t)
		return false
	})
}

func (s *Scheduler) evacuation() func(context.Context) error {
	var done requests.Evacuated
	return func(ctx context.Context) error {
		for {
			next, err := try(ctx, s, sure(done.Evacuate))
			if err != nil {
				return err
			}
			if done = next; !done.More {
				return nil
			}
		}
	}
}

// expire forgets old requests and removes their bodies.
func (s *Scheduler) expire(ctx context.Context) error {
	for {
		expired, err := try(ctx, s, sure(func(t *core.Tx) requests.Expired {
			disks.ForgetRemoved(t)
			return requests.Expire(t)
		}))
		for i := 0; i < len(expired.Bodies) && err == nil; i++ {
			err = s.bodies.Remove(ctx, expired.Bodies[i]) // The collector finds any that are left.
		}
		if err != nil || !expired.More {
			return err
		}
	}
}

func (s *Scheduler) pauseLog() func(context.Context) error {
	var paused map[string]bool
	return func(ctx context.Context) error {
		if !s.log.Enabled(ctx, slog.LevelInfo) {
			return nil
		}
		site, err := try(ctx, s, sure(detachedSite))
		if err != nil {
			return err
		}
		var events []core.Event
		paused, events = inspect.Pauses(site, paused)
		for _, e := range events {
			s.tell(e)
		}
		return nil
	}
}

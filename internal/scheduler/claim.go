package scheduler

import (
	"context"
	"sync"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/base/sleep"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/mounts"
)

const (
	// maxClaimWait bounds how long a claim waits for work.
	maxClaimWait = time.Minute
	// recheck is how often a waiting call looks again when nothing has changed,
	// since time alone can make a mount due.
	recheck = 500 * time.Millisecond
)

// idleDrives is what one server knows of the drives that ask it for work.
type idleDrives struct {
	// batons holds a channel for each kind of drive. The one idle drive of that kind
	// that looks for work has put a token in it.
	batons sync.Map
	// heard holds, by drive, when this server last had a claim from it.
	heard sync.Map
	// sweeps holds until when each sweep that was handed out is not offered again,
	// so that one that keeps failing does not keep drives from their work.
	sweeps sync.Map
}

func (d *idleDrives) sweptLately(sweep api.Swept) bool {
	value, _ := d.sweeps.Load(sweep)
	until, _ := value.(time.Time)
	return time.Now().Before(until)
}

func (d *idleDrives) noteSweep(sweep api.Swept, lease time.Duration) {
	for key := range d.sweeps.Range {
		if old, ok := key.(api.Swept); ok && !d.sweptLately(old) {
			d.sweeps.Delete(key)
		}
	}
	d.sweeps.Store(sweep, time.Now().Add(lease))
}

// withLastClaims brings Seen up to date, which the store records only now and then.
func (d *idleDrives) withLastClaims(drives []api.Drive) []api.Drive {
	for i := range drives {
		value, _ := d.heard.Load(drives[i].Name)
		if at, ok := value.(time.Time); ok && at.After(drives[i].Seen) {
			drives[i].Seen = at
		}
	}
	return drives
}

// offer is the core's answer to a claim, and how long deciding on it took.
type offer struct {
	mounts.Offer
	took time.Duration
}

// Claim is [mounts.Claim]. With nothing to do it waits up to claim.Wait.
func (s *Scheduler) Claim(ctx context.Context, claim api.Claim) (api.Work, error) {
	decide := func(t *core.Tx) (offer, error) {
		o, err := mounts.Claim(t, claim.Agent, s.idle.sweptLately)
		return offer{o, time.Since(t.Local)}, err
	}
	o, err := update(ctx, s, decide)
	if err == nil {
		s.idle.heard.Store(claim.Drive, s.config.Now())
	}
	if err == nil && o.Mount == nil && claim.Wait > 0 {
		// An idle agent, too, must call within each lease, to answer a knock.
		o, err = s.awaitWork(ctx, min(time.Duration(claim.Wait), maxClaimWait, s.config.Lease/2), o, decide)
	}
	switch {
	case err != nil || o.Mount == nil:
		return api.Work{}, err
	case o.Sweep:
		return s.offerSweep(ctx, o.Offer)
	}
	batch, err := s.deliver(ctx, o.Mount.ID, o.Grant)
	if err != nil {
		return api.Work{}, err
	}
	return api.Work{Mount: &api.Mount{ID: o.Mount.ID, VID: o.Mount.VID, Lease: api.Duration(o.Mount.Lease), Batch: batch}}, nil
}

func (s *Scheduler) offerSweep(ctx context.Context, o mounts.Offer) (api.Work, error) {
	sweep, filling := mounts.SweepOf(o.Mount), o.Grant.Fill()
	s.idle.noteSweep(sweep, o.Mount.Lease)
	if err := s.read(ctx, filling.Wants, filling.Take); err != nil {
		return api.Work{}, err
	}
	return api.Work{Sweeps: []api.Sweep{{Mount: sweep.Mount, Round: sweep.Round, Batch: filling.Batch}}}, nil
}

// awaitWork queues idle drives behind one of their kind that looks for work, so that
// hundreds of them cost no more than one.
func (s *Scheduler) awaitWork(ctx context.Context, wait time.Duration, o offer, decide func(*core.Tx) (offer, error)) (_ offer, err error) {
	limit, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for o.Resting && err == nil {
		if !sleep.For(limit, recheck) {
			return o, nil
		}
		o, err = try(ctx, s, decide)
	}
	if err != nil || o.Mount != nil {
		return o, err
	}
	stored, _ := s.idle.batons.LoadOrStore(o.Kind, make(chan none, 1))
	baton, _ := stored.(chan none)
	select {
	case baton <- none{}:
		defer func() { <-baton }()
	case <-limit.Done():
		return o, nil
	}
	for kind := o.Kind; ; {
		changed := s.journal.Changed()
		if o, err = try(ctx, s, decide); err != nil || o.Mount != nil || o.Kind != kind || !await(limit, changed, 10*o.took) {
			return o, err
		}
	}
}

// await waits at least rest, and then for a change or for recheck. It reports
// false if ctx ended first.
func await(ctx context.Context, changed <-chan struct{}, rest time.Duration) bool {
	if !sleep.For(ctx, max(rest, time.Millisecond)) {
		return false
	}
	select {
	case <-changed:
	case <-time.After(recheck):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

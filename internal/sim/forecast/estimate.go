package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/input/units"
	"github.com/tapeweir/tapeweir/internal/sim"
)

// Estimate forecasts a request. Its work is what is queued for it, and own, to
// which that is added.
func (s *Snapshot) Estimate(ctx context.Context, st Standing, own *Work) (e api.Estimate, err error) {
	if st.Held {
		return api.Estimate{Reason: "the request is held"}, nil
	}
	rivals := s.queued(st, own)
	e.Unreachable, e.Obstacles = own.unreachable()
	loads := own.loads(1)
	m := s.newModel(s.drivesFor(st.Group), loads, s.ahead(st.Group, loads, rivals))
	switch stalled := m.unpredictable(); {
	case len(loads) == 0 && e.Unreachable.Files > 0:
		e.Reason = "no file that needs a tape can be reached"
	case len(loads) == 0:
		e.Seconds, e.Reason = new(0.0), "no file needs a tape"
	case m.drives == 0:
		e.Limit, e.Reason = api.LimitDrives, "no drive is up at a location that is not paused"
	case m.rate == 0:
		e.Reason = "no drive's speed has been measured yet; it is known once a file has been read"
	case stalled != nil:
		e.Limit, e.Reason, e.Detail = api.LimitDrain, "the files do not all fit, and no drain has been measured yet", m.shortage(stalled)
		if stalled.Stalled {
			e.Reason = "the destination is full, and nobody is removing files"
		}
	default:
		err = m.simulate(ctx, &e)
	}
	return e, err
}

// unpredictable returns a space that must drain for the request, at a rate that
// is not known, or nil.
func (m *model) unpredictable() *space {
	for _, sp := range m.spaces {
		if sp.wanted && !sp.fits() && (sp.Stalled || sp.Sustained <= 0) {
			return sp
		}
	}
	return nil
}

func (m *model) shortage(sp *space) string {
	return fmt.Sprintf("%s has room for %s of the %s to be written", sp.Space, units.FormatSize(int64(sp.room())), units.FormatSize(int64(sp.charge)))
}

// simulate blames the drain if room for everything would save a tenth of the time.
func (m *model) simulate(ctx context.Context, e *api.Estimate) error {
	scale := m.scale()
	c := m.campaign(scale)
	took, err := finish(ctx, c)
	ideal := took
	if err == nil && slices.ContainsFunc(m.spaces, func(sp *space) bool { return !sp.fits() }) {
		ideal, err = finish(ctx, c.WithRoomForAll())
	}
	if errors.Is(err, api.ErrLimit) || err == nil && took == 0 {
		e.Limit, e.Reason = api.LimitDrain, "the destination has never had room for files as large as these"
		return nil
	}
	e.Seconds = new(took.Seconds() / scale)
	m.explain(e, min(c.DriveCount(), len(c.Tapes)), ideal < took-took/10)
	return err
}

// finish returns when the request ends, or 0 if it never does.
func finish(ctx context.Context, c *sim.Campaign) (time.Duration, error) {
	result, err := c.Run(ctx, sim.Tapeweir)
	if err != nil {
		return 0, err
	}
	return result.RequestEnds[1], nil
}

func (m *model) explain(e *api.Estimate, used int, byDrain bool) {
	all, ahead := sumOf(slices.Concat(m.own, m.ahead)), sumOf(m.ahead)
	drives := fmt.Sprintf("%s at %s", english.Plural(used, "drive", ""), units.FormatRate(int64(m.rate)))
	switch {
	case byDrain:
		sp := m.slowestSpace()
		e.Limit, e.Reason = api.LimitDrain, "limited by how fast files are removed from the destination"
		e.Detail = fmt.Sprintf("%s, and drains at %s", m.shortage(sp), units.FormatRate(sp.Sustained))
	case all.locates*m.locate > all.bytes()/m.rate+all.mounts*m.mountTime().Seconds():
		e.Limit, e.Reason = api.LimitLocating, "limited by locating, as the files are scattered along their tapes"
		e.Detail = fmt.Sprintf("%s, and %.0f locates of %s each", drives, all.locates, units.FormatDuration(seconds(m.locate)))
	default:
		e.Limit, e.Reason = api.LimitDrives, "limited by the drives"
		e.Detail = fmt.Sprintf("%s, and %s to load and unload a tape", drives, units.FormatDuration(m.mountTime()))
	}
	if ahead.bytes() > 0 {
		e.Detail += fmt.Sprintf("; %s of other requests goes first", units.FormatSize(int64(ahead.bytes())))
	}
}

// slowestSpace is the one whose drain takes longest to make the room that is needed.
func (m *model) slowestSpace() *space {
	wait := func(sp *space) float64 {
		if sp.fits() || sp.Sustained <= 0 {
			return 0
		}
		return (sp.charge - sp.room()) / float64(sp.Sustained)
	}
	return slices.MaxFunc(m.spaces, func(a, b *space) int { return cmp.Compare(wait(a), wait(b)) })
}

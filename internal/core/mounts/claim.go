package mounts

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/disks"
	"github.com/tapeweir/tapeweir/internal/core/layout"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/input/units"
)

// Offer answers a claim. It is empty if there is nothing to do.
type Offer struct {
	// Mount is the drive's own, or with Sweep the one to sweep after.
	Mount *state.Mount
	Sweep bool
	Grant Grant
	// Resting is set if the drive may not work.
	Resting bool
	// Kind is the same for drives that would be offered the same tapes.
	Kind string
}

// Claim gives a drive partial files to sweep, or a tape to mount with its first
// batch reserved (S4). A drive that holds a mount gets that one again. Sweeps for
// which skip is true are not offered.
func Claim(t *core.Tx, agent api.Agent, skip func(api.Swept) bool) (Offer, error) {
	drive, err := driveOf(t, agent)
	if err != nil {
		return Offer{}, err
	}
	for _, m := range t.Mounts.All() {
		if m.Agent == agent && m.Phase == state.Live {
			m.Renewals++
			t.Mounts.Put(m.ID, m)
			return Offer{Mount: &m, Grant: grant(t, t.Jobs(m.ID))}, nil
		}
	}
	if !t.Works(&drive) || drive.Backoff.Left(t.Now) > 0 {
		return Offer{Resting: true}, nil
	}
	if m := nextSweep(t, skip); m != nil {
		written := slices.DeleteFunc(slices.Clone(t.Jobs(m.ID)), func(job state.Job) bool { return job.Lane.Tag == layout.Nowhere })
		return Offer{Mount: m, Grant: grant(t, written), Sweep: true}, nil
	}
	o := mount(t, agent, admission.Drive{Name: drive.Name, Abilities: drive.Abilities, Rate: drive.Rate})
	o.Kind = kindOf(t, &drive)
	return o, nil
}

func kindOf(t *core.Tx, drive *state.Drive) string {
	for _, setback := range t.Setbacks.All() {
		if slices.ContainsFunc(setback.Failures, func(f state.MountFailure) bool { return f.Drive == drive.Name }) {
			return drive.Name
		}
	}
	return drive.Kind()
}

func mount(t *core.Tx, agent api.Agent, drive admission.Drive) Offer {
	site := t.Site()
	choice, ok := site.ChooseMount(drive)
	if !ok {
		return Offer{}
	}
	setback, _ := t.Setbacks.Get(choice.VID)
	m := state.Mount{
		ID: t.Totals.Get().LastMount + 1, Agent: agent, VID: choice.VID, Group: choice.Group,
		Since: t.Now, Lease: t.Settings.Lease, Position: max(disks.PastBlocked(t, choice.VID), setback.Resume),
	}
	pastBlocked := m.Position > 0
	jobs, _ := pop(t, site, &m)
	if len(jobs) == 0 {
		return Offer{}
	}
	if pastBlocked { // A tour could lead to the blocked file first, in every mount.
		t.Tours.Put(m.ID, state.Tour{Barred: true})
	}
	t.ChangeTotals(func(totals *state.Totals) { totals.LastMount = m.ID })
	t.Mounts.Put(m.ID, m)
	t.Tell(core.Event{What: "mount", VID: m.VID, Drive: agent.Drive, Mount: m.ID, Group: m.Group, Reason: firstBatch(jobs)})
	return Offer{Mount: &m, Grant: grant(t, jobs)}
}

func firstBatch(jobs []state.Job) string {
	var bytes int64
	for i := range jobs {
		bytes += jobs[i].Size
	}
	return fmt.Sprintf("room is reserved for a first batch of %s, %s", english.Plural(len(jobs), "file", ""), units.FormatSize(bytes))
}

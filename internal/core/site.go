package core

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/layout"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// SeenInterval is how often it is recorded that a drive is alive. It is long so
// that idle drives cost the store next to nothing.
const SeenInterval = 10 * time.Minute

// Silent reports whether a drive has not been heard of for so long that it no
// longer counts as one that could work.
func (t *Tx) Silent(d *state.Drive) bool { return t.Now.Sub(d.Seen) >= 3*SeenInterval }

// Site takes the snapshot that admission decides on. Its Tapes read the live
// state, so it must not outlive the attempt; see [Tx.DetachedSite].
func (t *Tx) Site() *admission.Site {
	l, config := t.Layout(), t.Config.Get()
	site := &admission.Site{
		Now: t.Now, Policies: config.Policies, Groups: config.Groups,
		Spaces:  t.spaces(l),
		Systems: t.systems(l),
		Mounts:  make([]admission.Mount, 0, t.Mounts.Len()),
		Drives:  t.Totals.Get().Drives,
		Batch:   admission.BatchLimits{Bytes: t.Settings.BatchBytes, Files: t.Settings.BatchFiles},
		Tapes:   t.Heads,
	}
	for _, m := range t.Mounts.All() {
		if m.Phase == state.Live {
			site.Mounts = append(site.Mounts, t.MountView(&m))
		}
	}
	for _, d := range t.Drives.All() {
		if t.Works(&d) {
			site.Drives.Up++
		}
	}
	if t.Tapes.Len() > 0 || t.Setbacks.Len() > 0 {
		site.NeedOf, site.Trouble, site.Fleet = t.NeedOf, t.trouble, sync.OnceValue(t.Fleet)
	}
	return site
}

// DetachedSite is a snapshot that may be read after the attempt, so that a slow
// report holds up no commit. It knows the tapes that have a queue, and those in vids.
func (t *Tx) DetachedSite(vids ...string) *admission.Site {
	var tapes []*admission.Tape
	for _, q := range t.Queues() {
		tapes = append(tapes, &q.Tape)
	}
	site := t.Site()
	if site.Tapes = slices.Values(tapes); site.NeedOf != nil {
		needs, troubles := make(map[string]admission.Need, len(tapes)), map[string]string{}
		know := func(vid string) {
			needs[vid] = t.NeedOf(vid)
			if why := t.trouble(vid); why != "" {
				troubles[vid] = why
			}
		}
		for _, tape := range tapes {
			know(tape.VID)
		}
		for _, vid := range vids {
			know(vid)
		}
		for _, m := range site.Mounts {
			know(m.VID)
		}
		site.Trouble = func(vid string) string { return troubles[vid] }
		site.NeedOf = func(vid string) admission.Need { return needs[vid] }
		site.Fleet() // It keeps its first answer.
	}
	return site
}

func (t *Tx) spaces(l *layout.Layout) map[admission.SpaceID]admission.Space {
	spaces := make(map[admission.SpaceID]admission.Space, len(l.Spaces)+1)
	spaces[layout.NoSpace] = admission.Space{Tracker: admission.Tracker{Readings: 1, Reading: admission.Reading{Unlimited: true}}}
	lapsed := map[admission.SpaceID]int64{}
	for _, m := range t.Mounts.All() {
		if m.Phase == state.Lapsed {
			l.Spread(m.Reserved, lapsed)
		}
	}
	for id, def := range l.Spaces {
		space, _ := t.Spaces.Get(id)
		age := admission.UnknownAge
		if !space.ReadAt.IsZero() {
			age = t.Local.Sub(space.ReadAt)
		}
		spaces[id] = admission.Space{
			Name: def.Name, Settings: def.Settings, Tracker: space.Tracker, Age: age, ProbeError: space.ProbeError, Lapsed: lapsed[id], Freed: space.Freed,
		}
	}
	return spaces
}

func (t *Tx) systems(l *layout.Layout) map[admission.Tag]admission.System {
	if t.Blockages.Len() == 0 {
		return l.Systems
	}
	systems := maps.Clone(l.Systems)
	for tag, blockage := range t.Blockages.All() {
		system := systems[tag]
		for _, f := range blockage.Files {
			system.BlockedTapes = append(system.BlockedTapes, f.VID)
		}
		if blockage.InForce(t.Now) {
			system.Blocked = blockage.Cause
		}
		systems[tag] = system
	}
	return systems
}

// MountView returns a live mount as admission sees it.
func (t *Tx) MountView(m *state.Mount) admission.Mount {
	view := admission.Mount{
		VID: m.VID, Group: m.Group, Since: m.Since, IdleSince: m.IdleSince, Unloading: m.Unloading,
		Drive: m.Agent.Drive, Rate: m.Rate, Loading: !m.Loaded,
	}
	if q := t.Queue(m.VID); !q.Empty() {
		view.Tape = &q.Tape
	}
	return view
}

package mounts

import (
	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/requests"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/input/dest"
)

// MaxDrives bounds the drives of a site.
const MaxDrives = 4096

// SetDrive puts a drive up, down or draining.
func SetDrive(t *core.Tx, name string, to api.DriveState, reason string) error {
	if to != api.DriveUp && to != api.DriveDown && to != api.DriveDraining {
		return api.ErrInvalid.Errorf("a drive is up, draining or down, not %s", dest.Quote(string(to)))
	}
	drive, ok := t.Drives.Get(name)
	if !ok {
		return core.NotFound("drive", name)
	}
	if to == api.DriveUp && (drive.State == api.DriveDown || len(drive.Strikes) > 0) {
		forgetFailures(t, name)
		requests.GiveBackTries(t, func(try state.Try) bool { return try.Drive == name })
	}
	drive.State, drive.Reason, drive.FaultOn, drive.Strikes, drive.Backoff = to, core.Clip(reason), "", nil, state.Backoff{}
	t.Drives.Put(name, drive)
	return nil
}

// RemoveDrive forgets a drive that is gone for good. The admin vouches that it
// is empty and writes no more.
func RemoveDrive(t *core.Tx, name string) error {
	if _, ok := t.Drives.Get(name); !ok {
		return core.NotFound("drive", name)
	}
	for _, m := range t.Mounts.All() {
		if m.Agent.Drive == name && m.Phase == state.Live {
			return api.ErrConflict.Errorf("drive %s has %s mounted; put it down first", name, m.VID)
		}
	}
	vacate(t, name)
	t.Drives.Delete(name)
	return nil
}

// Drives lists the drives by name.
func Drives(t *core.Tx) []api.Drive {
	mounts, stuck := map[api.Agent]state.Mount{}, map[string]string{}
	for _, m := range state.Sorted(&t.Mounts) {
		mounts[m.Agent] = m
	}
	for _, tape := range t.Troubled() {
		stuck[tape.StuckIn] = tape.VID
	}
	list := []api.Drive{}
	for _, d := range state.Sorted(&t.Drives) {
		drive := api.Drive{Name: d.Name, State: d.State, Reason: d.Reason, Abilities: d.Abilities, Seen: d.Seen, Silent: t.Silent(&d), VID: stuck[d.Name]}
		if m, ok := mounts[api.Agent{Drive: d.Name, Run: d.Run}]; ok && m.Phase == state.Live {
			drive.Since, drive.Phase = m.Since.UTC(), phaseOf(&m)
			if drive.VID, drive.Seen = m.VID, t.Now.Add(m.Heard.Sub(t.Local)); m.IdleSince.IsZero() {
				drive.Rate = m.Rate
			}
		} else {
			drive.Lapsed = m.Phase == state.Lapsed
		}
		list = append(list, drive)
	}
	return list
}

func phaseOf(m *state.Mount) string {
	switch {
	case m.Unloading:
		return "unloading"
	case !m.Loaded:
		return "loading"
	}
	return ""
}

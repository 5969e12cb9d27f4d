package mounts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/requests"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// One failure cannot tell a bad tape from a bad drive. So each is noted against both:
// as a failure in the tape's setback, and as a strike against the drive. The tape then
// goes to other drives and the drive to other tapes, until one of the two is to blame.

const (
	// A drive goes down after this many strikes of each kind, with no file read between.
	hardwareStrikes = 3
	provenStrikes   = 2
	// maxStrikes bounds the strikes that are remembered of a drive.
	maxStrikes = 64
)

// blame weighs what the end of a mount says of its drive and its tape.
func blame(t *core.Tx, m *state.Mount, release api.Release) {
	cause := core.Clip(cmp.Or(release.Cause, m.Tally.Cause, "a fault was reported"))
	// A load alone does not end the waits, since a read can say "not now" too.
	if m.Loaded && (release.Fault != api.NotNow || m.Tally.Read) {
		endBackoff(t, m)
	}
	switch {
	case release.Fault == api.BadDrive || release.Stuck:
		blameDrive(t, m, cause)
	case release.Fault == api.NotNow:
		backOff(t, m, cause)
	case release.Fault == api.Shelved:
		shelve(t, m, cause)
	case release.Fault == api.Unusable:
		disable(t, m.VID, cause)
	case release.Fault == api.BadTape || m.Tally.Failed:
		noteFailure(t, m, release.Fault == api.BadTape, cause)
	case m.Tally.Read:
		proveStrikes(t, m)
	}
}

// blameDrive believes a drive that says that it is at fault. A cartridge that does
// that to a second drive is disabled, so that it puts no more down.
func blameDrive(t *core.Tx, m *state.Mount, cause string) {
	if slices.ContainsFunc(state.Sorted(&t.Drives), func(d state.Drive) bool { return d.FaultOn == m.VID && d.Name != m.Agent.Drive }) {
		disable(t, m.VID, cause)
	}
	if drive, ok := t.Drives.Get(m.Agent.Drive); ok {
		drive.FaultOn = m.VID
		putDown(t, drive, cause)
	}
}

func disable(t *core.Tx, vid, reason string) (was bool) {
	tape := t.Tape(vid)
	if tape.State != api.TapeActive {
		return false
	}
	tape.State, tape.Reason = api.TapeDisabled, core.Clip(reason)
	putTape(t, tape)
	t.Tell(core.Event{What: "tape disabled", Warning: true, VID: vid, Reason: tape.Reason})
	return true
}

func noteFailure(t *core.Tx, m *state.Mount, badTape bool, cause string) {
	if badTape && !m.Loaded {
		requests.NoteUnloadable(t, m)
	}
	name := m.Agent.Drive
	setback, _ := t.Setbacks.Get(m.VID)
	first, run := len(setback.Failures) == 0, endedByErrors(t, m)
	others := slices.DeleteFunc(slices.Clone(setback.Failures), func(f state.MountFailure) bool { return f.Drive == name })
	failure := state.MountFailure{Drive: name, Whole: badTape || run && !m.Tally.Read}
	setback.Failures = slices.Concat(others[max(0, len(others)+1-admission.Opinions):], []state.MountFailure{failure})
	if setback.Resume = 0; run {
		setback.Runs, setback.Resume = setback.Runs+1, m.Tally.RunEnd+1
	}
	// Errors in a site's only drive do not disable a tape, or a few bad files could.
	if drives := unreadableIn(setback); failure.Whole && len(drives) >= opinionsOn(t, m.VID) && (badTape || len(drives) > 1) {
		if len(drives) > 1 {
			cause = "it failed in " + strings.Join(drives, ", ") + ": " + cause
		}
		setback.Disabled = disable(t, m.VID, cause) || setback.Disabled
	}
	putSetback(t, m.VID, setback)
	if len(setback.Failures) == admission.Opinions {
		excuse(t, m.VID)
	} else if !m.Tally.Read {
		strike(t, name, state.Strike{VID: m.VID, Hardware: first && (badTape || m.Tally.Hardware)}, cause)
	}
}

func unreadableIn(setback state.Setback) (drives []string) {
	for _, f := range setback.Failures {
		if f.Whole {
			drives = append(drives, f.Drive)
		}
	}
	return drives
}

// opinionsOn is in how many different drives a tape or its files are to be tried.
func opinionsOn(t *core.Tx, vid string) int {
	return min(len(requests.LibraryOf(t).Suited(vid)), admission.Opinions)
}

func strike(t *core.Tx, name string, s state.Strike, cause string) {
	drive, ok := t.Drives.Get(name)
	if !ok || slices.ContainsFunc(drive.Strikes, func(old state.Strike) bool { return old.VID == s.VID }) {
		return
	}
	drive.Strikes = slices.Concat(drive.Strikes[max(0, len(drive.Strikes)+1-maxStrikes):], []state.Strike{s})
	judge(t, drive, cause)
}

// excuse drops the strikes for a tape that has failed in enough drives to be at fault itself.
func excuse(t *core.Tx, vid string) {
	onTape := func(s state.Strike) bool { return s.VID == vid }
	for _, drive := range state.Sorted(&t.Drives) {
		if slices.ContainsFunc(drive.Strikes, onTape) {
			drive.Strikes = slices.DeleteFunc(slices.Clone(drive.Strikes), onTape)
			t.Drives.Put(drive.Name, drive)
		}
	}
}

// proveStrikes notes that a tape on which other drives failed has been read.
func proveStrikes(t *core.Tx, m *state.Mount) {
	setback, _ := t.Setbacks.Get(m.VID)
	if setback.Resume > 0 {
		setback.Resume = 0
		putSetback(t, m.VID, setback)
	}
	for _, failure := range setback.Failures {
		drive, _ := t.Drives.Get(failure.Drive)
		if i := slices.IndexFunc(drive.Strikes, func(s state.Strike) bool { return s.VID == m.VID }); i >= 0 {
			drive.Strikes = slices.Clone(drive.Strikes)
			drive.Strikes[i].Proven = true
			judge(t, drive, "other drives read them")
		}
	}
}

// judge stores a drive, and puts it down if it has failed across tapes.
func judge(t *core.Tx, drive state.Drive, cause string) {
	var vids []string
	hardware, proven := 0, 0
	for _, s := range drive.Strikes {
		if vids = append(vids, s.VID); s.Hardware {
			hardware++
		}
		if s.Proven {
			proven++
		}
	}
	if drive.State == api.DriveDown || hardware < hardwareStrikes && proven < provenStrikes {
		t.Drives.Put(drive.Name, drive)
		return
	}
	putDown(t, drive, fmt.Sprintf("it read nothing of %d tapes in a row, the last of them %s: %s", len(vids), vids[len(vids)-1], cause))
}

// putDown takes a drive out of service, and gives back what its strikes have spoilt.
func putDown(t *core.Tx, drive state.Drive, reason string) {
	strikes := drive.Strikes
	drive.State, drive.Reason, drive.Strikes = api.DriveDown, core.Clip(reason), nil
	t.Drives.Put(drive.Name, drive)
	t.Tell(core.Event{What: "drive down", Warning: true, Drive: drive.Name, Reason: drive.Reason})
	for _, s := range strikes {
		setback, _ := t.Setbacks.Get(s.VID)
		setback.Failures = slices.DeleteFunc(slices.Clone(setback.Failures), func(f state.MountFailure) bool { return f.Drive == drive.Name })
		reinstate(t, s.VID, setback, "drive "+drive.Name+" was at fault")
	}
	requests.GiveBackTries(t, func(try state.Try) bool { return try.Drive == drive.Name })
}

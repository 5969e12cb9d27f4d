package mounts

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/state"
)

// After "not now", a tape waits longer than its drive, so that the drive tries other
// tapes meanwhile.
const (
	leastDriveRest, mostDriveRest = 250 * time.Millisecond, 30 * time.Second
	leastTapeRest, mostTapeRest   = time.Second, 2 * time.Minute
	// setbackLife is how long a setback is remembered once its tape has no work.
	setbackLife = time.Hour
)

func putSetback(t *core.Tx, vid string, setback state.Setback) {
	setback.Changed = t.Now
	t.Setbacks.Put(vid, setback)
}

// backOff lets a tape and its drive wait, and blames neither.
func backOff(t *core.Tx, m *state.Mount, cause string) {
	setback, _ := t.Setbacks.Get(m.VID)
	setback.Backoff, setback.Cause = setback.Backoff.Next(t.Now, leastTapeRest, mostTapeRest), cause
	putSetback(t, m.VID, setback)
	if drive, ok := t.Drives.Get(m.Agent.Drive); ok {
		drive.Backoff = drive.Backoff.Next(t.Now, leastDriveRest, mostDriveRest)
		t.Drives.Put(drive.Name, drive)
	}
}

// endBackoff notes that the library has worked.
func endBackoff(t *core.Tx, m *state.Mount) {
	if setback, _ := t.Setbacks.Get(m.VID); setback.Backoff.For > 0 {
		setback.Backoff, setback.Cause = state.Backoff{}, ""
		putSetback(t, m.VID, setback)
	}
	if drive, _ := t.Drives.Get(m.Agent.Drive); drive.Backoff.For > 0 {
		drive.Backoff = state.Backoff{}
		t.Drives.Put(drive.Name, drive)
	}
}

// shelve notes that a drive's robot does not have a tape. Once no robot is left to
// ask, the tape is disabled until one sees it.
func shelve(t *core.Tx, m *state.Mount, cause string) {
	drive, _ := t.Drives.Get(m.Agent.Drive)
	setback, _ := t.Setbacks.Get(m.VID)
	if !slices.Contains(setback.MissingAt, drive.Location) {
		setback.MissingAt = append(slices.Clip(setback.MissingAt), drive.Location)
	}
	putSetback(t, m.VID, setback)
	if opinionsOn(t, m.VID) == 0 && disable(t, m.VID, "somebody must fetch it: "+cause) {
		tape := t.Tape(m.VID)
		tape.Shelved, setback.Disabled = true, true
		putTape(t, tape)
		putSetback(t, m.VID, setback)
	}
}

// reinstate stores a setback, and enables its tape if the setback had disabled it.
func reinstate(t *core.Tx, vid string, setback state.Setback, reason string) {
	if tape := t.Tape(vid); setback.Disabled && tape.State == api.TapeDisabled {
		tape.State, tape.Reason, tape.Shelved = api.TapeActive, "", false
		putTape(t, tape)
		t.Tell(core.Event{What: "tape enabled", VID: vid, Reason: reason})
	}
	setback.Disabled = false
	putSetback(t, vid, setback)
}

// forgetFailures drops the evidence that a drive gave before it was repaired. [Review]
// then enables the tapes that only it had failed on.
func forgetFailures(t *core.Tx, drive string) {
	inDrive := func(f state.MountFailure) bool { return f.Drive == drive }
	for _, vid := range slices.Sorted(maps.Keys(maps.Collect(t.Setbacks.All()))) {
		if setback, _ := t.Setbacks.Get(vid); slices.ContainsFunc(setback.Failures, inDrive) {
			setback.Failures = slices.DeleteFunc(slices.Clone(setback.Failures), inDrive)
			putSetback(t, vid, setback)
		}
	}
}

// Review enables the tapes that were disabled for want of another drive, now that
// there is one. It also forgets setbacks that are old.
func Review(t *core.Tx) {
	fleet := sync.OnceValue(t.Fleet)
	for _, vid := range slices.Sorted(maps.Keys(maps.Collect(t.Setbacks.All()))) {
		setback, _ := t.Setbacks.Get(vid)
		if !setback.Disabled {
			if t.Now.Sub(setback.Changed) > setbackLife && t.Queue(vid).Empty() {
				t.Setbacks.Delete(vid)
			}
			continue
		}
		need, tried := t.NeedOf(vid), unreadableIn(setback)
		untried := func(d admission.Drive) bool { return need.Suits(&d) && !slices.Contains(tried, d.Name) }
		if len(tried) < admission.Opinions && slices.ContainsFunc(fleet(), untried) {
			reinstate(t, vid, setback, "another drive can try it")
		}
	}
}

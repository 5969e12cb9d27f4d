package mounts

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/requests"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/input/dest"
	"github.com/tapeweir/tapeweir/internal/input/manifest"
)

// MaxTapes bounds the tapes of which a site stores anything.
const MaxTapes = 2_000_000

// ChangeTapes sets the state, media or location of tapes. Files queued on a tape that
// is not active soon move to another copy. A tape that is given a state starts afresh,
// with no failure held against it. Unknown lists the tapes of which nothing was known.
func ChangeTapes(t *core.Tx, change api.TapeChange) (changed api.ChangedTapes, err error) {
	if change, err = checkChange(change); err != nil {
		return changed, err
	}
	activated := map[string]bool{}
	for _, vid := range change.VIDs {
		activated[vid] = change.State == api.TapeActive
		if _, known := t.Tapes.Get(vid); !known && t.Queue(vid).Empty() {
			changed.Unknown = append(changed.Unknown, vid)
		}
		if change.Location != nil {
			found(t, vid, "an admin gave its location")
		}
		tape := t.Tape(vid)
		if change.State != "" {
			tape.State, tape.Reason, tape.Shelved = change.State, change.Reason, false
			t.Setbacks.Delete(vid)
		}
		tape.Media, tape.Location = *cmp.Or(change.Media, &tape.Media), *cmp.Or(change.Location, &tape.Location)
		putTape(t, tape)
		changed.Tapes = append(changed.Tapes, tape)
	}
	requests.GiveBackTries(t, func(try state.Try) bool { return activated[try.VID] })
	return changed, checkTapeCount(t)
}

func checkChange(c api.TapeChange) (_ api.TapeChange, err error) {
	for _, vid := range c.VIDs {
		if err := manifest.CheckVID(vid); err != nil {
			return c, api.ErrInvalid.Errorf("%v", err)
		}
	}
	switch c.Reason = core.Clip(c.Reason); {
	case len(c.VIDs) == 0 || c.State == "" && c.Media == nil && c.Location == nil:
		return c, api.ErrInvalid.Errorf("name at least one tape, and a state, media or location to give it")
	case c.State == api.TapeActive:
		c.Reason = ""
	case c.State != "" && c.State != api.TapeDisabled && c.State != api.TapeBroken:
		return c, api.ErrInvalid.Errorf("a tape is active, disabled or broken, not %s", dest.Quote(string(c.State)))
	}
	if c.Media != nil {
		c.Media = new(*c.Media)
		*c.Media, err = CleanMedia(*c.Media)
	}
	if c.Location != nil {
		err = cmp.Or(err, checkLocation(*c.Location))
	}
	return c, err
}

func checkTapeCount(t *core.Tx) error {
	if t.Tapes.Len() > MaxTapes {
		return api.ErrLimit.Errorf("a site knows at most %d tapes", MaxTapes)
	}
	return nil
}

var mediaSpelling = regexp.MustCompile(`^(LTO|3592)[-_ ]?([A-Z0-9]+)$`)

// CleanMedia returns the usual spelling of a kind of media: LTO-9 for lto9.
func CleanMedia(media string) (string, error) {
	if media = mediaSpelling.ReplaceAllString(strings.ToUpper(strings.TrimSpace(media)), "$1-$2"); media == "" {
		return "", nil
	}
	return media, core.CheckName("media", media)
}

// TakeStock takes in the tapes that a drive's robot has. They are at that drive's
// location, and one that was missing is enabled again. Media that is known stays.
func TakeStock(t *core.Tx, inventory api.Inventory) error {
	drive, ok := t.Drives.Get(inventory.Drive)
	if !ok {
		return core.NotFound("drive", inventory.Drive)
	}
	for _, seen := range inventory.Tapes {
		media, err := CleanMedia(seen.Media)
		if err != nil || manifest.CheckVID(seen.VID) != nil {
			continue // One odd barcode must not hide the rest.
		}
		found(t, seen.VID, "the robot has it")
		found(t, seen.Barcode, "the robot has it")
		old := t.Tape(seen.VID)
		tape := old
		if tape.Media, tape.Location = cmp.Or(tape.Media, media), cmp.Or(drive.Location, tape.Location); tape != old {
			putTape(t, tape)
		}
	}
	return checkTapeCount(t)
}

// found forgets that a tape was missing.
func found(t *core.Tx, vid, reason string) {
	if setback, _ := t.Setbacks.Get(vid); len(setback.MissingAt) > 0 {
		setback.MissingAt = nil
		reinstate(t, vid, setback, reason)
	}
}

// ReleaseTape frees a stuck cartridge. The admin vouches that it is out of its
// drive, so that the drive cannot be copying from it.
func ReleaseTape(t *core.Tx, vid string) error {
	if drive := t.Tape(vid).StuckIn; drive != "" {
		vacate(t, drive)
	}
	return nil
}

// putTape stores no row for a tape of which there is nothing to say.
func putTape(t *core.Tx, tape api.Tape) {
	if tape == (api.Tape{VID: tape.VID, State: api.TapeActive}) {
		t.Tapes.Delete(tape.VID)
	} else {
		t.Tapes.Put(tape.VID, tape)
	}
}

// stick records whether m's cartridge is left in its drive.
func stick(t *core.Tx, m *state.Mount, stuck bool) {
	switch tape := t.Tape(m.VID); {
	case stuck && (m.Phase == state.Live || tape.StuckIn != ""):
		tape.StuckIn = m.Agent.Drive
		putTape(t, tape)
	case !stuck && tape.StuckIn == m.Agent.Drive:
		tape.StuckIn = ""
		putTape(t, tape)
	}
}

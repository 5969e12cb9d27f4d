package state

import (
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/store/schema"
)

// Totals are the site's running figures.
type Totals struct {
	Ended     Counts
	Loads     int64
	LastMount api.MountID
	Drives    admission.Drives
	// LastStaged is the highest [Staged.Number] given out.
	LastStaged uint64
	// Searches grows whenever a staged file may be on disk without a record.
	// Servers then search the disk.
	Searches uint64
	// Effort sums up the mounts that have ended, the recent ones with most weight.
	Effort api.Effort
}

// Drive is a registered drive.
type Drive struct {
	Name string
	// Run is the agent that registered last. Earlier ones are fenced.
	Run string
	// Ticket is that of an unanswered knock.
	Ticket     string
	Cartridges bool
	State      api.DriveState
	Reason     string
	Seen       time.Time
	// FaultOn is the tape that it had when a fault put it down.
	FaultOn string
	api.Abilities
	// Rate is its usual speed, locating included, or 0 if that is unknown.
	Rate int64
	// Strikes are the tapes that it has failed on since it last read a file.
	Strikes []Strike
	// Backoff is set while its library says "not now".
	Backoff Backoff
}

// Tape returns what is known of a tape. One with no row is active.
func (s *State) Tape(vid string) api.Tape {
	if tape, ok := s.Tapes.Get(vid); ok {
		return tape
	}
	return api.Tape{VID: vid, State: api.TapeActive}
}

// Troubled lists, by VID, the tapes that are disabled, broken or stuck.
func (s *State) Troubled() []api.Tape {
	tapes := []api.Tape{}
	for vid := range s.troubled.under(all, "") {
		tapes = append(tapes, s.Tapes.rows.at(vid))
	}
	return tapes
}

// TapeChanges grows whenever this copy of the state changes a tape.
func (s *State) TapeChanges() uint64 { return s.tapeChanges }

func (s *State) indexTape(vid string, _, tape *api.Tape) {
	s.tapeChanges++
	s.troubled.hold(tape != nil && (tape.State != api.TapeActive || tape.StuckIn != ""), all, vid, 0)
}

func packTotals(t Totals) schema.Totals {
	return schema.Totals{
		Ended: packCounts(t.Ended), Loads: t.Loads, LastMount: uint64(t.LastMount), LastStaged: t.LastStaged, Searches: t.Searches,
		Effort: packEffort(t.Effort),
		Drives: schema.Speeds{Up: t.Drives.Up, Rate: t.Drives.Rate, Load: int64(t.Drives.Load), Unload: int64(t.Drives.Unload)},
	}
}

func unpackTotals(t schema.Totals) Totals {
	return Totals{
		Ended: unpackCounts(t.Ended), Loads: t.Loads, LastMount: api.MountID(t.LastMount), LastStaged: t.LastStaged, Searches: t.Searches,
		Effort: unpackEffort(t.Effort),
		Drives: admission.Drives{Up: t.Drives.Up, Rate: t.Drives.Rate, Load: time.Duration(t.Drives.Load), Unload: time.Duration(t.Drives.Unload)},
	}
}

func packTape(t api.Tape) schema.Tape {
	return schema.Tape{VID: t.VID, State: string(t.State), Reason: t.Reason, StuckIn: t.StuckIn, Media: t.Media, Location: t.Location, Shelved: t.Shelved}
}

func unpackTape(t schema.Tape) api.Tape {
	return api.Tape{VID: t.VID, State: api.TapeState(t.State), Reason: t.Reason, StuckIn: t.StuckIn, Media: t.Media, Location: t.Location, Shelved: t.Shelved}
}

func packDrive(d Drive) schema.Drive {
	return schema.Drive{
		Name: d.Name, Run: d.Run, Ticket: d.Ticket, Cartridges: d.Cartridges, State: string(d.State), Reason: d.Reason, Seen: d.Seen, FaultOn: d.FaultOn,
		Location: d.Location, Reads: d.Reads, Rate: d.Rate, Backoff: packBackoff(d.Backoff),
		Strikes: mapList(d.Strikes, func(s Strike) schema.Strike { return schema.Strike(s) }),
	}
}

func unpackDrive(d schema.Drive) Drive {
	return Drive{
		Name: d.Name, Run: d.Run, Ticket: d.Ticket, Cartridges: d.Cartridges, State: api.DriveState(d.State), Reason: d.Reason, Seen: d.Seen, FaultOn: d.FaultOn,
		Abilities: api.Abilities{Location: d.Location, Reads: d.Reads}, Rate: d.Rate, Backoff: unpackBackoff(d.Backoff),
		Strikes: mapList(d.Strikes, func(s schema.Strike) Strike { return Strike(s) }),
	}
}

// Package admission weighs room against queued work: how much room a disk system
// has, what fits in a batch, which tape to mount and when a drive should wait.
// It decides on a snapshot, and changes nothing.
package admission

import (
	"iter"
	"time"

	"github.com/tapeweir/tapeweir/api"
)

// Tag identifies a disk system in queues. A store never gives one out twice.
type Tag uint32

// SpaceID identifies a physical space.
type SpaceID uint32

// Site is a snapshot of everything that a decision may look at. No decision
// changes it, and none depends on the order of a map, of Tapes or of Mounts.
type Site struct {
	Now      time.Time
	Spaces   map[SpaceID]Space
	Systems  map[Tag]System
	Policies map[string]api.Policy
	Groups   map[string]api.Group
	// Tapes yields every tape with queued files, mounted or not.
	Tapes iter.Seq[*Tape]
	// Trouble says why no drive may mount a tape, or returns "". It may be nil.
	Trouble func(vid string) string
	// NeedOf tells what a tape asks of a drive, and Fleet lists the drives. Both are
	// nil if any drive may take any tape.
	NeedOf func(vid string) Need
	Fleet  func() []Drive
	Mounts []Mount
	Drives Drives
	Batch  BatchLimits
}

// Space is one physical space and its tracker.
type Space struct {
	Name string
	Settings
	Tracker
	// Age is an upper bound on the time since the reading was taken, or [UnknownAge].
	Age time.Duration
	// ProbeError is the failure of the latest probe, or empty.
	ProbeError string
	// Lapsed is the part of Reserved that lapsed mounts hold. It may stay for long.
	Lapsed int64
	// Freed estimates what eviction has freed that the reading does not show yet.
	Freed int64
	// writing is the seconds that a reservation may take to be written.
	writing float64
}

// Settings are the most careful choices of the disk systems on a space.
type Settings struct {
	// The larger of KeepFree and KeepFreePercent of the capacity applies.
	KeepFree        int64
	KeepFreePercent float64
	OtherWriters    int64
	ReportDelay     time.Duration
	Refresh         time.Duration
}

// System is a disk system.
type System struct {
	Name string
	// Spaces are all charged for each file. The first is the one that the disk
	// system's own source reads.
	Spaces []SpaceID
	// BlockSize is 0 to follow the reading of the first space.
	BlockSize   int64
	Replication float64
	Pause       time.Duration
	// Blocked is the cause while the destination takes no writes, or empty.
	Blocked string
	// BlockedTapes lists the tapes whose writes were blocked lately, the latest last.
	BlockedTapes []string
}

// LaneKey is what the files of one lane have in common.
type LaneKey struct {
	Tag    Tag
	Policy string
	Group  string
}

// Held stands in for the policy of a lane whose requests are held. No policy has that name.
const Held = "(held)"

// Lane sums up the queued files of one tape that share a key. It is never empty.
type Lane struct {
	LaneKey
	Files    int64
	Bytes    int64
	Smallest int64
	Largest  int64
	Oldest   time.Time
}

// Tape is the head of one tape's queue.
type Tape struct {
	VID   string
	Lanes []Lane
}

// Mount is a tape that a drive holds under a live lease.
type Mount struct {
	VID   string
	Group string
	Drive string
	// Rate is its drive's recent speed, or 0 if that is unknown.
	Rate int64
	// Loading is true until the tape has been loaded.
	Loading bool
	// Tape is what is still queued for it, or nil.
	Tape  *Tape
	Since time.Time
	// IdleSince is when it ran out of jobs, or zero while it has some.
	IdleSince time.Time
	// Unloading is true once it has been told to take no more batches.
	Unloading bool
}

// Drives is what the site has measured of its drives. Zero means unknown.
type Drives struct {
	// Up counts the drives that may work, busy or not.
	Up int
	// Rate is one drive's speed while it copies.
	Rate   int64
	Load   time.Duration
	Unload time.Duration
}

// BatchLimits bound one pop. A batch ends with the file that reaches either
// limit, so it always has room for its first file. Zero means no limit.
type BatchLimits struct {
	Bytes int64
	Files int
}

// Unmountable reports whether no drive may mount a tape, and why.
func (s *Site) Unmountable(vid string) (why string, is bool) {
	if s.Trouble != nil {
		why = s.Trouble(vid)
	}
	return why, why != ""
}

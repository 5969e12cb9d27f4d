package state

import (
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/store/schema"
)

// Phase is where a mount is in its life.
type Phase uint8

// The phases. The numbers are stored.
const (
	// Live mounts hold a lease and own their tape.
	Live Phase = 0
	// Lapsed mounts lost their lease. Their files are back in the queue, but the
	// drive may still write one chunk, which stays reserved (S7).
	Lapsed Phase = 1
	// Stopped mounts lapsed and are known to write no more. They remain until
	// their partial files are swept.
	Stopped Phase = 2
)

// Mount is a drive's lease on a tape. The jobs of a mount that is not live only
// say where to sweep.
type Mount struct {
	ID    api.MountID
	Agent api.Agent
	VID   string
	Group string
	Phase Phase
	Since time.Time
	// Lease is the one that the drive was promised, whichever server checks it.
	Lease    time.Duration
	Renewals uint64
	// Reserved is what the mount holds in the trackers.
	Reserved map[admission.Tag]int64
	LastJob  api.JobID
	// Position is the fseq of the last file popped.
	Position  int64
	IdleSince time.Time
	// Begun is set by the first report. A drive touches no tape before that.
	Begun     bool
	Loaded    bool
	Unloading bool
	// Failed identifies the files that failed in this mount and wait for another.
	Failed []Progress
	// Drop lists, in order, the jobs whose files were cancelled.
	Drop []api.JobID
	Rate int64
	// Swept is the last phase in which partial files were removed.
	Swept Phase
	Tally Tally
	// Account is for the history.
	Account api.MountAccount

	// Heard is no earlier than the last renewal, on this process's clock.
	Heard time.Time
}

// Tally is how the reads of a mount have gone.
type Tally struct {
	// Read is true once a file has been read, and Failed once one has failed.
	Read, Failed bool
	// Hardware is true once there has been a read error. Run counts those in a row,
	// and RunEnd is the fseq of the last.
	Hardware bool
	Run      int
	RunEnd   int64
	// Cause is that of the last failure.
	Cause string
	// RunBlock is the block of the file at RunEnd. A file that fails again adds nothing to Run.
	RunBlock int64
}

// Progress is how far a file has got through its copies and retries.
type Progress struct{ Copy, Mounts uint8 }

func stampMount(old, m Mount, at Window) Mount {
	if m.Heard = old.Heard; old.ID == 0 || m.Renewals != old.Renewals {
		m.Heard = at.Latest
	}
	return m
}

func packMount(m Mount) schema.Mount {
	return schema.Mount{
		ID: uint64(m.ID), Agent: schema.Agent(m.Agent), VID: m.VID, Group: m.Group, Phase: uint8(m.Phase), Since: m.Since,
		Lease: int64(m.Lease), Renewals: m.Renewals, Reserved: rekey[uint32](m.Reserved), LastJob: uint64(m.LastJob),
		Position: m.Position, IdleSince: m.IdleSince, Begun: m.Begun, Loaded: m.Loaded, Unloading: m.Unloading,
		Failed: mapList(m.Failed, func(t Progress) schema.Tries { return schema.Tries(t) }),
		Drop:   renumber[uint64](m.Drop), Rate: m.Rate, Swept: uint8(m.Swept), Tally: schema.Tally(m.Tally), Account: packAccount(m.Account),
	}
}

func unpackMount(m schema.Mount) Mount {
	return Mount{
		ID: api.MountID(m.ID), Agent: api.Agent(m.Agent), VID: m.VID, Group: m.Group, Phase: Phase(m.Phase), Since: m.Since,
		Lease: time.Duration(m.Lease), Renewals: m.Renewals, Reserved: rekey[admission.Tag](m.Reserved), LastJob: api.JobID(m.LastJob),
		Position: m.Position, IdleSince: m.IdleSince, Begun: m.Begun, Loaded: m.Loaded, Unloading: m.Unloading,
		Failed: mapList(m.Failed, func(t schema.Tries) Progress { return Progress(t) }),
		Drop:   renumber[api.JobID](m.Drop), Rate: m.Rate, Swept: Phase(m.Swept), Tally: Tally(m.Tally), Account: unpackAccount(m.Account),
	}
}

func renumber[B, A ~uint64](list []A) []B { return mapList(list, func(n A) B { return B(n) }) }

func rekey[B, A ~uint32](m map[A]int64) map[B]int64 {
	converted := make(map[B]int64, len(m))
	for key, n := range m {
		converted[B(key)] = n
	}
	return converted
}

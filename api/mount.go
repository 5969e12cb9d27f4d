package api

import "time"

// Agent identifies one run of a drive's agent.
type Agent struct {
	// Drive is the drive's name, unique in the site.
	Drive string `json:"drive"`
	// Run is random and new each time the agent starts.
	Run string `json:"run"`
}

// Knock asks whether a drive has an agent, before another touches the drive.
type Knock struct {
	Drive string `json:"drive"`
}

// Vacancy answers a [Knock].
type Vacancy struct {
	// Ticket allows one [Registration]. It is void, and a knock gets another,
	// as soon as the drive's agent is heard from.
	Ticket string `json:"ticket,omitempty"`
	// Wait is how long the ticket must stand to show that this agent is gone. It
	// is 0 if the drive has none.
	Wait Duration `json:"wait,omitempty"`
}

// Registration announces an agent. It promises that the drive is empty and
// that no earlier run of it is still writing.
type Registration struct {
	Agent
	Abilities
	// Cartridges is true if a tape stays in the drive when its agent dies.
	Cartridges bool `json:"cartridges,omitempty"`
	// Ticket is that of the drive's [Vacancy]. A new drive needs none.
	Ticket string `json:"ticket,omitempty"`
}

// Claim asks for work. Repeating it returns the mount that the agent holds.
type Claim struct {
	Agent
	// Wait is how long the server may hold the call while there is no work.
	Wait Duration `json:"wait,omitempty"`
}

// Work answers a [Claim]. It is empty when there is nothing to do.
type Work struct {
	Mount *Mount `json:"mount,omitempty"`
	// Sweeps are to be done first, each acknowledged with [Swept].
	Sweeps []Sweep `json:"sweeps,omitempty"`
}

// MountID is a mount's fencing token. A store never gives one out twice.
type MountID uint64

// JobID numbers the jobs of one mount from 1, in the order they were popped.
type JobID uint64

// MaxChunk is the most that a drive writes between two checks of its lease.
const MaxChunk = 32 << 20

// MaxWriters is the most files that a drive writes at once. They share MaxChunk.
const MaxWriters = 32

// Mount is a lease on one tape, with its first batch reserved.
type Mount struct {
	ID  MountID `json:"id"`
	VID string  `json:"vid"`
	// Lease runs on the drive's monotonic clock from the moment it sent the
	// last Report that succeeded. Before the first, it touches no tape or disk.
	Lease Duration `json:"lease"`
	Batch
}

// Batch is a list of jobs in the order to read them, with their space reserved.
type Batch struct {
	Jobs []Job `json:"jobs,omitempty"`
	// Roots confine the destinations; see [Job.Root].
	Roots []string `json:"roots,omitempty"`
}

// Action is what a job does in place of copying a file.
type Action string

// The actions.
const (
	// Verify reads the file, checks its size and checksums, and keeps nothing.
	Verify Action = "verify"
	// Scan reads the list of the tape's files into the catalogue. The job's Path
	// is the folder to put before their names.
	Scan Action = "scan"
)

// Job is one file to copy from the mounted tape.
type Job struct {
	ID   JobID  `json:"id"`
	Fseq int64  `json:"fseq"`
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Adler32 is absent when the request gave no checksum.
	Adler32 *uint32 `json:"adler32,omitempty"`
	// The next three are a file's [Details]. Modified is a pointer because leaving out
	// a zero time would take a third of the time of handing out jobs.
	Digests
	Block    int64      `json:"block,omitempty"`
	Modified *time.Time `json:"modified,omitempty"`
	// Action is empty for a copy. Any other job has no Dest and no Root.
	Action Action `json:"action,omitempty" enum:"verify,scan"`
	Dest   string `json:"dest"`
	// Root indexes [Batch.Roots]. Jobs with one index share a disk system.
	Root int `json:"root,omitempty"`
	// Identify asks for [Result.Identity].
	Identify bool `json:"identify,omitempty"`
	// Content is the server's short name for what a staged file holds. The drive
	// keeps it in the file's mark.
	Content string `json:"content,omitempty"`
}

// Outcome is how a job ended in a drive.
type Outcome string

// The outcomes of a job.
const (
	// Copied means that the drive published the file, verified and synced.
	Copied Outcome = "copied"
	// Present means that a file with the right content was there already.
	Present Outcome = "present"
	// Failed means that every try in this mount failed. Another mount or
	// another copy may do better.
	Failed Outcome = "failed"
	// Refused means that no retry can help: the destination holds other
	// content, or a path leaves its root.
	Refused Outcome = "refused"
	// Blocked means that the destination is full, over quota, read-only or
	// unreachable. It does not count against the file.
	Blocked Outcome = "blocked"
	// Returned means that the drive gives the job back unfinished.
	Returned Outcome = "returned"
	// Untouched is Returned for a job of which nothing was written, so that its
	// room is free at once.
	Untouched Outcome = "untouched"
)

// Result is the end of one job. The drive has removed any partial file.
type Result struct {
	Job     JobID   `json:"job"`
	Outcome Outcome `json:"outcome" enum:"copied,present,failed,refused,blocked,returned,untouched"`
	Cause   string  `json:"cause,omitempty"`
	// ReadError is true if a job Failed as the drive read it, so that the drive may
	// be at fault. It is false for a file that is missing or differs from its request.
	ReadError bool `json:"readError,omitempty"`
	// Identity tells the file from any other of the same name.
	Identity string `json:"identity,omitempty"`
	// Staged is true if the file bears an agent's mark.
	Staged bool `json:"staged,omitempty"`
}

// Report renews a mount's lease, ends jobs and may ask for more.
type Report struct {
	Mount MountID `json:"mount"`
	// Drive, if given, must be the mount's. A token for certain drives must give it.
	Drive string `json:"drive,omitempty"`
	// Copied is short for a Result with outcome Copied and no identity.
	Copied  []JobID  `json:"copied,omitempty"`
	Results []Result `json:"results,omitempty"`
	// Loaded is true once the tape has been loaded.
	Loaded bool `json:"loaded,omitempty"`
	// Tour, if given, is the order for the batches from now on.
	Tour *Tour `json:"tour,omitempty"`
	// More asks for another batch.
	More bool `json:"more,omitempty"`
	// Seen is the highest job id that the drive has received. Jobs above it
	// are sent again in place of a new batch.
	Seen JobID `json:"seen"`
	// Wait is how long the server may hold the call before it answers with no
	// batch. It holds it only when the drive has no jobs left.
	Wait Duration `json:"wait,omitempty"`
	// Rate is the drive's recent speed while copying, or 0 if unknown.
	Rate int64 `json:"rate,omitempty"`
	// LoadTime is how long loading took.
	LoadTime Duration `json:"loadTime,omitempty"`
	// Work covers the whole mount so far.
	Work *MountWork `json:"work,omitempty"`
}

// Orders answer a [Report]. With no jobs and no Unload, the drive keeps the
// tape loaded and asks again.
type Orders struct {
	Batch
	// Drop lists jobs that nobody wants any more. The drive returns them.
	Drop []JobID `json:"drop,omitempty"`
	// Unload tells the drive to finish the jobs it has and then unload.
	Unload bool `json:"unload,omitempty"`
	// Replan says that a new [Tour] would save time. A drive may ignore it.
	Replan bool `json:"replan,omitempty"`
}

// Fault is why a drive ended a mount early.
type Fault string

// The faults.
const (
	// BadTape is a tape that this drive cannot read. It is disabled if others agree.
	BadTape Fault = "tape"
	// BadDrive puts the drive down.
	BadDrive Fault = "drive"
	// Unusable disables a tape that reads well, but is blank, foreign or another.
	Unusable Fault = "unusable"
	// Shelved is a tape that the drive's robot does not have.
	Shelved Fault = "shelved"
	// NotNow blames nothing. The tape is tried again later.
	NotNow Fault = "busy"
)

// Release ends a mount, live or lapsed. It promises that the drive has stopped
// writing. Jobs still unreported go back to the queue.
type Release struct {
	Mount MountID `json:"mount"`
	// Drive is as in [Report].
	Drive      string   `json:"drive,omitempty"`
	UnloadTime Duration `json:"unloadTime,omitempty"`
	// Work covers the whole mount.
	Work *MountWork `json:"work,omitempty"`
	// Effort is that of the whole mount.
	Effort Effort `json:"effort,omitzero"`
	// Stuck is true if the cartridge could not be taken out of the drive.
	Stuck bool   `json:"stuck,omitempty"`
	Fault Fault  `json:"fault,omitempty" enum:"tape,drive,unusable,shelved,busy"`
	Cause string `json:"cause,omitempty"`
}

// Sweep asks a drive to remove the partial files that a lapsed mount may have
// left beside the destinations of its jobs.
type Sweep struct {
	Mount MountID `json:"mount"`
	// Round tells one sweep of a mount from the next.
	Round int `json:"round"`
	Batch
}

// Swept acknowledges a [Sweep].
type Swept struct {
	Mount MountID `json:"mount"`
	Round int     `json:"round"`
}

package bucket

import (
	"cmp"
	"slices"
	"time"
)

// maxKept bounds the superseded versions that a grace period keeps. Java
// clients cannot list a path with many more children.
const maxKept = 20_000

// Plan is what a collection of one path removes and keeps, oldest first.
type Plan struct {
	Remove []Verdict `json:"remove"`
	Keep   []Verdict `json:"keep"`
}

// Verdict is the fate of one version.
type Verdict struct {
	Version Version `json:"version"`
	State   State   `json:"state"`
	// Due is when the version may go, or zero if waiting is not enough.
	Due time.Time `json:"due,omitzero"`
}

// sweep is a plan together with what it takes to carry it out.
type sweep struct {
	Plan
	remove []folder
	// undated, if not nil, needs the present time in its mark.
	undated *folder
}

// next is when something that the plan keeps falls due, or zero.
func (p Plan) next() time.Time {
	var next time.Time
	for _, v := range p.Keep {
		if !v.Due.IsZero() && (next.IsZero() || v.Due.Before(next)) {
			next = v.Due
		}
	}
	return next
}

// policy is all that a plan depends on besides the survey.
type policy struct {
	now                 time.Time
	grace, abandonAfter time.Duration
	maxKeptBytes        int64
	// spared stays however old it is.
	spared Version
}

// planSweep decides on every folder. Clocks only say when something goes: what
// may go follows from the survey alone.
func planSweep(t survey, p policy) sweep {
	now := p.now
	s := sweep{Plan: Plan{Remove: []Verdict{}, Keep: []Verdict{}}, undated: undatedFolder(t, now)}
	// superseded is a time by which a newer version had been published.
	superseded, kept, keptBytes := now, 0, int64(0)
	for _, f := range slices.Backward(t.folders) {
		verdict := Verdict{Version: f.version, State: t.state(f)}
		switch {
		case f.version == p.spared:
		case verdict.State == Deleted && t.current.number != None && f.version > t.current.number:
			// The Delete came after the head was read. What still looks current stays for
			// now, and only this record will show that it may go.
		case verdict.State == Deleted:
			superseded = earlier(superseded, f.mark.time())
			fallthrough
		case verdict.State == Superseded:
			verdict.Due = superseded.Add(p.grace)
			if kept, keptBytes = kept+1, keptBytes+f.storedSize; kept > maxKept || keptBytes > p.maxKeptBytes {
				verdict.Due = earlier(verdict.Due, now)
			}
		case verdict.State == Unfinished && f.mark.Kind == markDraft:
			verdict.Due = now
			if f.owner.Exists {
				verdict.Due = f.heartbeat().Add(p.abandonAfter)
			}
		}
		if f.mark.published() {
			superseded = earlier(superseded, f.mark.time())
		}
		s.add(f, verdict, now)
	}
	slices.Reverse(s.Remove)
	slices.Reverse(s.Keep)
	slices.Reverse(s.remove)
	return s
}

// undatedFolder returns the newest change if older folders wait on its time,
// and it has none (Helix wrote it) or one from a clock that runs ahead.
func undatedFolder(t survey, now time.Time) *folder {
	for i, f := range slices.Backward(t.folders) {
		if state := t.state(f); state != Current && state != Deleted {
			continue
		}
		if i > 0 && (f.mark.Kind == unmarked || (f.mark.published() && f.mark.time().After(now))) {
			return &t.folders[i]
		}
		break
	}
	return nil
}

func (s *sweep) add(f folder, verdict Verdict, now time.Time) {
	if verdict.Due.IsZero() || verdict.Due.After(now) {
		s.Keep = append(s.Keep, verdict)
		return
	}
	s.Remove = append(s.Remove, verdict)
	s.remove = append(s.remove, f)
}

// outcome is the plan as carried out, given the versions that went.
func (s sweep) outcome(gone map[Version]bool) Plan {
	done := Plan{Keep: s.Keep}
	for _, verdict := range s.Remove {
		if gone[verdict.Version] {
			done.Remove = append(done.Remove, verdict)
		} else {
			done.Keep = append(done.Keep, Verdict{Version: verdict.Version, State: verdict.State})
		}
	}
	slices.SortFunc(done.Keep, func(a, b Verdict) int { return cmp.Compare(a.Version, b.Version) })
	return done
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

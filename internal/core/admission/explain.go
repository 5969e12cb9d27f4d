package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/input/units"
)

// Explainer says what each queue is waiting for, from the judgement that
// [Site.ChooseMount] uses. It is not safe for concurrent use.
type Explainer struct {
	view *view
	// drains holds the phrase for each space's drain rate.
	drains map[*gate]string
}

// Explainer returns an explainer of the site as it is now.
func (s *Site) Explainer() *Explainer {
	return &Explainer{view: s.newView(nil), drains: map[*gate]string{}}
}

// State is paused while nothing of a queue fits or pacing holds it back.
func (e *Explainer) State(t *Tape) api.QueueState {
	switch {
	case e.view.mounted[t.VID] != nil:
		return api.QueueMounted
	case len(t.Lanes) > 0 && e.view.judge(t).hold <= heldPaced:
		return api.QueuePaused
	}
	return api.QueueWaiting
}

// Reason says why a queue is in its state and what would end the wait.
func (e *Explainer) Reason(t *Tape) string {
	v := e.view
	j := v.judge(t)
	cause, unmountable := v.Unmountable(t.VID)
	m := v.mounted[t.VID]
	reasons := make([]string, 0, 8)
	switch {
	case m != nil:
		reasons = append(reasons, activity(m, v.Now))
	case unmountable:
		return "the tape cannot be mounted: " + cause
	case !v.readable(t.VID):
		return "the tape cannot be mounted: " + v.noTaker(t.VID)
	case j.hold == notHeld:
		reasons = append(reasons, cmp.Or(v.takerWait(t.VID), e.driveWait()))
	}
	for i := range v.lanes {
		l := &v.lanes[i]
		if l.hold <= heldFull || m == nil && j.hold != notHeld {
			reasons = appendNew(reasons, e.held(t, l))
		}
		if l.class.tooLarge(l.Largest) {
			reasons = appendNew(reasons, neverFits(l, l.Largest))
		}
	}
	return strings.Join(reasons, "; ")
}

// TooLarge reports whether a file of a lane is known never to fit.
func (e *Explainer) TooLarge(key LaneKey, size int64) bool { return e.view.class(&key).tooLarge(size) }

func (c *class) tooLarge(size int64) bool {
	return c.closed == "" && size > c.limit && size > c.ceiling()
}

func appendNew(reasons []string, reason string) []string {
	if slices.Contains(reasons, reason) {
		return reasons
	}
	return append(reasons, reason)
}

func activity(m *Mount, now time.Time) string {
	switch {
	case m.Unloading:
		return "being unloaded"
	case m.Loading:
		return "being loaded, for " + roughly(now.Sub(m.Since).Seconds()) + " so far"
	case m.IdleSince.IsZero():
		return "being read"
	}
	return "loaded and idle"
}

func (e *Explainer) driveWait() string {
	switch up := e.view.Drives.Up; {
	case up == 0:
		return "no drive is up"
	case len(e.view.Mounts) >= up:
		return "waiting for a drive: " + strconv.Itoa(up) + " of " + strconv.Itoa(up) + " are busy"
	}
	return "ready for the next free drive"
}

func (e *Explainer) held(t *Tape, l *laneView) string {
	c := l.class
	switch l.hold {
	case heldClosed:
		if l.Policy == Held {
			return english.Plural(int(l.Files), "file is", "files are") + " held until a `request resume`"
		}
		return c.system.Name + " admits nothing: " + c.closed
	case heldFull:
		return e.full(t, l)
	case heldPaced:
		return e.paced(l)
	case heldThreshold:
		return e.belowThreshold(t, l)
	default:
		return "group " + l.Group + " is at its cap of " + strconv.Itoa(e.view.Groups[l.Group].MaxDrives) + " drives"
	}
}

func neverFits(l *laneView, size int64) string {
	return "a file of " + units.FormatSize(size) + " can never fit in " + l.class.system.Name +
		", which takes at most " + units.FormatSize(max(l.class.ceiling(), 0)) + " when empty"
}

func (e *Explainer) full(t *Tape, l *laneView) string {
	c := l.class
	if l.Smallest > c.ceiling() {
		return neverFits(l, l.Largest)
	}
	g := c.tightest(t.VID)
	need, purpose := c.charge(l.Smallest), " for the next file"
	if aside := &g.Pace.Aside; aside.holds(t.VID) {
		need, purpose = max(need, aside.Charge), " for a file that room is set aside for"
	} else if aside.Charge > 0 {
		need += aside.Charge
		purpose += ", with " + units.FormatSize(aside.Charge) + " set aside for " + aside.VID
	}
	short := need - g.room() + less(g.Reserved+g.Landed()+g.margin(), g.Reading.Free)
	return c.system.Name + " is short by " + units.FormatSize(short) + purpose + e.outlook(g, float64(short))
}

func (e *Explainer) paced(l *laneView) string {
	v, g, name := e.view, l.gate, l.class.system.Name
	short := g.shortfall(v.readTime(v.moving, v.rate()))
	if g.servers > 0 {
		return name + " is short by " + units.FormatSize(saturate(short)) + " to keep another drive busy beside the " +
			strconv.Itoa(g.servers) + " serving it" + e.drain(g) + "; waiting for more room or for a mount to end"
	}
	if g.Pace.draining() {
		short = min(short, g.worthwhile-g.open)
	} else {
		short = min(short, g.scrap-g.open)
	}
	return name + " is short by " + units.FormatSize(saturate(short)) + " for a worthwhile mount" + e.outlook(g, short) +
		"; one tape is mounted anyway in " + roughly(v.pauseLeft(g, l.class).Seconds())
}

func (e *Explainer) belowThreshold(t *Tape, l *laneView) string {
	p := &l.class.policy
	files, bytes := t.totals()
	text := "policy " + l.Policy + " mounts in " + roughly((holdOf(p) - e.view.waited(l.Lane)).Seconds())
	if p.MinBytes > 0 {
		text += ", or at " + units.FormatSize(p.MinBytes) + " (" + units.FormatSize(bytes) + " queued)"
	}
	if p.MinFiles > 0 {
		text += fmt.Sprintf(", or at %d files (%d queued)", p.MinFiles, files)
	}
	return text
}

// outlook says when a shortfall will have drained.
func (e *Explainer) outlook(g *gate, short float64) string {
	if g.Freed > 0 && float64(g.Freed) >= short {
		return "; eviction has freed " + units.FormatSize(g.Freed) + ", which counts once a reading shows it"
	}
	if !g.Pace.draining() {
		return e.drain(g) + ", so files must be removed from it"
	}
	return e.drain(g) + "; " + roughly(short/float64(g.Pace.Drain))
}

func (e *Explainer) drain(g *gate) string {
	if e.drains[g] == "" {
		e.drains[g] = "; not draining"
		if g.Pace.draining() {
			e.drains[g] = "; draining " + units.FormatRate(g.Pace.Drain)
		}
	}
	return e.drains[g]
}

// roughly words an estimate without false precision.
func roughly(seconds float64) string {
	unit, name := time.Second, " seconds"
	switch {
	case seconds < 1.5:
		return "about a second"
	case seconds >= 48*time.Hour.Seconds():
		unit, name = 24*time.Hour, " days"
	case seconds >= 2*time.Hour.Seconds():
		unit, name = time.Hour, " hours"
	case seconds >= 2*time.Minute.Seconds():
		unit, name = time.Minute, " minutes"
	}
	return "about " + strconv.FormatInt(saturate(seconds/unit.Seconds()+0.5), 10) + name
}

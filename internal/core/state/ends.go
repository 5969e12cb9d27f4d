package state

import (
	"slices"
	"time"

	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/store/schema"
)

// End is how a file ended.
type End uint8

// The ends of a file. The numbers are stored.
const (
	Pending   End = 0
	Done      End = 1
	Failed    End = 2
	Cancelled End = 3
)

const (
	// pageFiles is how many files' bytes are copied when one of them changes.
	pageFiles = 4096
	// The low bits of a file's byte are its End, and the rest is its tape copy.
	endBits = 2
	endMask = 1<<endBits - 1
)

// EndOf returns how the file at index ended.
func (r *Request) EndOf(index uint32) End { return End(r.byteOf(index) & endMask) }

// CopyOf returns the tape copy from which the file at index was, or is to be, read.
func (r *Request) CopyOf(index uint32) uint8 { return r.byteOf(index) >> endBits }

func (r *Request) byteOf(index uint32) byte {
	page, place := int(index/pageFiles), int(index%pageFiles)
	if page >= len(r.Pages) || place >= len(r.Pages[page]) {
		return 0
	}
	return r.Pages[page][place]
}

// Ending is one end for some files of one request.
type Ending struct {
	Request queue.RequestID
	How     End
	Files   []uint32
	// Bytes is the size of Files.
	Bytes int64
	Cause string
}

// End ends files that are pending and that no queue holds.
func (s *State) End(list []Ending, now time.Time) {
	if len(list) > 0 {
		schema.Append(&s.pending, schema.KindEnds, packEnds(list, now.UnixMicro()))
		s.end(list, now.UnixMicro())
	}
}

func (s *State) end(list []Ending, at int64) {
	totals := s.Totals.Get()
	for _, e := range list {
		old, ok := s.Requests.Get(e.Request)
		if !ok {
			continue
		}
		r := old.marked(e.Files, endMask, byte(e.How))
		r.Counts.add(e.How, int64(len(e.Files)), e.Bytes)
		totals.Ended.add(e.How, int64(len(e.Files)), e.Bytes)
		if e.How != Done {
			r.LostBytes += e.Bytes
		}
		if e.How == Failed {
			r.Failures = append(r.Failures, Failure{Cause: e.Cause, Files: e.Files})
		}
		if r.Unfinished() == 0 {
			r.Finished = time.UnixMicro(at).UTC()
		}
		s.Requests.set(e.Request, &r)
		s.dropTries(e.Request, e.Files)
	}
	s.Totals.table.set(0, &totals)
}

func packEnds(list []Ending, at int64) *schema.Ends {
	n := len(list)
	e := &schema.Ends{
		Requests: make([]uint64, n), Hows: make([]uint8, n), Counts: make([]int, n), Bytes: make([]int64, n), Files: make([]uint32, 0, n), At: at,
	}
	for i, one := range list {
		e.Requests[i], e.Hows[i], e.Counts[i], e.Bytes[i] = uint64(one.Request), uint8(one.How), len(one.Files), one.Bytes
		if e.Files = append(e.Files, one.Files...); one.How == Failed {
			e.Causes = append(e.Causes, one.Cause)
		}
	}
	return e
}

func (s *State) replayEnds(e *schema.Ends) error {
	list := make([]Ending, len(e.Requests))
	if len(e.Hows) != len(list) || len(e.Counts) != len(list) || len(e.Bytes) != len(list) {
		return errColumns
	}
	for i, n := range e.Counts {
		if n < 0 || n > len(e.Files) || End(e.Hows[i]) == Failed && len(e.Causes) == 0 {
			return errColumns
		}
		list[i], e.Files = Ending{Request: queue.RequestID(e.Requests[i]), How: End(e.Hows[i]), Files: e.Files[:n], Bytes: e.Bytes[i]}, e.Files[n:]
		if list[i].How == Failed {
			list[i].Cause, e.Causes = e.Causes[0], e.Causes[1:]
		}
	}
	s.end(list, e.At)
	return nil
}

func (c *Counts) add(how End, files, bytes int64) {
	switch how {
	case Done:
		c.Done, c.DoneBytes = c.Done+files, c.DoneBytes+bytes
	case Failed:
		c.Failed += files
	default:
		c.Cancelled += files
	}
}

// Move records that files of a request are now to be read from the nth tape copy.
func (s *State) Move(request queue.RequestID, n uint8, files []uint32) {
	do(s, schema.KindMove, &schema.Move{Request: uint64(request), Copy: n, Files: files}, s.move)
}

func (s *State) move(m *schema.Move) error {
	if r, ok := s.Requests.Get(queue.RequestID(m.Request)); ok {
		s.Requests.set(queue.RequestID(m.Request), new(r.marked(m.Files, ^byte(endMask), m.Copy<<endBits)))
	}
	return nil
}

// marked returns a copy of r in which some bits of some files' bytes are set to
// value. It copies each page that it touches.
func (r Request) marked(files []uint32, bits, value byte) *Request {
	r.Pages = slices.Clone(r.Pages)
	copied := map[int]bool{}
	for last, i := -1, 0; i < len(files); i++ {
		page, place := int(files[i]/pageFiles), int(files[i]%pageFiles)
		if int(files[i]) >= r.Files {
			continue
		}
		if page != last && !copied[page] {
			r.Pages = append(r.Pages, make([][]byte, max(0, page+1-len(r.Pages)))...)
			fresh := make([]byte, min(pageFiles, r.Files-page*pageFiles))
			copy(fresh, r.Pages[page])
			r.Pages[page], copied[page] = fresh, true
		}
		r.Pages[page][place], last = r.Pages[page][place]&^bits|value&bits, page
	}
	return &r
}

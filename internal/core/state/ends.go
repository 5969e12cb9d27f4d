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
func (s *State) End(e Ending, now time.Time) {
	do(s, schema.KindEnd, &schema.End{Request: uint64(e.Request), How: uint8(e.How), Files: e.Files, Bytes: e.Bytes, Cause: e.Cause, At: now.UnixMicro()}, s.end)
}

func (s *State) end(e *schema.End) error {
	old, ok := s.Requests.Get(queue.RequestID(e.Request))
	if !ok {
		return nil
	}
	r, how := old.marked(e.Files, endMask, e.How), End(e.How)
	r.Counts.add(how, int64(len(e.Files)), e.Bytes)
	if how != Done {
		r.LostBytes += e.Bytes
	}
	if how == Failed {
		r.Failures = append(r.Failures, Failure{Cause: e.Cause, Files: e.Files})
	}
	if r.Unfinished() == 0 {
		r.Finished = time.UnixMicro(e.At).UTC()
	}
	s.Requests.set(queue.RequestID(e.Request), &r)
	s.dropTries(queue.RequestID(e.Request), e.Files)
	totals := s.Totals.Get()
	totals.Ended.add(how, int64(len(e.Files)), e.Bytes)
	s.Totals.table.set(0, &totals)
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

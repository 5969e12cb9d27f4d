// Package jobpack is the compact form in which a server sends jobs to package client.
// JSON would be half the cost of a job.
//
// A packed reply is the JSON reply without its jobs, a newline, the number of jobs, and
// the jobs. Numbers are varints, and a text has its length in front.
package jobpack

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tapeweir/tapeweir/api"
)

// MediaType asks for a packed reply. Any change to the form needs another one.
const MediaType = "application/vnd.tapeweir.jobs.v1"

// Flags that open a job.
const (
	identify = 1 << iota
	hasAdler32
	hasModified
	// pathEndsDest is set if the path is given only by its length.
	pathEndsDest
	hasRare
)

// minJobBytes is the size of a job with no text.
const minJobBytes = 8

// usualBytes is about what a job takes besides its destination.
const usualBytes = 24

func rareTexts(job *api.Job) [6]*string {
	return [...]*string{&job.Content, (*string)(&job.Action), &job.MD5, &job.SHA1, &job.SHA256, &job.SHA512}
}

func flagIf(set bool, flag int64) int64 {
	if set {
		return flag
	}
	return 0
}

// Append adds jobs to data.
func Append(data []byte, jobs []api.Job) []byte {
	size := 0
	for i := range jobs {
		size += usualBytes + len(jobs[i].Dest)
	}
	data = slices.Grow(data, size)
	number := func(n int64) { data = binary.AppendVarint(data, n) }
	text := func(s string) { data = append(binary.AppendVarint(data, int64(len(s))), s...) }
	number(int64(len(jobs)))
	for i := range jobs {
		job := &jobs[i]
		flags := flagIf(job.Identify, identify) | flagIf(job.Adler32 != nil, hasAdler32) | flagIf(job.Modified != nil, hasModified) |
			flagIf(strings.HasSuffix(job.Dest, job.Path), pathEndsDest) | flagIf(job.Content != "" || job.Action != "" || job.Digests != api.Digests{}, hasRare)
		for _, n := range [...]int64{flags, int64(job.ID), job.Fseq, job.Size, job.Block, int64(job.Root)} {
			number(n)
		}
		if text(job.Dest); flags&pathEndsDest != 0 {
			number(int64(len(job.Path)))
		} else {
			text(job.Path)
		}
		if job.Adler32 != nil {
			number(int64(*job.Adler32))
		}
		if job.Modified != nil {
			number(job.Modified.Unix())
			number(int64(job.Modified.Nanosecond()))
		}
		if flags&hasRare != 0 {
			for _, s := range rareTexts(job) {
				text(*s)
			}
		}
	}
	return data
}

var errDamaged = errors.New("the jobs in the reply are damaged")

// Read is the inverse of [Append]. The jobs share the memory of data.
func Read(data string) ([]api.Job, error) {
	r := reader{rest: data}
	jobs := make([]api.Job, r.upTo(len(data)/minJobBytes))
	sums := make([]uint32, len(jobs))
	for i := range jobs {
		job, flags := &jobs[i], r.number()
		job.ID, job.Fseq, job.Size, job.Block, job.Root = api.JobID(r.number()), r.number(), r.number(), r.number(), int(r.number())
		if job.Dest, job.Identify = r.text(), flags&identify != 0; flags&pathEndsDest != 0 {
			job.Path = job.Dest[len(job.Dest)-r.upTo(len(job.Dest)):]
		} else {
			job.Path = r.text()
		}
		if flags&hasAdler32 != 0 {
			sums[i], job.Adler32 = uint32(r.number()), &sums[i]
		}
		if flags&hasModified != 0 {
			job.Modified = new(time.Unix(r.number(), int64(r.upTo(int(time.Second-1)))).UTC())
		}
		if flags&hasRare != 0 {
			for _, s := range rareTexts(job) {
				*s = r.text()
			}
		}
	}
	if r.failed || r.rest != "" {
		return nil, errDamaged
	}
	return jobs, nil
}

type reader struct {
	rest   string
	failed bool
}

func (r *reader) number() int64 {
	value, n := binary.Varint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	r.rest, r.failed = r.rest[max(n, 0):], r.failed || n <= 0
	return value
}

func (r *reader) upTo(most int) int {
	n := r.number()
	if n < 0 || n > int64(most) {
		r.failed = true
		return 0
	}
	return int(n)
}

func (r *reader) text() (s string) {
	n := r.upTo(len(r.rest))
	if n > len(r.rest) {
		r.failed = true
		return ""
	}
	s, r.rest = r.rest[:n], r.rest[n:]
	return s
}

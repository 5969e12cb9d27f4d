package scheduler_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/staging"
	"github.com/tapeweir/tapeweir/internal/disk/probe"
	"github.com/tapeweir/tapeweir/internal/store/body"
)

// disk is a model of one file system. It shares no arithmetic with the scheduler.
type disk struct {
	w                  *world
	dir                string
	capacity, keepFree int64
	block, replication int64
	delay              time.Duration
	blind, readOnly    bool
	// away is true while the disk is not mounted, so that its folders look empty.
	away bool

	files map[string]*diskFile
	// past holds every change of the bytes in use.
	past []usage
	// lastRead is when a probe last succeeded; probes counts them all.
	lastRead time.Time
	probes   int
}

type diskFile struct {
	size     int64
	identity string
	partial  bool
	// version says which bytes it holds.
	version int
	// staged is true while it bears a drive's mark, and content is what that says.
	staged  bool
	content string
}

type usage struct {
	at    time.Time
	bytes int64
}

// system is a disk system.
type system struct {
	name string
	disk *disk
}

func (s *system) root() string { return "file://" + s.disk.dir + "/" + s.name }

func (w *world) buildDisks() {
	for i := range 2 {
		d := &disk{
			w: w, dir: fmt.Sprint("/disk", i), capacity: int64(80+w.rand.IntN(120)) * mib, keepFree: int64(w.rand.IntN(2)) * 8 * mib,
			block: pick(w, []int64{4096, mib}), replication: int64(1 + w.rand.IntN(2)), delay: time.Duration(w.rand.IntN(3)) * 15 * time.Second,
			files: map[string]*diskFile{}, past: []usage{{}},
		}
		w.disks = append(w.disks, d)
	}
	// Two disk systems share the first disk without saying so.
	w.systems = []*system{{"a", w.disks[0]}, {"b", w.disks[0]}, {"c", w.disks[1]}}
}

func (s *system) spec() api.DiskSystemSpec {
	d := s.disk
	return api.DiskSystemSpec{
		Name: s.name, Regexp: new("^" + s.root() + "/"), FreeSpace: new("statfs:" + d.dir + "/" + s.name), KeepFree: &d.keepFree,
		Replication: new(float64(d.replication)), ReportDelay: new(api.Duration(d.delay)), BlockSize: &d.block,
		Refresh: new(api.Duration(refresh)), Pause: new(api.Duration(pause)),
	}
}

func (w *world) diskAt(place string) *disk {
	return w.disks[slices.IndexFunc(w.disks, func(d *disk) bool { return strings.Contains(place, d.dir+"/") })]
}

func (d *disk) occupies(size int64) int64 {
	return (size + d.block - 1) / d.block * d.block * d.replication
}

func (d *disk) used() int64 { return d.past[len(d.past)-1].bytes }

// put writes a file, or with nil removes it.
func (d *disk) put(name string, f *diskFile) {
	used := d.used()
	if old := d.files[name]; old != nil {
		used -= d.occupies(old.size)
	}
	if delete(d.files, name); f != nil {
		d.files[name], used = f, used+d.occupies(f.size)
	}
	d.past = append(d.past, usage{time.Now(), used})
	if used > d.capacity-d.keepFree {
		d.w.failf("S1: %s holds %d bytes, and may hold %d", d.dir, used, d.capacity-d.keepFree)
	}
}

// consume removes up to n files, as their users would. Staged ones are Tapeweir's.
func (d *disk) consume(n int) {
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		if f := d.files[name]; n > 0 && !f.partial && !f.staged && (d.w.calm || !strings.Contains(name, "/stage/")) {
			d.put(name, nil)
			n--
		}
	}
}

// reading shows the disk as it was a report delay ago.
func (d *disk) reading() admission.Reading {
	i := len(d.past) - 1
	for time.Since(d.past[i].at) < d.delay {
		i--
	}
	return admission.Reading{Free: d.capacity - d.past[i].bytes, Capacity: d.capacity}
}

// A server is also its scheduler's Prober and Disks.

func (s *server) Check(probe.Source) error { return nil }

func (s *server) FileSystem(dir string) (uint64, error) {
	return uint64(slices.Index(s.w.disks, s.w.diskAt(dir))), nil
}

func (s *server) Read(ctx context.Context, source probe.Source, _ probe.Subject) (reading admission.Reading, err error) {
	err = errors.New("no answer")
	s.through(ctx, "probe", func() {
		d := s.w.diskAt(source.Dir)
		if d.probes++; !d.blind {
			reading, err, d.lastRead = d.reading(), nil, time.Now()
		}
		s.w.note("probe", fmt.Sprint(s.name, " ", d.dir, " ", reading.Free))
	})
	return reading, err
}

func (f *diskFile) seenAt(url string) staging.Seen {
	return staging.Seen{Dest: url, Size: f.size, Identity: f.identity, Marked: f.staged, Content: f.content}
}

// visible returns the file at url, unless there is none or its disk is away.
func (w *world) visible(url string) *diskFile {
	if d := w.diskAt(url); !d.away {
		return d.files[url]
	}
	return nil
}

func (s *server) Look(ctx context.Context, url, _ string) (seen staging.Seen, err error) {
	err = fs.ErrNotExist
	s.through(ctx, "stat "+url, func() {
		if f := s.w.visible(url); f != nil {
			seen, err = f.seenAt(url), nil
		}
	})
	return seen, err
}

func (s *server) Match(ctx context.Context, wanted *body.File, _ string) (identity string, ok bool) {
	s.through(ctx, "match "+wanted.Dest, func() {
		if f := s.w.visible(wanted.Dest); f != nil {
			identity, ok = f.identity, wanted.HasAdler32 && int(wanted.Adler32) == f.version
		}
	})
	return identity, ok
}

// Holds is only asked by check, which the world does not run.
func (s *server) Holds(context.Context, staging.File) (bool, error) {
	return false, errors.ErrUnsupported
}

func (s *server) Lacks(ctx context.Context, f staging.File) (lacks bool) {
	s.through(ctx, "stat "+f.Dest, func() {
		d := s.w.diskAt(f.Dest)
		lacks = !d.away && d.files[f.Dest] == nil
	})
	return lacks
}

func (s *server) Walk(ctx context.Context, _ string, visit func(staging.Seen) error) (err error) {
	var marked []staging.Seen
	s.through(ctx, "walk", func() { marked = s.w.marked() })
	for _, seen := range marked {
		err = cmp.Or(err, visit(seen))
	}
	return cmp.Or(err, ctx.Err())
}

// marked lists the staged files that can be seen.
func (w *world) marked() (all []staging.Seen) {
	for _, d := range w.disks {
		for _, url := range slices.Sorted(maps.Keys(d.files)) {
			if f := w.visible(url); f != nil && f.staged {
				all = append(all, f.seenAt(url))
			}
		}
	}
	return all
}

func (s *server) Evict(ctx context.Context, files []staging.File) (failures []error) {
	for _, doomed := range files {
		err := errors.New("the disk is away")
		s.through(ctx, "evict "+doomed.Dest, func() {
			if d := s.w.diskAt(doomed.Dest); !d.away {
				err = nil
				d.evict(doomed)
			}
		})
		failures = append(failures, err)
	}
	return failures
}

func (d *disk) evict(doomed staging.File) {
	f := d.files[doomed.Dest]
	if f == nil || f.identity != doomed.Identity || doomed.Marked && !f.staged {
		return
	}
	if !f.staged {
		d.w.failf("S13: %s was evicted, and is not a staged file", doomed.Dest)
	}
	d.w.note("evict", doomed.Dest)
	d.put(doomed.Dest, nil)
}

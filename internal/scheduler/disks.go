package scheduler

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/tapeweir/tapeweir/internal/core/staging"
	"github.com/tapeweir/tapeweir/internal/disk/probe"
	"github.com/tapeweir/tapeweir/internal/disk/sink"
	"github.com/tapeweir/tapeweir/internal/input/dest"
	"github.com/tapeweir/tapeweir/internal/store/body"
)

// Disks is the server's own access to destinations.
type Disks interface {
	// FileSystem identifies the file system that holds a folder.
	FileSystem(dir string) (uint64, error)
	// Look describes the file at url. It fails if none is online there.
	Look(ctx context.Context, url, root string) (staging.Seen, error)
	// Match returns the identity of the file at f.Dest, if it has the checksums of f.
	Match(ctx context.Context, f *body.File, root string) (identity string, ok bool)
	// Holds reports whether a staged file is still there. It fails if the disk is away.
	Holds(ctx context.Context, f staging.File) (bool, error)
	// Lacks reports whether the disk is there and has nothing at a file's destination.
	// Unlike Holds, it asks no server for a checksum.
	Lacks(ctx context.Context, f staging.File) bool
	// Evict removes each of files that is still that very file, and returns an error
	// for each. It fails for those whose disk is away.
	Evict(ctx context.Context, files []staging.File) []error
	// Walk visits the files below root that bear an agent's mark, where it can.
	Walk(ctx context.Context, root string, visit func(staging.Seen) error) error
}

type realDisks struct{}

func (realDisks) FileSystem(dir string) (uint64, error) { return probe.FileSystem(dir) }

func (realDisks) Look(ctx context.Context, url, root string) (staging.Seen, error) {
	u, r, err := parseDest(url, root)
	if err != nil {
		return staging.Seen{}, err
	}
	info, err := sink.Stat(ctx, u, r)
	return seenAt(url, info), err
}

func seenAt(url string, info sink.Info) staging.Seen {
	return staging.Seen{Dest: url, Identity: info.Identity, Size: info.Size, Marked: info.Marked, Content: info.Content}
}

func (realDisks) Match(ctx context.Context, f *body.File, root string) (string, bool) {
	const mostToRead = 1 << 30 // A server keeps its checksums, but a local file must be read.
	u, r, err := parseDest(f.Dest, root)
	if err != nil || u.Scheme() == dest.File && f.Size > mostToRead {
		return "", false
	}
	target := sink.Target{Dest: u, Root: r, Size: f.Size, Digests: f.Digests}
	if f.HasAdler32 {
		target.Adler32 = &f.Adler32
	}
	info, err := sink.Match(ctx, target)
	return info.Identity, err == nil
}

func (realDisks) Holds(ctx context.Context, f staging.File) (bool, error) {
	return sink.Holds(ctx, copyOf(f))
}

func (realDisks) Lacks(ctx context.Context, f staging.File) bool {
	c := copyOf(f)
	if _, err := sink.Size(ctx, c.Dest, c.Root); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	held, err := sink.Holds(ctx, c)
	return !held && err == nil
}

func (realDisks) Evict(ctx context.Context, files []staging.File) []error {
	copies := make([]sink.Copy, len(files))
	for i, f := range files {
		copies[i] = copyOf(f)
	}
	return sink.EvictAll(ctx, copies)
}

func copyOf(f staging.File) sink.Copy {
	u, r, _ := parseDest(f.Dest, f.Root) // Both were stored in canonical form.
	return sink.Copy{Dest: u, Root: r, Identity: f.Identity, Marked: f.Marked}
}

func (realDisks) Walk(ctx context.Context, root string, visit func(staging.Seen) error) error {
	r, err := dest.ParseRoot(root)
	if err != nil || r.Scheme() != dest.File {
		return err
	}
	if _, err := probe.FileSystem(r.Path()); errors.Is(err, fs.ErrNotExist) {
		return nil // It is made with the first file that is staged.
	}
	return sink.Walk(ctx, r, func(f sink.Found) error { return visit(seenAt(f.Dest.String(), f.Info)) })
}

func parseDest(url, root string) (u, r dest.URL, err error) {
	u, err = dest.Parse(url)
	r, rootErr := dest.ParseRoot(root)
	return u, r, cmp.Or(err, rootErr)
}

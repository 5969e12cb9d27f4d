// Package backup copies a site to a file and back, into any kind of store.
//
// A backup is a gzipped tar file. Its first member, "format", holds the format
// version. Members under "bodies/" are the nodes of request bodies, parents
// first. Members named "state" are, joined in order, a checkpoint of the state.
// Those named "sections/NAME" are, joined likewise, a [Section].
package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/tapeweir/tapeweir/internal/store/body"
	"github.com/tapeweir/tapeweir/internal/store/journal"
	"github.com/tapeweir/tapeweir/internal/store/schema"
	"github.com/tapeweir/tapeweir/kv"
)

const (
	formatMember = "format"
	stateMember  = "state"
	bodiesPrefix = "bodies/"
	// readWindow bounds the nodes in one read.
	readWindow = 256
)

// node is part of a request's body.
type node struct {
	path string
	// needed is false if the request has finished, and so may expire any time.
	needed bool
}

// Write writes the site as it is at one journal entry, and then the sections. A
// record that leaves the state meanwhile is thus in one or both.
func Write(ctx context.Context, j *journal.Journal, store kv.Store, w io.Writer, sections ...Section) error {
	snapshot, err := j.Snapshot(ctx)
	if err != nil {
		return err
	}
	var nodes []node
	for _, r := range snapshot.Requests.All() {
		for _, path := range r.Body.Paths() {
			nodes = append(nodes, node{path, r.Unfinished() > 0})
		}
	}
	zip, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // fails only for a bad level
	out := archive{tar.NewWriter(zip)}
	if err := out.add(formatMember, []byte(strconv.Itoa(schema.Format))); err != nil {
		return err
	}
	for window := range slices.Chunk(nodes, readWindow) {
		if err := out.addBodies(ctx, store, window); err != nil {
			return err
		}
	}
	if err := snapshot.Encode(members{out, stateMember}); err != nil {
		return err
	}
	for _, section := range sections {
		if err := out.addSection(section); err != nil {
			return err
		}
	}
	return errors.Join(out.tar.Close(), zip.Close())
}

type archive struct{ tar *tar.Writer }

func (a archive) add(name string, data []byte) error {
	if err := a.tar.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: 0o600}); err != nil {
		return err
	}
	_, err := a.tar.Write(data)
	return err
}

func (a archive) addBodies(ctx context.Context, store kv.Store, nodes []node) error {
	paths := make([]string, len(nodes))
	for i, n := range nodes {
		paths[i] = n.path
	}
	found, err := store.GetLatest(ctx, paths...)
	if err != nil {
		return journal.Unavailable(err)
	}
	for i, n := range nodes {
		switch {
		case found[i].Exists:
			err = a.add(bodiesPrefix+strings.TrimPrefix(n.path, body.Root+"/"), found[i].Data)
		case n.needed:
			err = fmt.Errorf("%s is missing: its request was deleted during the backup, or `check` will report it", n.path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

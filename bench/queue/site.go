package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/bench/internal/harness"
	"github.com/tapeweir/tapeweir/client"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

// A site is Tapeweir's side: servers with default settings, but for the size of
// a batch, and a disk system whose tracker has room for everything.
type site struct {
	*rig
	// Client calls the first server.
	*client.Client
	store      string
	dir, token string
	servers    []*server
	// media, if any, are dealt out to the drives, one each.
	media   []string
	closers harness.Closers
}

func (s *site) start(ctx context.Context, servers int) (err error) {
	if s.dir, err = os.MkdirTemp("", "tapeweir-bench-"); err != nil {
		return err
	}
	s.token, s.closers = api.NewSecret(), append(s.closers, func() error { return os.RemoveAll(s.dir) })
	if err := os.Mkdir(filepath.Join(s.dir, "stage"), 0o700); err != nil {
		return err
	}
	url := "file:" + s.storeFile()
	if s.store == zooKeeper {
		if url, err = s.useZooKeeper(ctx); err != nil {
			return err
		}
	}
	for range servers {
		if err := s.addServer(ctx, url); err != nil {
			return err
		}
	}
	s.Client = s.servers[0].Client
	if err := errors.Join(s.addDiskSystem(ctx, "buffer", openRoot, 1e18), s.addDiskSystem(ctx, "full", fullRoot, 0),
		s.addDiskSystem(ctx, "stage", s.stageRoot(), 1e18)); err != nil {
		return err
	}
	return together(ctx, servers, func(ctx context.Context, i int) error {
		return awaitStatus(ctx, s.servers[i].Client, func(status api.Status) bool { return status.DiskSystems[0].Closed == "" })
	})
}

func awaitStatus(ctx context.Context, c *client.Client, reached func(api.Status) bool) error {
	for {
		status, err := c.Status(ctx, 0)
		if err != nil || reached(status) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (s *site) storeFile() string { return filepath.Join(s.dir, "store.db") }

// stageRoot is local, because a server looks for staged files there.
func (s *site) stageRoot() string { return "file://" + filepath.Join(s.dir, "stage") }

func (s *site) addServer(ctx context.Context, store string) (err error) {
	v := &server{addr: testenv.FreeAddr()}
	v.args = []string{
		"serve", "--data", strconv.Itoa(len(s.servers)), "--listen", v.addr, "--store", store,
		"--batch", "1PB", "--batch-files", strconv.Itoa(batchFiles), "--stage-root", s.stageRoot(),
	}
	// A call that fails is not repeated, so that it shows.
	if v.Client, err = client.New(client.Config{Servers: []string{v.url()}, Token: s.token, RetryFor: -1}); err != nil {
		return err
	}
	s.servers = append(s.servers, v)
	s.closers = append(s.closers, func() error { v.Close(); v.end(syscall.SIGTERM); return nil })
	return s.serve(ctx, v)
}

func (s *site) addDiskSystem(ctx context.Context, name, root string, free int64) error {
	_, err := s.AddDiskSystem(ctx, api.DiskSystemSpec{
		Name: name, Regexp: new("^" + regexp.QuoteMeta(root) + "/"), FreeSpace: new(fmt.Sprint("constantFreeSpace:", free)),
		KeepFree: new(int64(0)), OtherWriters: new(int64(0)), Replication: new(1.0), ReportDelay: new(api.Duration(0)),
	})
	return err
}

func manifestOf(files iter.Seq[file]) []byte {
	data := []byte("vid,fseq,path,size,adler32,dest\n")
	for f := range files {
		data = fmt.Appendf(data, "%s,%d,%s,%d,%08x,%s\n", f.vid, f.fseq, f.path, f.size, f.adler32, f.dest())
	}
	return data
}

func (s *site) prepare(files iter.Seq[file]) call { return s.prepareAs(api.RequestOptions{}, files) }

func (s *site) prepareAs(options api.RequestOptions, files iter.Seq[file]) call {
	manifest := manifestOf(files)
	return func(ctx context.Context) error {
		_, err := s.RetrieveManifest(ctx, bytes.NewReader(manifest), int64(len(manifest)), options)
		return err
	}
}

func (s *site) prepareOne(f file) call {
	files := []api.File{f.api()}
	return func(ctx context.Context) error {
		_, err := s.Retrieve(ctx, files, api.RequestOptions{})
		return err
	}
}

// rest is long enough for a checkpoint.
func (s *site) rest(ctx context.Context) error { return sleep(ctx, s.lasting(3*time.Second)) }

func (s *site) held(ctx context.Context) (int, error) {
	status, err := s.Status(ctx, 0)
	return int(status.Files.Queued + status.Files.Active), err
}

// storedBytes counts the whole file, or every znode's path and data.
func (s *site) storedBytes(context.Context) (int64, error) {
	if s.store == zooKeeper {
		return s.askZooKeeper("mntr", "zk_approximate_data_size")
	}
	info, err := os.Stat(s.storeFile())
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

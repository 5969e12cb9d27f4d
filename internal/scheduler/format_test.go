package scheduler_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/staging"
	"github.com/tapeweir/tapeweir/internal/store/backup"
	"github.com/tapeweir/tapeweir/internal/store/journal"
	"github.com/tapeweir/tapeweir/internal/store/schema"
	"github.com/tapeweir/tapeweir/kv"
	"github.com/tapeweir/tapeweir/kv/kvtest"
)

var saveFormat = flag.Bool("save-format", false, "write the samples of the present stored format, if they are missing")

// storedNode is one node of a saved store.
type storedNode struct {
	Path string
	Data []byte
}

// TestEveryStoredFormatOpensWhole reads samples that earlier code wrote: a store
// with a checkpoint and a journal, and a backup. They are never written again.
func TestEveryStoredFormatOpensWhole(t *testing.T) {
	names := []string{"format2-endv1"} // Format 2 may also hold the older kind of ends.
	for format := 1; format <= schema.Format; format++ {
		names = append(names, fmt.Sprint("format", format))
	}
	for i, name := range names {
		stem := filepath.Join("testdata", name)
		if _, err := os.Stat(stem + ".json"); err != nil && *saveFormat && i == len(names)-1 {
			inSite(t, func(s *site) { s.saveSamples(stem) })
		}
		for _, load := range []func(*site, kv.Store, string){(*site).loadNodes, (*site).loadBackup} {
			inSite(t, func(s *site) {
				memory := kvtest.NewMemory()
				load(s, memory, stem)
				openSite(s.t, memory, s.disks).checkSample()
			})
		}
	}
}

// fillSample makes one of everything that is stored.
func (s *site) fillSample() {
	s.addDisk("a", 1<<30)
	s.ok(errorOf(s.SetDiskSystem(s.ctx, api.DiskSystemSpec{Name: "a", Replication: new(2.0), KeepFree: new(int64(1000))})))
	s.ok(s.SetPolicy(s.ctx, api.Policy{Name: "urgent", Priority: 5}))
	s.ok(s.SetGroup(s.ctx, api.Group{Name: "atlas", MaxDrives: 3}))
	s.ok(s.AddToken(s.ctx, api.Token{Name: "fts", Role: api.RoleUser}, [32]byte{1}))
	s.ok(errorOf(s.try(api.RequestOptions{ID: "pinned"}, pinned(files("V0", "a", 0, 1, 10)))))
	s.stage(s.mount("D1", "V0"))
	s.ok(errorOf(s.try(api.RequestOptions{ID: "large", Policy: "urgent", Group: "atlas"}, files("V3", "a", 0, 1100, 10))))
	m := s.mount("D1", "V3")
	s.ok(s.Checkpoint(s.ctx))
	s.ok(errorOf(s.Report(s.ctx, api.Report{Mount: m.ID, Seen: 1100, Copied: []api.JobID{1, 2}, Results: []api.Result{{Job: 3, Outcome: api.Refused, Cause: "taken"}}})))
	s.ok(errorOf(s.CancelFiles(s.ctx, "large", []int{3})))
	s.ok(errorOf(s.try(api.RequestOptions{ID: "copies"}, twoCopies())))
	s.ok(s.SetTape(s.ctx, api.Tape{VID: "V1", State: api.TapeDisabled, Reason: "worn"}))
	s.pass(time.Second)
}

func (s *site) checkSample() {
	s.sound()
	systems, _ := s.DiskSystems(s.ctx)
	policies, _ := s.Policies(s.ctx)
	groups, _ := s.Groups(s.ctx)
	tapes, _ := s.Tapes(s.ctx)
	token, _ := s.LookupToken(s.ctx, [32]byte{1})
	failed, _ := s.Files(s.ctx, "large", api.FileFilter{State: api.FileFailed})
	status := s.status()
	equal(s, "what was stored",
		fmt.Sprintln(systems, policies[2].Name, policies[2].Priority, groups[0].MaxDrives, tapes[0].State, tapes[0].Reason, token.Name, token.Role, failed[0].Path, failed[0].Cause, status.Files, status.Mounts, status.DiskSystems[0].Reserved, status.DiskSystems[0].Landed),
		"[{a ^file:///a/ statfs:/a file:///a a 1000 0 0 0s 1m0s 15m0s 2 0 1 false}] urgent 5 3 disabled worn fts user "+
			"V3/f2 taken {1 1096 3 1 1} 2 21940 80\n")

	const staged = "file:///a/V0/f0"
	s.disks.free["a"], s.disks.files[staged] = 1<<30, staging.Seen{Identity: staged}
	s.pass(2 * time.Hour)
	equal(s, "pinned files on disk", len(s.disks.files), 1)
	s.ok(s.ReleaseTape(s.ctx, "V3"))
	for range 3 { // a sweep, and two tapes
		if m := s.work("D2").Mount; m != nil {
			s.finish(m, api.Copied)
		}
	}
	s.pass(24 * time.Hour)
	equal(s, "files", s.status().Files, api.FileCounts{Done: 1100, Failed: 1, Cancelled: 1})
	s.crowd("a")
	s.pass(time.Minute)
	equal(s, "files on disk once the pin is over", len(s.disks.files), 0)
}

func (s *site) saveSamples(stem string) {
	s.fillSample()
	var file bytes.Buffer
	s.ok(s.Backup(s.ctx, &file))
	nodes, err := json.MarshalIndent(s.nodesFrom(journal.Root), "", " ")
	s.ok(err)
	s.ok(os.MkdirAll(filepath.Dir(stem), 0o750))
	s.ok(os.WriteFile(stem+".tar.gz", file.Bytes(), 0o600))
	s.ok(os.WriteFile(stem+".json", nodes, 0o600))
}

func (s *site) nodesFrom(path string) []storedNode {
	found, err := s.memory.Get(s.ctx, path)
	s.ok(err)
	names, err := s.memory.Children(s.ctx, path)
	s.ok(err)
	nodes := []storedNode{{path, found[0].Data}}
	for _, name := range names {
		nodes = append(nodes, s.nodesFrom(kv.Join(path, name))...)
	}
	return nodes
}

func (s *site) loadNodes(store kv.Store, stem string) {
	text, err := os.ReadFile(stem + ".json")
	s.ok(err)
	var nodes []storedNode
	s.ok(json.Unmarshal(text, &nodes))
	for _, node := range nodes {
		s.ok(store.Commit(s.ctx, kv.Create(node.Path, node.Data)))
	}
}

func (s *site) loadBackup(store kv.Store, stem string) {
	file, err := os.ReadFile(stem + ".tar.gz")
	s.ok(err)
	s.ok(errorOf(backup.Restore(s.ctx, store, bytes.NewReader(file))))
}

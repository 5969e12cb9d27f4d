package wlcg_test

import (
	"bytes"
	"crypto/md5"
	"errors"
	"fmt"
	"hash/adler32"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/client"
	"github.com/tapeweir/tapeweir/internal/daemon"
	"github.com/tapeweir/tapeweir/internal/daemon/daemontest"
	"github.com/tapeweir/tapeweir/internal/store/backup"
	"github.com/tapeweir/tapeweir/internal/store/storeurl"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

// These tests follow staged files through a real server, drive and disk.

func (s site) retrieve(as *client.Client, names ...string) (id string) {
	s.t.Helper()
	r, err := as.RetrieveNames(s.t.Context(), names, api.RequestOptions{})
	testenv.Must(s.t, err)
	return r.ID
}

func (s site) awaitRequest(id string) (r api.Request) {
	s.t.Helper()
	s.await("the end of request "+id, func() bool {
		r, _ = s.Admin.Request(s.t.Context(), id)
		return !r.Finished.IsZero()
	})
	return r
}

func (s site) manifest(rows string) api.Request {
	s.t.Helper()
	rows = "vid,fseq,path,size,dest\n" + strings.ReplaceAll(rows, "BUFFER", s.buffer)
	r, err := s.Admin.RetrieveManifest(s.t.Context(), strings.NewReader(rows), int64(len(rows)), api.RequestOptions{})
	testenv.Must(s.t, err)
	return s.awaitRequest(r.ID)
}

func TestAStagedFileCountsOnlyForTheContentThatWasAskedFor(t *testing.T) {
	s := start(t, daemon.Config{Drives: 1}, "statfs:DIR")
	old := s.stage("/vo/a")
	s.expect(s.awaitEnd(old), outcomes{"/vo/a": "COMPLETED"})
	s.as(s.AdminToken).call(http.StatusOK, "DELETE /v1/catalog/tapes/V1", "")
	write(t, s.library+"/V2/a", "/VO/A")
	s.catalog(fmt.Sprintf("vid,fseq,path,size,name,adler32\nV2,1,a,5,/vo/a,%08x\n", adler32.Checksum([]byte("/VO/A"))))
	s.expect(s.awaitEnd(s.stage("/vo/a")), outcomes{"/vo/a": "FAILED: .*"})
	if !s.onDisk("/vo/a") {
		t.Fatal("a pinned file was replaced")
	}
	s.post(http.StatusOK, "release/"+old, "/vo/a")
	s.expect(s.awaitEnd(s.stage("/vo/a")), outcomes{"/vo/a": "COMPLETED"})
	if data, _ := os.ReadFile(s.buffer + "/vo/a"); string(data) != "/VO/A" {
		t.Fatalf("the file holds %q", data)
	}
}

func TestARepeatedIDMustStandForTheSameWork(t *testing.T) {
	s := start(t, daemon.Config{}, "statfs:DIR")
	s.catalog("vid,fseq,path,size,name\nV2,1,a,5,/twice\nV3,1,a,5,/twice\n")
	repack := func(vid, folder string) error {
		_, err := s.Admin.Repack(t.Context(), api.Repack{RequestOptions: api.RequestOptions{ID: "r"}, VID: vid, Buffer: "file://" + s.buffer + folder})
		return err
	}
	testenv.Must(t, errors.Join(repack("V2", "/x"), repack("V2", "/x")))
	for _, err := range []error{repack("V3", "/x"), repack("V2", "/y")} {
		if !errors.Is(err, api.ErrConflict) {
			t.Errorf("got %v, want a conflict", err)
		}
	}
}

func TestS13ARequestThatFindsAStagedFileHoldsIt(t *testing.T) {
	s := start(t, daemon.Config{Drives: 1}, "statfs:DIR")
	id := s.stage("/vo/a", "/vo/b")
	s.awaitEnd(id)
	if r := s.manifest("V1,1,vo/a,5,BUFFER/vo/a\n"); r.Files.Done != 1 {
		t.Fatal(r)
	}
	s.awaitRequest(s.retrieve(s.Admin, "/vo/b"))
	s.post(http.StatusOK, "release/"+id, "/vo/a", "/vo/b")
	s.expectKept("/vo/a")
	s.expectKept("/vo/b")
	// Staging it again does not make a file that is kept for good one to evict.
	id = s.stage("/vo/a")
	s.awaitEnd(id)
	s.post(http.StatusOK, "release/"+id, "/vo/a")
	s.expectKept("/vo/a")
}

func TestCancelAndReleaseFreeARetrieveByName(t *testing.T) {
	s := start(t, daemon.Config{Drives: 1}, "statfs:DIR")
	user := s.Client(s.token)
	first, second := s.retrieve(user, "/vo/a"), s.retrieve(user, "/vo/b")
	s.awaitRequest(first)
	s.awaitRequest(second)
	_, err := user.Cancel(t.Context(), first)
	testenv.Must(t, err)
	s.post(http.StatusOK, "release/"+second, "/vo/b")
	s.await("an empty buffer, without the folders that staging made", func() bool {
		left, _ := filepath.Glob(s.buffer + "/[^.]*")
		return len(left) == 0
	})
}

func TestStagedFilesAreFoundAgainAfterARestore(t *testing.T) {
	data := t.TempDir()
	before := start(t, daemon.Config{Data: data}, "dir:DIR?limit=1MB")
	waiting := before.stage("/vo/a")
	var saved bytes.Buffer
	testenv.Must(t, before.Scheduler.Backup(t.Context(), &saved))
	before.Stop()
	cfg := daemon.Config{Data: data, StageRoot: "file://" + before.buffer, Drives: 1, Library: before.library}
	s := before
	s.Site = daemontest.Start(t, cfg)
	s.awaitEnd(waiting)
	s.awaitEnd(s.stage("/vo/b"))
	s.Stop()

	cfg.Drives, cfg.Store = 0, "file:"+t.TempDir()+"/restored.db"
	store, err := storeurl.Open(t.Context(), cfg.Store)
	testenv.Must(t, err)
	_, err = backup.Restore(t.Context(), store, &saved)
	testenv.Must(t, errors.Join(err, store.Close()))
	s.Site = daemontest.Start(t, cfg)
	s.expect(s.awaitEnd(waiting), outcomes{"/vo/a": "COMPLETED"}) // with no drive
	s.post(http.StatusOK, "release/"+waiting, "/vo/a")
	s.post(http.StatusOK, "release/gfal2-placeholder-id", "/vo/b")
	s.awaitEviction("/vo/a")
	s.awaitEviction("/vo/b")
}

func TestAFileReleasedWhileItsBufferIsAwayIsEvictedLater(t *testing.T) {
	s := start(t, daemon.Config{Drives: 1}, "statfs:DIR")
	id := s.stage("/vo/a")
	s.awaitEnd(id)
	away := t.TempDir() + "/away"
	testenv.Must(t, errors.Join(os.Rename(s.buffer, away), os.Mkdir(s.buffer, 0o700)))
	s.post(http.StatusOK, "release/"+id, "/vo/a")
	time.Sleep(time.Second) // Eviction tries a few times meanwhile.
	if report, err := s.Admin.Check(t.Context()); err != nil || len(report.Problems) != 1 {
		t.Errorf("check says %+v, %v", report, err)
	}
	testenv.Must(t, errors.Join(os.Remove(s.buffer), os.Rename(away, s.buffer)))
	s.awaitEviction("/vo/a")
}

func TestARequestListsTheTapeThatAFileCameFrom(t *testing.T) {
	s := start(t, daemon.Config{Drives: 1}, "statfs:DIR")
	write(t, s.library+"/V0/other", "")
	s.catalog(fmt.Sprintf("vid,fseq,path,size,name,adler32\nV0,1,missing,5,/vo/a,%08x\n", adler32.Checksum([]byte("/vo/a"))))
	id := s.awaitRequest(s.retrieve(s.Admin, "/vo/a")).ID
	reply, _ := s.as(s.AdminToken).call(http.StatusOK, "GET /v1/requests/"+id+"/files", "")
	if status, _ := s.Admin.Status(t.Context(), 0); !strings.Contains(reply, `"vid":"V1"`) || status.Mounts != 2 {
		t.Errorf("after %d mounts: %s", status.Mounts, reply)
	}
}

func TestS8AChecksumFromAnLTFSIndexIsVerified(t *testing.T) {
	s := start(t, daemon.Config{Drives: 1}, "statfs:DIR")
	write(t, s.library+"/V2/f", "XXXXefgh")
	index := fmt.Sprintf(`<ltfsindex version="2.4.0"><directory><name>V</name><contents><file><name>f</name><length>8</length>
		<extendedattributes><xattr><key>ltfs.hash.md5sum</key><value>%x</value></xattr></extendedattributes>
		<extentinfo><extent><fileoffset>0</fileoffset><partition>b</partition><startblock>9</startblock></extent></extentinfo>
		</file></contents></directory></ltfsindex>`, md5.Sum([]byte("abcdefgh")))
	_, err := s.Admin.ImportCatalog(t.Context(), strings.NewReader(index), int64(len(index)), api.CatalogOptions{VID: "V2", Prefix: "/lab"})
	testenv.Must(t, err)
	s.expect(s.awaitEnd(s.stage("/lab/f")), outcomes{"/lab/f": "FAILED: .*MD5.*"})
}

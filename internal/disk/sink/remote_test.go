package sink

import (
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tapeweir/tapeweir/internal/testenv"
)

// rehearse opens a target and rehearses it.
func (d *disk) rehearse(t Target) error {
	f, err := d.sink.Open(d.Context(), t, d.guard)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close(d.Context()) }()
	return f.Rehearse(d.Context())
}

func (d *disk) wantOffline(name, content string) {
	d.Helper()
	d.put(name, content)
	target := d.target(name, content)
	_, err := d.copy(target, strings.NewReader(content))
	if d.wantError(err, ErrRefused); err == nil || !strings.Contains(err.Error(), "offline") {
		d.Errorf("the cause is %v", err)
	}
	_, err = Size(d.Context(), target.Dest, d.root)
	d.wantError(err, fs.ErrNotExist)
	if _, err := Match(d.Context(), target); err == nil {
		d.Error("it matches")
	}
	d.want(name, content)
}

// offlineProxy sets the flag Offline in what XRootD says of a file of 7 bytes.
func offlineProxy(t *testing.T, server string) (addr string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer func() { _ = client.Close() }()
		back, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(back, client)
			_ = back.Close()
		}()
		_, _ = io.Copy(flagger{client}, back)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

type flagger struct{ to io.Writer }

var sizeAndFlags = regexp.MustCompile(`\d 7 (\d\d) \d`)

func (f flagger) Write(p []byte) (int, error) {
	if at := sizeAndFlags.FindSubmatchIndex(p); at != nil {
		flags, _ := strconv.Atoi(string(p[at[2]:at[3]]))
		copy(p[at[2]:], strconv.Itoa(flags|8))
	}
	return f.to.Write(p)
}

func TestS8AnOfflineFileIsNotThere(t *testing.T) {
	for name, query := range map[string]string{"root": "", "root-by-xrdcp": "?xrd.wantprot=unix"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			newDisk(t, dir, "root://"+offlineProxy(t, testenv.XRootD(t, dir))+"/"+query).wantOffline("a", "on tape")
		})
	}
	t.Run("like EOS", func(t *testing.T) {
		davDisk(t, func(dav http.Handler, w http.ResponseWriter, r *http.Request) {
			if w.Header().Set("Digest", "adler32=0a7c02a8"); r.Method == http.MethodGet {
				w.WriteHeader(http.StatusFailedDependency)
				return
			}
			dav.ServeHTTP(w, r)
		}).wantOffline("a", "on tape")
	})
	t.Run("like dCache", func(t *testing.T) {
		davDisk(t, func(dav http.Handler, w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				t.Error("a GET would have dCache recall the file")
			}
			answer := httptest.NewRecorder()
			dav.ServeHTTP(answer, r)
			w.WriteHeader(answer.Code)
			_, _ = io.WriteString(w, strings.Replace(answer.Body.String(), "></FileLocality>", ">NEARLINE</FileLocality>", 1))
		}).wantOffline("a", "on tape")
	})
}

func TestS8AQueryDoesNotBecomePartOfAName(t *testing.T) {
	for _, server := range []string{"", "XrootD/v5"} {
		d := davDisk(t, func(dav http.Handler, w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Server", server)
			r.Header.Set("Destination", strings.Replace(r.Header.Get("Destination"), "?", "%3F", 1)) // As EOS reads it.
			dav.ServeHTTP(w, r)
		})
		testenv.Must(t, d.finish(d.fill(d.target("a.dat", "x"), "x")))
		d.want("a.dat", "x")
	}
}

func TestS8ANameIsCheckedAfterTheMove(t *testing.T) {
	d := davDisk(t, func(dav http.Handler, w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Destination", strings.ReplaceAll(r.Header.Get("Destination"), "%", "%25"))
		dav.ServeHTTP(w, r)
	})
	d.wantError(d.finish(d.fill(d.target("a b", "x"), "x")), ErrRefused)
}

func TestXRootDThatWantsATokenInTheNewNameGetsIt(t *testing.T) {
	d := davDisk(t, func(dav http.Handler, w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Server", "XrootD/v5"); r.Method == "MOVE" && !strings.HasSuffix(r.Header.Get("Destination"), "?key=secret") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		dav.ServeHTTP(w, r)
	})
	testenv.Must(t, d.finish(d.fill(d.target("a", "x"), "x")))
	d.want("a", "x")
}

func TestS4RehearsalFindsEachCallThatAServerLacks(t *testing.T) {
	for _, lacking := range []string{"PROPFIND", "MKCOL", "PUT", "GET", "MOVE", "DELETE"} {
		d := davDisk(t, func(dav http.Handler, w http.ResponseWriter, r *http.Request) {
			if r.Method == lacking {
				w.WriteHeader(http.StatusMethodNotAllowed)
				return
			}
			dav.ServeHTTP(w, r)
		})
		err := d.rehearse(d.target("sub/a", "x"))
		if d.wantError(err, ErrBlocked); err != nil && !strings.Contains(err.Error(), lacking) {
			t.Errorf("without %s: %v", lacking, err)
		}
	}
}

func TestXRootDWithoutChecksumsTakesFiles(t *testing.T) {
	dir := t.TempDir()
	addr, content := testenv.XRootDWith(t, dir, ""), strings.Repeat("x", readBack+1)
	for _, root := range []string{"root://" + addr + "/", "root://" + addr + "/?xrd.wantprot=unix", "http://" + addr} {
		d := newDisk(t, dir, root)
		_, err := d.copy(d.target("a", content), strings.NewReader(content))
		d.want("a", content)
		testenv.Must(t, err, os.Remove(dir+"/a"))
	}
}

func TestXRootDLoginsAndRedirects(t *testing.T) {
	const security = "xrootd.seclib libXrdSec.so\nsec.protocol "
	copyOne := func(t *testing.T, dir, addr string) {
		d := newDisk(t, dir, "root://"+addr+"/")
		d.evict(d.staged("sub/evicted", "x"))
		testenv.Must(t, d.finish(d.fill(d.target("a", "x"), "x")))
		d.want("a", "x")
	}
	t.Run("unix and redirects need no program", func(t *testing.T) {
		dir := t.TempDir()
		disks := testenv.XRootDWith(t, dir, security+"unix")
		head := testenv.XRootDWith(t, dir, "xrootd.redirect "+disks+" chksum mkdir mv rm rmdir stat")
		t.Setenv("PATH", "")
		copyOne(t, dir, head)
	})
	t.Run("a shared secret is left to the programs", func(t *testing.T) {
		dir, keys := t.TempDir(), t.TempDir()
		if _, err := exec.LookPath("xrdsssadmin"); err != nil {
			testenv.Missing(t, "no xrdsssadmin: install xrootd-server")
		}
		keytab := filepath.Join(keys, "keytab")
		cmd := exec.Command("sh", "-ec", `yes | xrdsssadmin -u anybody -g anygroup add "$1"; [ "$(id -u)" != 0 ] || chown nobody "$1"`, "sh", keytab)
		testenv.Must(t, cmd.Run())
		t.Setenv("XrdSecSSSKT", keytab)
		copyOne(t, dir, testenv.XRootDWith(t, dir, security+"sss -s "+keytab))
	})
}

func TestS13EvictionOverXRootDRemovesOnlyTheFoldersThatStagingMade(t *testing.T) {
	d := diskIn(t, t.TempDir(), ways["root"])
	d.shell("mkdir -m 777 theirs")
	copies := []Copy{d.staged("theirs/x/a", "x"), d.staged("exp/3f/a2/a", "x"), d.staged("exp/3f/a3/a", "x")}
	d.want("exp/3f/a2/a", "x", "exp/3f/a3/a", "x", "theirs/x/a", "x")
	d.evict(copies...)
	d.wantEntries("theirs")
}

func TestTokenFollowsARedirectToANamedHost(t *testing.T) {
	t.Setenv("BEARER_TOKEN", "s3cret")
	var store atomic.Pointer[http.Handler]
	diskServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer s3cret" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		(*store.Load()).ServeHTTP(w, r)
	}))
	defer diskServer.Close()
	d := davDisk(t, func(dav http.Handler, w http.ResponseWriter, r *http.Request) {
		if store.Store(&dav); r.Method == http.MethodPut {
			http.Redirect(w, r, diskServer.URL+r.URL.Path, http.StatusTemporaryRedirect)
			return
		}
		dav.ServeHTTP(w, r)
	})
	err := d.rehearse(d.target("a", "data"))
	if d.wantError(err, ErrBlocked); err != nil && !strings.Contains(err.Error(), "BEARER_TOKEN_HOSTS") {
		t.Errorf("the cause is %v", err)
	}
	t.Setenv("BEARER_TOKEN_HOSTS", "other.example, "+diskServer.Listener.Addr().String())
	content := strings.Repeat("x", Chunk+1)
	testenv.Must(t, d.finish(d.fill(d.target("a", content), content)))
	d.want("a", content)
}

func TestNamedHosts(t *testing.T) {
	const list = " *.Disks.example,one.example:443 [::1]:8443\r\n"
	for host, want := range map[string]bool{
		"a.disks.example:8443": true, "a.b.DISKS.example": true, "one.example": true, "[::1]:8443": true,
		"disks.example": false, "otherdisks.example": false, "a.disks.example.org": false, "one.example:8443": false, "a.one.example": false,
	} {
		if got := isNamed(&url.URL{Scheme: "https", Host: host}, list); got != want {
			t.Errorf("%s: %v", host, got)
		}
	}
}

func TestS13WebDAVEvictionLeavesAFileThatCameAfterTheLook(t *testing.T) {
	for _, server := range []string{"apache", "lighttpd"} {
		var d *disk
		d = diskIn(t, t.TempDir(), func(t *testing.T, top string) string {
			proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: testenv.WebDAV(t, server, top)})
			front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodDelete && r.URL.Path == "/buffer/a" {
					d.put("a", "theirs")
				}
				proxy.ServeHTTP(w, r)
			}))
			t.Cleanup(front.Close)
			return front.URL + "/buffer"
		})
		d.put("a", "ours")
		testenv.Must(t, os.Chtimes(d.dir+"/a", longAgo, longAgo)) // Apache's tag is weak for a second.
		c := Copy{Dest: d.target("a", "").Dest, Root: d.root}
		info, err := Stat(t.Context(), c.Dest, c.Root)
		testenv.Must(t, err)
		if c.Identity = info.Identity; EvictAll(t.Context(), []Copy{c})[0] == nil {
			t.Error("the eviction did not notice")
		}
		d.want("a", "theirs")
	}
}

// XRootD stalls or crashes when each file closes several connections.
func TestFilesShareTheirConnections(t *testing.T) {
	const files = 200
	var peers sync.Map
	davDisk(t, func(dav http.Handler, w http.ResponseWriter, r *http.Request) {
		peers.Store(r.RemoteAddr, true)
		dav.ServeHTTP(w, r)
	}).manyAtOnce(files)
	connections := 0
	for range peers.Range {
		connections++
	}
	if connections > files/2 {
		t.Errorf("%d files took %d connections", files, connections)
	}
}

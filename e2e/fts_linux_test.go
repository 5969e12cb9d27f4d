package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/client"
	"github.com/tapeweir/tapeweir/internal/server/auth/authtest"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

var ftsFiles = flag.Int("fts-files", 1000, "how many files the imitation of FTS stages")

// roundFiles is how many files pass between two rounds of faults.
const roundFiles = 10_000

// gridSite is three servers on a ZooKeeper ensemble, behind HAProxy.
type gridSite struct {
	*site
	grid             *authtest.Grid
	zooKeeper        *testenv.Ensemble
	servers          []*process
	buffer, balancer string
}

func newGridSite(t *testing.T) *gridSite {
	for _, program := range []string{"gfal-bringonline", "/usr/sbin/haproxy"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, "install gfal2-util-scripts, gfal2-plugin-http and haproxy")
		}
	}
	s := &gridSite{site: newSite(t), grid: authtest.NewGrid(t), zooKeeper: testenv.ZooKeeperEnsemble(t), buffer: t.TempDir()}
	s.env, s.tls = []string{"TAPEWEIR_CA=" + s.grid.CA.CertFile}, s.grid.Trusting()
	addrs, catalog := []string{testenv.FreeAddr(), testenv.FreeAddr(), testenv.FreeAddr()}, testenv.PostgresURL(t)
	for i, addr := range addrs {
		s.urls = append(s.urls, "https://"+addr)
		s.servers = append(s.servers, s.spawn(fmt.Sprint("server", i), s.urls, "serve", "--data", t.TempDir(), "--listen", addr,
			"--store", s.zooKeeper.URL()+"/site", "--catalog", catalog, "--stage-root", s.buffer,
			"--tls-cert", s.grid.Host.CertFile, "--tls-key", s.grid.Host.KeyFile,
			"--client-ca", s.grid.Certificates, "--vomsdir", s.grid.VOMSDir, "--vo", "atlas,prefix=/"))
		s.awaitServer(i)
	}
	s.client = s.connect(client.Config{Servers: s.urls})
	s.run("disksystem", "add", "buffer", "--regexp", "^file://"+s.buffer+"/", "--free-space", "statfs:"+s.buffer, "--keep-free", "1MB")
	s.balance(addrs)
	return s
}

// balance runs HAProxy as the manual sets it up.
func (s *gridSite) balance(servers []string) {
	manual, err := os.ReadFile("../docs/wlcg.md")
	testenv.Must(s.t, err)
	_, config, _ := strings.Cut(string(manual), "```haproxy\n")
	config, _, _ = strings.Cut(config, "```")
	addr, name := testenv.FreeAddr(), filepath.Join(s.t.TempDir(), "haproxy.cfg")
	config = strings.NewReplacer("bind :7420", "bind "+addr, "tape1:7420", servers[0], "tape2:7420", servers[1], "tape3:7420", servers[2]).Replace(config)
	testenv.Must(s.t, os.WriteFile(name, []byte(config), 0o600))
	spawn(s.t, "haproxy", func() *exec.Cmd { return s.tool("/usr/sbin/haproxy", "-db", "-n", "200", "-f", name) })
	s.balancer = "https://" + addr
	c := s.connect(client.Config{Servers: []string{s.balancer}})
	eventually(s.t, func() error { return c.Ping(s.t.Context()) })
}

func (s *gridSite) tool(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"HOME=" + s.home, "GFAL_CONFIG_DIR=" + s.home, "X509_CERT_DIR=" + s.grid.Certificates}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// catalogue writes tapes and returns a file of their names, scattered.
func (s *gridSite) catalogue(files int) string {
	const tapes = 20
	rows, names := []byte("vid,fseq,path,size,name,adler32\n"), []string{}
	for _, f := range s.campaign(tapes, files/tapes, 200) {
		names = append(names, "/"+f.VID+"/"+f.Path)
		rows = fmt.Appendf(rows, "%s,%d,%s,%d,%s,%s\n", f.VID, f.Fseq, f.Path, f.Size, names[len(names)-1], f.Adler32)
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	name := filepath.Join(s.t.TempDir(), "names")
	testenv.Must(s.t, os.WriteFile(name+".csv", rows, 0o600), os.WriteFile(name, []byte(strings.Join(names, "\n")), 0o600))
	s.run("catalog", "import", name+".csv")
	return name
}

func (s *gridSite) restartServer(i int) {
	s.servers[i].stop(syscall.SIGTERM, 0)
	testenv.Must(s.t, s.servers[i].start())
	s.awaitServer(i)
}

func (s *gridSite) changeLeader() {
	leader, err := s.zooKeeper.Leader()
	testenv.Must(s.t, err, leader.Kill())
	_, err = s.zooKeeper.Leader()
	testenv.Must(s.t, err, leader.Restart())
}

// awaitProgress waits for so many files, however long they take, while they keep coming.
func (s *gridSite) awaitProgress(files int, fts *process) {
	for done := int64(0); done < int64(files) && fts.log() == ""; {
		done = s.await(func(status api.Status) error {
			return unless(status.Files.Done > done || fts.log() != "", "no more files are done")
		}).Files.Done
		time.Sleep(200 * time.Millisecond)
	}
}

// The drives start only after a first round of faults, so that even a short run
// has polls in flight through each.
func TestFTSLosesNoFileToRestartsAndElections(t *testing.T) {
	t.Parallel()
	s := newGridSite(t)
	names, proxy := s.catalogue(*ftsFiles), s.grid.Delegate(s.grid.Proxy(s.grid.User, s.grid.VOMS))
	plugins := testenv.Gfal2Plugins(t)
	fts := spawn(t, "fts", func() *exec.Cmd {
		cmd := s.tool("/usr/bin/python3", "testdata/fts.py", s.balancer, names, s.buffer, s.library)
		cmd.Env = append(cmd.Env, "X509_USER_PROXY="+proxy, "GFAL_PLUGIN_DIR="+plugins)
		return cmd
	})
	s.await(func(status api.Status) error {
		return unless(status.Files.Queued > 0 || fts.log() != "", "nothing is queued")
	})
	if early := fts.log(); early != "" {
		t.Fatal(early)
	}

	began, rounds := time.Now(), 0
	for done := 0; done < *ftsFiles; done += roundFiles {
		s.awaitProgress(done, fts)
		s.changeLeader()
		s.restartServer(rounds % len(s.servers))
		if rounds++; rounds == 1 {
			s.drive("drive1", s.urls)
			s.drive("drive2", s.urls)
			s.awaitDone(1)
			s.restartServer(1)
		}
	}
	s.awaitProgress(*ftsFiles, fts)
	eventually(t, func() error { return unless(fts.log() != "", "the client has not ended") })
	<-fts.exited
	if got, want := fts.log(), fmt.Sprintln(*ftsFiles, "done"); got != want {
		t.Fatalf("the files ended as\n%s", got)
	}
	t.Logf("%d files in %v, through %d elections and %d restarts", *ftsFiles, time.Since(began).Round(time.Second), rounds, rounds+1)
	s.awaitEnd(*ftsFiles)
}

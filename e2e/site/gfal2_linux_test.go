package site

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/daemon"
	"github.com/tapeweir/tapeweir/internal/server/auth"
	"github.com/tapeweir/tapeweir/internal/server/auth/authtest"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

// python is the one that has Debian's gfal2 module.
const python = "/usr/bin/python3"

func needGfal2(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("gfal-bringonline"); err != nil {
		testenv.Missing(t, "no gfal2: install gfal2-util-scripts and gfal2-plugin-http")
	}
}

// gfal2 runs a client as the user and returns its output. Its configuration is
// its own, since Debian's names an information service on the internet.
func (s *site) gfal2(program string, args ...string) string {
	s.t.Helper()
	home := s.t.TempDir()
	s.ok(os.WriteFile(filepath.Join(home, "test.conf"), []byte("[BDII]\nENABLED=false\n"), 0o600))
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GFAL_CONFIG_DIR=" + home, "GFAL_PLUGIN_DIR=" + testenv.Gfal2Plugins(s.t),
		"GFAL_PYTHONBIN=" + python, "BEARER_TOKEN=" + s.user}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s %v: %v\n%s%s", program, args, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

func (s *site) transfer(command string, args ...string) string {
	s.t.Helper()
	return s.gfal2(python, append([]string{"testdata/transfer.py", command, s.URL}, args...)...)
}

func (s *site) mentions(output string, wants ...string) {
	s.t.Helper()
	for _, want := range wants {
		if !strings.Contains(output, want) {
			s.t.Fatalf("no %q in:\n%s", want, output)
		}
	}
}

func TestGfal2CommandsStagePollQueryAndEvict(t *testing.T) {
	t.Parallel()
	needGfal2(t)
	buffer, issuer := t.TempDir(), authtest.NewIssuer(t)
	s := start(t, daemon.Config{StageRoot: "file://" + buffer, Drives: 1, Issuers: []auth.Issuer{{URL: issuer.URL, Prefix: "/V1"}}})
	s.user = issuer.Token(nil)
	s.define("buffer", "file://"+buffer, "statfs:"+buffer, 0)
	names, forbidden := s.tape("V1", 2, 1000), s.URL+s.tape("V2", 1, 1000)[0]
	plain, odd, missing := s.URL+names[0], s.URL+"/"+strings.ReplaceAll(names[1], ".", "%2E"), s.URL+"/V1/none"
	list := filepath.Join(t.TempDir(), "list")
	s.ok(os.WriteFile(list, []byte(strings.Join([]string{missing, odd, plain, forbidden, plain}, "\n")), 0o600))

	s.mentions(s.gfal2("gfal-archivepoll", plain), plain+" READY")
	s.mentions(s.gfal2("gfal-bringonline", "--polling-timeout", "100", "--staging-metadata", `{"site":{"activity":"test"}}`, "--from-file", list),
		plain+" READY", odd+" READY",
		missing+" => FAILED: [Tape REST API] not in the catalogue", forbidden+" => FAILED: [Tape REST API] outside the scope")
	s.verify(buffer, names[0])
	s.verify(buffer, names[1])
	s.mentions(s.gfal2("gfal-xattr", odd, "user.status"), "ONLINE_AND_NEARLINE")

	requests, err := s.Admin.Requests(t.Context(), api.RequestFilter{})
	s.ok(err)
	s.gfal2("gfal-evict", plain, requests[0].ID)
	s.gfal2("gfal-evict", odd)
	s.await("both evictions", func(api.Status) bool {
		left, err := filepath.Glob(buffer + "/V1/*")
		return err == nil && len(left) == 0
	})
	if status := s.gfal2("gfal-xattr", odd, "user.status"); status != "NEARLINE" {
		t.Error("an evicted file is", status)
	}
}

func TestGfal2StagesThreeTimesTheBuffer(t *testing.T) {
	t.Parallel()
	needGfal2(t)
	buffer := newBuffer(t)
	s := start(t, daemon.Config{StageRoot: "file://" + buffer, Drives: 2})
	s.define("buffer", "file://"+buffer, "statfs:"+buffer, keepFree)
	names := slices.Concat(s.tape("V1", threeBuffers/2, fileSize), s.tape("V2", threeBuffers-threeBuffers/2, fileSize))

	id := s.transfer("stage", names...)
	s.awaitFull()
	late := s.tape("V3", 1, fileSize)[0]
	s.mentions(s.transfer("abort", s.transfer("stage", late), late), "staging was cancelled")

	s.transfer("drain", append([]string{id, buffer, s.library}, names...)...)
	s.awaitEmpty(buffer)
	if got := s.request(id).Files; got != (api.FileCounts{Done: threeBuffers}) {
		t.Errorf("the files ended as %+v", got)
	}
}

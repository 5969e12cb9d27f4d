package client_test

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/client"
)

const unavailable = `{"detail": "the store is away", "kind": "unavailable"}`

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// frozen accepts calls and neither reads nor answers them.
func frozen(t *testing.T) http.HandlerFunc {
	return func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func connect(t *testing.T, cfg client.Config) *client.Client {
	t.Helper()
	c, err := client.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestFailsOverAndStaysWithTheServerThatAnswers(t *testing.T) {
	manifest := bytes.Repeat([]byte("x"), 1<<17)
	for name, bad := range map[string]http.HandlerFunc{
		"hangs up":    hangUp,
		"frozen":      frozen(t),
		"unavailable": reply(http.StatusServiceUnavailable, unavailable),
		"proxy":       reply(http.StatusBadGateway, "<html>"),
	} {
		var tries atomic.Int64
		first := serve(t, func(w http.ResponseWriter, r *http.Request) { tries.Add(1); bad(w, r) })
		second := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if body, err := io.ReadAll(r.Body); err != nil || !bytes.Equal(body, manifest) {
				t.Errorf("%s: the second server got %d bytes, %v", name, len(body), err)
			}
			reply(http.StatusOK, `{"id": "r"}`)(w, r)
		})
		c := connect(t, client.Config{Servers: []string{first, second}, Timeout: time.Second, RetryFor: time.Minute})
		for range 3 {
			if r, err := c.RetrieveManifest(t.Context(), bytes.NewReader(manifest), int64(len(manifest)), api.RequestOptions{}); err != nil || r.ID != "r" {
				t.Fatalf("%s: %v, %v", name, r, err)
			}
		}
		if n := tries.Load(); n == 0 || n >= 3 {
			t.Errorf("%s: the bad server was tried %d times in 3 calls", name, n)
		}
	}
}

func TestARepeatCarriesTheSameID(t *testing.T) {
	ids := make(chan string, 10)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var in api.RetrieveNames
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			t.Error(err)
		}
		if ids <- in.ID; len(ids) == 1 {
			hangUp(w, r)
		}
		reply(http.StatusOK, "{}")(w, r)
	})
	if _, err := connect(t, client.Config{Servers: []string{url}}).RetrieveNames(t.Context(), []string{"/a"}, api.RequestOptions{}); err != nil {
		t.Fatal(err)
	}
	if first, second := <-ids, <-ids; first == "" || first != second {
		t.Errorf("ids %q and %q", first, second)
	}
}

// The timeout is an hour, so only the lease can make the drive move on.
func TestADriveLeavesAFrozenServerWithinItsLease(t *testing.T) {
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/claim") {
			reply(http.StatusOK, `{"mount": {"id": 1, "lease": "600ms"}}`)(w, r)
			return
		}
		frozen(t)(w, r)
	})
	second := serve(t, reply(http.StatusOK, `{"unload": true}`))
	c := connect(t, client.Config{Servers: []string{first, second}, Timeout: time.Hour})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if _, err := c.Claim(ctx, api.Claim{}); err != nil {
		t.Fatal(err)
	}
	if orders, err := c.Report(ctx, api.Report{Mount: 1, Wait: api.Duration(time.Hour)}); err != nil || !orders.Unload {
		t.Fatal(orders, err)
	}
}

func TestAShortDeadlineStillMovesOnForTheNextCall(t *testing.T) {
	c := connect(t, client.Config{Servers: []string{serve(t, frozen(t)), serve(t, reply(http.StatusOK, "{}"))}, Timeout: time.Hour})
	short, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := c.Ping(short); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	long, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if err := c.Ping(long); err != nil {
		t.Fatal(err)
	}
}

func TestErrorsKeepTheirKindAndOnlyUnavailableIsRepeated(t *testing.T) {
	for _, kind := range []api.Kind{api.ErrInvalid, api.ErrFenced, api.ErrUnauthenticated, api.ErrUnavailable, ""} {
		var tries atomic.Int64
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			tries.Add(1)
			reply(http.StatusTeapot, `{"detail": "the cause", "kind": "`+string(kind)+`"}`)(w, r)
		})
		err := connect(t, client.Config{Servers: []string{url, url}, RetryFor: 200 * time.Millisecond}).Ping(t.Context())
		if err == nil || api.KindOf(err) != kind || !strings.Contains(err.Error(), "the cause") {
			t.Errorf("%q came back as %q: %v", kind, api.KindOf(err), err)
		}
		if repeated := tries.Load() > 1; repeated != (kind == api.ErrUnavailable) {
			t.Errorf("%q was tried %d times", kind, tries.Load())
		}
	}
}

func TestWaitOutlastsAnOutage(t *testing.T) {
	var polls atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if polls.Add(1) < 4 {
			hangUp(w, r)
		}
		reply(http.StatusOK, `{"finished": "2026-01-01T00:00:00Z"}`)(w, r)
	})
	outages := 0
	r, err := connect(t, client.Config{Servers: []string{url}, RetryFor: -1}).Wait(t.Context(), "r", func(_ api.Request, err error) {
		if err != nil {
			outages++
		}
	})
	if err != nil || r.Finished.IsZero() || outages != 3 {
		t.Fatal(r, err, outages)
	}
}

func TestFilesPages(t *testing.T) {
	const total = api.MaxPage + 5
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(r.FormValue("from"))
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		var page []string
		for i := from; i < min(total, from+limit); i++ {
			page = append(page, `{"index":`+strconv.Itoa(i)+"}")
		}
		reply(http.StatusOK, "["+strings.Join(page, ",")+"]")(w, r)
	})
	c := connect(t, client.Config{Servers: []string{url}})
	for limit, want := range map[int]int{0: total, 3: 3, api.MaxPage + 1: api.MaxPage + 1, 2 * total: total} {
		got := 0
		for file, err := range c.Files(t.Context(), "r", api.FileFilter{Limit: limit}) {
			if err != nil || file.Index != got {
				t.Fatal(got, file, err)
			}
			got++
		}
		if got != want {
			t.Errorf("limit %d listed %d files, want %d", limit, got, want)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the token went to another server") })
	url := serve(t, http.RedirectHandler(other, http.StatusTemporaryRedirect).ServeHTTP)
	if err := connect(t, client.Config{Servers: []string{url}, Token: "secret"}).Ping(t.Context()); err == nil {
		t.Error("a redirect passed for success")
	}
}

func TestNewRefusesBadAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"tape.example:7420":         "not a URL",
		"http://tape.example":       "use https",
		"https://me:pw@tape.exampl": "no user",
	} {
		if _, err := client.New(client.Config{Servers: []string{address}}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "pw") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestFromEnvTrustsTheGivenAuthority(t *testing.T) {
	server := httptest.NewTLSServer(reply(http.StatusOK, "{}"))
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TAPEWEIR_SERVER", " "+server.URL+"/ ,")
	for _, file := range []string{"", ca} {
		t.Setenv("TAPEWEIR_CA", file)
		cfg, err := client.FromEnv()
		if err != nil {
			t.Fatal(err)
		}
		if err := connect(t, cfg).Ping(t.Context()); (err == nil) != (file == ca) {
			t.Errorf("TAPEWEIR_CA=%q: %v", file, err)
		}
	}
}

func TestLinksNothingOfTheServer(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	const module = "github.com/tapeweir/tapeweir/"
	ours := slices.DeleteFunc(strings.Fields(string(out)), func(p string) bool { return !strings.HasPrefix(p, module) })
	if !slices.Equal(ours, []string{module + "api", module + "internal/base/jobpack", module + "client"}) {
		t.Errorf("the client links %v", ours)
	}
}

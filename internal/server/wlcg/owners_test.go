package wlcg_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/daemon"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

func TestOneOwnerCannotStopTheOthers(t *testing.T) {
	cfg := daemon.Config{Drives: 1, OwnerLimits: core.Usage{Requests: 3, Files: 3, Pins: 2}}
	s := start(t, cfg, "statfs:DIR")
	user := s.Client(s.token)
	refused := func(mention string, names ...string) {
		t.Helper()
		if _, err := user.RetrieveNames(t.Context(), names, api.RequestOptions{}); !errors.Is(err, api.ErrLimit) || !strings.Contains(err.Error(), mention) {
			t.Fatalf("got %v, want a limit of %s", err, mention)
		}
	}
	refused("unfinished files", names[:4]...)
	s.awaitRequest(s.retrieve(user, "/vo/a"))
	testenv.Must(t, s.Admin.SetTape(t.Context(), api.Tape{VID: "V1", State: api.TapeDisabled}))
	refused("pinned", "/vo/b", "/vo/c")
	s.retrieve(user, "/vo/b")
	other := s.retrieve(s.Client(s.Token("other", api.RoleUser)), "/vo/b")
	s.retrieve(s.Admin, names...)

	if _, err := user.CancelOwner(t.Context(), "other"); !errors.Is(err, api.ErrForbidden) {
		t.Fatal(err)
	}
	if done, err := s.Admin.CancelOwner(t.Context(), "user"); err != nil || done != (api.Cancelled{Owner: "user", Files: 1, Pins: 1}) {
		t.Fatal(done, err)
	}
	if r, _ := s.Admin.Request(t.Context(), other); r.Files.Queued != 1 {
		t.Errorf("another owner's request is now %+v", r)
	}
	s.retrieve(user, "/vo/b")
	refused("requests", "/vo/c")
}

func TestOnlyAnAdminKeepsFilesForGood(t *testing.T) {
	s := start(t, daemon.Config{Drives: 1}, "statfs:DIR")
	const ask = `{"names": ["/vo/a"], "keep": true, "id": "kept"}`
	s.call(http.StatusForbidden, "POST /v1/retrieve/names", ask)
	s.call(http.StatusBadRequest, "POST /v1/retrieve/names", `{"names": ["/vo/a"], "pin": "1000h"}`)
	s.as(s.AdminToken).call(http.StatusOK, "POST /v1/retrieve/names", ask)
	s.awaitRequest("kept")
	_, err := s.Admin.Cancel(t.Context(), "kept")
	testenv.Must(t, err)
	s.expectKept("/vo/a")
}

func TestAnUnknownGroupIsPointedOut(t *testing.T) {
	s := start(t, daemon.Config{}, "statfs:DIR")
	if reply, _ := s.as(s.AdminToken).call(http.StatusOK, "POST /v1/retrieve/names", `{"names": ["/vo/a"], "group": "nosuch"}`); !strings.Contains(reply, "no group nosuch") {
		t.Error(reply)
	}
}

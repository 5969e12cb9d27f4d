package server_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/daemon"
	"github.com/tapeweir/tapeweir/internal/server/auth"
	"github.com/tapeweir/tapeweir/internal/server/auth/authtest"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

func TestActionsAreRecordedWithoutSecrets(t *testing.T) {
	s, ctx := start(t, daemon.Config{}), t.Context()
	secret := must(s.Admin.CreateToken(ctx, api.Token{Name: "ops", Role: api.RoleAdmin}))(t)
	s.do(secret, "POST /v1/disksystems", `{"name":"eos","regexp":"^root:","freeSpace":"unlimited","root":"ROOT://eos.invalid//a?authz=hush&b=\"hush"}`)
	s.do(secret, "DELETE /v1/policies/none", "")
	s.do(secret, "POST /v1/config", `{"groups":[{"name":"g"}],"dryRun":true}`)
	s.do(secret, "POST /v1/catalog/lookup", `{"names":["/vo/a"]}`)
	actions := must(s.Admin.PastActions(ctx, api.HistoryFilter{}))(t)
	var calls []string
	for _, a := range actions {
		calls = append(calls, a.Who+" "+a.Call)
	}
	if got := strings.Join(calls, ", "); got != "ops POST /v1/disksystems, admin POST /v1/tokens, admin POST /v1/catalog/import, admin POST /v1/disksystems" {
		t.Fatal(got)
	}
	if !strings.HasSuffix(actions[0].Detail, `"root":"ROOT://eos.invalid//a?..."}`) || !strings.HasSuffix(actions[1].Detail, `"sha256":"..."}`) {
		t.Errorf("%+v", actions[:2])
	}
}

func TestAUserSeesOnlyTheirOwnPastRequests(t *testing.T) {
	s, ctx := start(t, daemon.Config{}), t.Context()
	secret := must(s.Admin.CreateToken(ctx, api.Token{Name: "u", Role: api.RoleUser}))(t)
	for id, token := range map[string]string{"mine": secret, "theirs": s.AdminToken} {
		s.do(token, "POST /v1/retrieve/names", `{"prefix":"/vo","id":"`+id+`"}`)
		s.do(token, "POST /v1/requests/"+id+"/cancel", "")
	}
	for query, want := range map[string]int{"": 1, "?who=admin": 0, "?id=theirs": 0} {
		if _, reply := s.do(secret, "GET /v1/history/requests"+query, ""); strings.Count(reply, `"cancelled":2`) != want || strings.Contains(reply, "theirs") {
			t.Errorf("%s: %s", query, reply)
		}
	}
}

func TestAConfinedTokenBrowsesOnlyItsOwnFolders(t *testing.T) {
	issuer := authtest.NewIssuer(t)
	s := start(t, daemon.Config{Issuers: []auth.Issuer{{URL: issuer.URL, Prefix: "/"}}})
	token := issuer.Token(authtest.Fields{"scope": "storage.stage:/vo/b"})
	for call, want := range map[string]string{
		"GET /v1/catalog/ls?limit=1":            `{"entries":[{"name":"/vo/","size":0}]}`,
		"GET /v1/catalog/ls?folder=/vo&limit=1": `{"entries":[{"name":"/vo/b","size":20,"tapes":["V1"]}]}`,
		"GET /v1/catalog/ls?folder=/other":      "outside the scope",
		"GET /v1/catalog/du?folder=/vo":         "outside the scope",
	} {
		if _, reply := s.do(token, call, ""); !strings.Contains(reply, want) {
			t.Errorf("%s: %s", call, reply)
		}
	}
	if _, reply := s.do(token, "POST /v1/retrieve/names", `{"glob":"/vo/*"}`); !strings.Contains(reply, `folder \"/vo/\" is outside the scope`) {
		t.Error(reply)
	}
}

func TestAReadingThatNeverMovesIsDoubted(t *testing.T) {
	scripts, ctx := t.TempDir(), t.Context()
	answer := func(free string) {
		name := filepath.Join(scripts, "answer")
		testenv.Must(t, errors.Join(os.WriteFile(name+".new", []byte(`{"freeSpace":`+free+"}"), 0o600), os.Rename(name+".new", name)))
	}
	answer("271000000000")
	testenv.Must(t, os.WriteFile(filepath.Join(scripts, "df"), []byte("#!/bin/sh\ncat \"${0%df}answer\"\n"), 0o700))
	s := start(t, daemon.Config{Scripts: scripts, BatchBytes: 1e11})
	must(s.Admin.SetDiskSystem(ctx, api.DiskSystemSpec{
		Name: "buffer", FreeSpace: new("script:df"), KeepFree: new(int64(0)), OtherWriters: new(int64(0)), Replication: new(1.0),
		ReportDelay: new(api.Duration(0)), Refresh: new(api.Duration(200 * time.Millisecond)),
	}))(t)
	await := func(holds func(api.DiskSystemStatus) bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
			if d := must(s.Admin.Status(ctx, 0))(t).DiskSystems[0]; holds(d) {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("%+v", d)
			}
		}
	}
	await(func(d api.DiskSystemStatus) bool { return d.Room > 0 && d.Doubt == "" })
	must(s.Admin.Retrieve(ctx, []api.File{{VID: "V1", Path: "a", Size: 20e9, Dest: s.buffer + "/a"}}, api.RequestOptions{}))(t)
	await(func(d api.DiskSystemStatus) bool {
		testenv.Must(t, s.finishAll(api.Agent{Drive: "d", Run: "r"}))
		return strings.Contains(d.Doubt, "stayed at exactly 271 GB while 20 GB landed")
	})
	answer("251000000000")
	await(func(d api.DiskSystemStatus) bool { return d.Doubt == "" })
}

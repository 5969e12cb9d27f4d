package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tapeweir/tapeweir/api"
)

// maxDetail is the most of a call's body that its record keeps.
const maxDetail = 1000

var (
	// notAnAction matches the calls that only read, and those that are recorded as requests.
	notAnAction = regexp.MustCompile(`^GET |^POST /v1/(match|catalog/lookup|repack|retrieve/.*|plan.*|requests/\{id\}/retry)$`)
	dryRun      = regexp.MustCompile(`"[dD]ryRun":true`)
	// secrets matches the hash of a token, and the query of a URL.
	secrets = regexp.MustCompile(`("sha256":"|(?i:roots?|https?)://[^"?]*\?)(?:[^"\\]|\\.)*`)
)

// recorded makes a handler enter the history when an admin's call of it succeeds.
// Every route that may change the site is, unless it is listed as no action.
func recorded[In, Out any](rt route, handler func(context.Context, call, *In) (Out, error)) func(context.Context, call, *In) (Out, error) {
	if notAnAction.MatchString(rt.pattern) || slices.Equal(rt.access, Drives) {
		return handler
	}
	return func(ctx context.Context, c call, in *In) (Out, error) {
		out, err := handler(ctx, c, in)
		if err != nil || c.caller.Role != api.RoleAdmin {
			return out, err
		}
		if detail := detailOf(in); !dryRun.MatchString(detail) {
			if changes, ok := any(out).([]api.ConfigChange); ok {
				detail = detailOf(changes)
			}
			c.server.recordAction(ctx, c, rt.summary, detail)
		}
		return out, nil
	}
}

// detailOf returns a call's input as JSON: only its body, if it has nothing else.
func detailOf[In any](in In) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(in) // It came from JSON.
	detail := strings.TrimSpace(text.String())
	if inner, ok := strings.CutPrefix(detail, `{"Body":`); ok && json.Valid([]byte(inner[:len(inner)-1])) {
		detail = inner[:len(inner)-1]
	}
	return secrets.ReplaceAllString(detail, "$1...")
}

// recordAction cannot fail the call, whose change has been made. If the store
// takes no record, the log keeps it.
func (s *Server) recordAction(ctx context.Context, c call, action, detail string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	record := api.ActionRecord{
		ID: rand.Text(), At: time.Now(), Who: c.caller.Name, Action: action,
		Call: c.Method + " " + c.URL.EscapedPath(), Detail: strings.ToValidUTF8(detail[:min(len(detail), maxDetail)], ""),
	}
	if err := s.scheduler.RecordAction(ctx, record); err != nil {
		s.log.Warn("an action is missing from the history", "who", record.Who, "call", record.Call, "detail", record.Detail, "error", err)
	}
}

package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/goccy/go-json"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/base/jobpack"
	"github.com/tapeweir/tapeweir/internal/server/auth"
)

const bearerScheme = "bearer"

// huma takes the shape of errors from variables of its package.
func init() {
	huma.NewError = func(int, string, ...error) huma.StatusError { return &problem{} }
	huma.NewErrorWithContext = func(ctx huma.Context, status int, message string, errs ...error) huma.StatusError {
		r, w := humago.Unwrap(ctx)
		c := callOf(r.Context())
		return c.server.problemOf(w, r, c.caller, causeOf(status, message, errs))
	}
}

// causeOf returns the handler's own error, or what huma found wrong with the input.
func causeOf(status int, message string, errs []error) error {
	if len(errs) == 0 {
		return api.ErrInvalid.Errorf("%s", message)
	}
	// A detail's own text repeats the value, which may hold a secret.
	if detail, ok := errors.AsType[*huma.ErrorDetail](errs[0]); ok && status != http.StatusInternalServerError {
		return api.ErrInvalid.Errorf("%.100s: %.500s", detail.Location, detail.Message)
	}
	return errs[0]
}

func newHuma() huma.API {
	return huma.NewAPI(huma.Config{DefaultFormat: jsonType, OpenAPI: &huma.OpenAPI{
		Info: &huma.Info{
			Title: "Tapeweir", Version: "1",
			Description: "Sizes are bytes, rates are bytes a second, and durations are text such as 15m.",
		},
		Components: &huma.Components{SecuritySchemes: map[string]*huma.SecurityScheme{bearerScheme: {Type: "http", Scheme: "bearer"}}},
	}}, nil)
}

// gated is huma for one route. It mounts the route behind the gate, and speaks
// JSON whatever a call's headers say, since curl labels any body as a form.
type gated struct {
	huma.API
	http.Handler
	server *Server
	route  route
}

type callKey struct{}

func callOf(ctx context.Context) call {
	c, _ := ctx.Value(callKey{}).(call)
	return c
}

func (s *Server) humaFor(rt route) gated { return gated{s.huma, s.mux, s, rt} }

func (g gated) Adapter() huma.Adapter { return g }

func (g gated) Handle(op *huma.Operation, handler func(huma.Context)) {
	rt := g.route
	g.server.Mount(Endpoint{
		Pattern: rt.pattern, Access: rt.access, MaxBody: cmp.Or(rt.maxBody, smallBody), Timeout: rt.timeout,
		Handler: func(w http.ResponseWriter, r *http.Request, caller auth.Identity) error {
			if err := checkQuery(r.URL.RawQuery); err != nil {
				return err
			}
			if op.RequestBody != nil && rt.upload == nil {
				data, err := g.server.ReadJSON(r)
				if err != nil {
					return err
				}
				r.Body = io.NopCloser(bytes.NewReader(data))
			}
			handler(humago.NewContext(op, r.WithContext(context.WithValue(r.Context(), callKey{}, call{r, caller, g.server})), w))
			return nil
		},
	})
}

func (g gated) Negotiate(accept string) (string, error) {
	if g.route.packs && accept == jobpack.MediaType {
		return accept, nil
	}
	return jsonType, nil
}

func (gated) Marshal(w io.Writer, contentType string, value any) error {
	var jobs []api.Job
	if contentType == jobpack.MediaType {
		value, jobs = withoutJobs(value)
	}
	text, err := json.MarshalWithOption(value, json.DisableHTMLEscape())
	if len(jobs) > 0 {
		text = jobpack.Append(append(text, '\n'), jobs)
	}
	_, _ = w.Write(text) // A client that has gone cannot be told.
	return err
}

func withoutJobs(reply any) (_ any, jobs []api.Job) {
	switch r := reply.(type) {
	case api.Orders:
		jobs, r.Jobs = r.Jobs, nil
		return r, jobs
	case api.Work:
		if r.Mount != nil {
			jobs, r.Mount.Jobs = r.Mount.Jobs, nil
		}
	}
	return reply, jobs
}

func (g gated) Unmarshal(_ string, data []byte, into any) error {
	return g.route.checking.decode(data, into)
}

// checkQuery refuses what huma would drop in silence.
func checkQuery(raw string) error {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return api.ErrInvalid.Errorf("query: %v", err)
	}
	for name, given := range values {
		if !utf8.ValidString(given[0]) {
			return api.ErrInvalid.Errorf("query parameter %.50q is not UTF-8", name)
		}
		if len(given) > 1 {
			return api.ErrInvalid.Errorf("query parameter %.50q is repeated", name)
		}
	}
	return nil
}

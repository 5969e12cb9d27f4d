package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/server/auth"
)

// route describes an endpoint of the API, for the gate and for the OpenAPI
// document alike.
type route struct {
	pattern string
	access  Access
	summary string
	// checking says how a JSON body is read.
	checking checking
	// upload lists the media types of a body that the handler streams itself.
	upload []string
	// packs is true if a caller may ask for the jobs in the reply to be packed.
	packs bool
	// maxBody is 0 for smallBody.
	maxBody int64
	timeout time.Duration
}

func admin(pattern, summary string) route {
	return route{pattern: pattern, access: Admins, summary: summary}
}

func user(pattern, summary string) route {
	return route{pattern: pattern, access: Users, summary: summary}
}

// untimed lifts the timeout of a route whose work is bulky, or waits for a probe.
func untimed(rt route) route {
	rt.timeout = NoTimeout
	return rt
}

// The usual inputs. Any other is a struct with huma's path and query tags.
type (
	// none is also the result of a call that answers 204.
	none        struct{}
	body[T any] struct{ Body T }
	// ByName is the input of a path with {name}.
	ByName struct {
		Name string `path:"name"`
	}
)

// call is a request that has passed the gate.
type call struct {
	*http.Request
	caller auth.Identity
	server *Server
}

// handle mounts and documents a route that answers with Out in JSON.
func handle[In, Out any](s *Server, rt route, handler func(context.Context, call, *In) (Out, error)) {
	handler = recorded(rt, handler)
	if _, empty := any(*new(Out)).(none); empty {
		huma.Register(s.humaFor(rt), rt.operation(), func(ctx context.Context, in *In) (*none, error) {
			_, err := handler(ctx, callOf(ctx), in)
			return nil, err
		})
		return
	}
	huma.Register(s.humaFor(rt), rt.operation(), func(ctx context.Context, in *In) (*body[Out], error) {
		out, err := handler(ctx, callOf(ctx), in)
		return &body[Out]{out}, err
	})
}

func (rt route) operation() huma.Operation {
	method, path, _ := strings.Cut(rt.pattern, " ")
	op := huma.Operation{
		Method: method, Path: path, Summary: rt.summary, OperationID: huma.GenerateOperationID(method, path, none{}),
		RejectUnknownQueryParameters: true, SkipValidateBody: rt.checking != bySchema,
		MaxBodyBytes: -1, BodyReadTimeout: -1, // The gate bounds both.
	}
	if !slices.Equal(rt.access, Public) {
		op.Description = fmt.Sprintf("Roles: %v.", rt.access)
		op.Security = []map[string][]string{{bearerScheme: {}}}
	}
	if rt.upload != nil {
		op.RequestBody = &huma.RequestBody{Required: true, Content: content(rt.upload...)}
	}
	return op
}

func content(mediaTypes ...string) map[string]*huma.MediaType {
	content := make(map[string]*huma.MediaType)
	for _, mediaType := range mediaTypes {
		content[mediaType] = &huma.MediaType{}
	}
	return content
}

// The adapters below make handlers of the scheduler's methods.

func answer[In, Out any](f func(context.Context, In) (Out, error)) func(context.Context, call, *body[In]) (Out, error) {
	return func(ctx context.Context, _ call, in *body[In]) (Out, error) { return f(ctx, in.Body) }
}

func apply[In any](f func(context.Context, In) error) func(context.Context, call, *body[In]) (none, error) {
	return func(ctx context.Context, _ call, in *body[In]) (none, error) { return none{}, f(ctx, in.Body) }
}

func applyToName(f func(context.Context, string) error) func(context.Context, call, *ByName) (none, error) {
	return func(ctx context.Context, _ call, in *ByName) (none, error) { return none{}, f(ctx, in.Name) }
}

func list[T any](f func(context.Context) ([]T, error)) func(context.Context, call, *none) ([]T, error) {
	return func(ctx context.Context, _ call, _ *none) ([]T, error) {
		items, err := f(ctx)
		return orEmpty(items), err
	}
}

// orEmpty makes a list [] in JSON rather than null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// pageLimit reads a limit for which 0 means as many as allowed.
func pageLimit(limit int) int { return min(cmp.Or(limit, api.MaxPage), api.MaxPage) }

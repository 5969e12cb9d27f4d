package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/goccy/go-json"

	"github.com/tapeweir/tapeweir/api"
)

// call is one API call, ready to be sent any number of times.
type call struct {
	method string
	// target is the path and the query.
	target string
	// The body is size bytes of json, or else of file.
	json []byte
	file io.ReaderAt
	size int64
	// accept is the Accept header, if any.
	accept []string
	// into takes a successful reply as it arrives, in place of memory.
	into io.Writer
	// hold is how long the server may take beyond its usual time.
	hold time.Duration
	// patience is 0 for the client's timeout, or a shorter one.
	patience time.Duration
}

// none is the reply of a call that has no result.
type none struct{}

func get[Out any](ctx context.Context, c *Client, target string) (Out, error) {
	return fetch[Out](ctx, c, call{method: http.MethodGet, target: target})
}

func remove(ctx context.Context, c *Client, target string) error {
	return errorOf(fetch[none](ctx, c, call{method: http.MethodDelete, target: target}))
}

func post[Out, In any](ctx context.Context, c *Client, target string, in In) (Out, error) {
	return send[Out](ctx, c, call{method: http.MethodPost, target: target}, in)
}

func send[Out, In any](ctx context.Context, c *Client, cl call, in In) (out Out, err error) {
	if cl, err = withBody(cl, in); err != nil {
		return out, err
	}
	return fetch[Out](ctx, c, cl)
}

func withBody[In any](cl call, in In) (_ call, err error) {
	cl.json, err = json.MarshalWithOption(in, json.DisableHTMLEscape())
	cl.size = int64(len(cl.json))
	return cl, err
}

func fetch[Out any](ctx context.Context, c *Client, cl call) (out Out, err error) {
	reply, err := c.do(ctx, cl)
	if err != nil || len(reply) == 0 {
		return out, err
	}
	return decode[Out](reply)
}

func decode[Out any](reply []byte) (out Out, _ error) {
	if err := json.Unmarshal(reply, &out); err != nil {
		return out, fmt.Errorf("the reply is not from a Tapeweir server: %w", err)
	}
	return out, nil
}

func errorOf(_ none, err error) error { return err }

// do repeats cl, round after round of the servers, until one answers.
func (c *Client) do(ctx context.Context, cl call) ([]byte, error) {
	if cl.patience == 0 {
		cl.patience = c.timeout
	}
	giveUp := time.Now().Add(c.retryFor)
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond, MaxInterval: time.Second,
		Multiplier: 2, RandomizationFactor: 0.5,
	}
	for {
		reply, err := c.round(ctx, cl)
		if !errors.Is(err, api.ErrUnavailable) {
			return reply, err
		}
		pause := pauses.NextBackOff()
		if time.Until(giveUp) < pause {
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), err)
		}
		// If every server seems frozen, they are more likely all slow.
		cl.patience = min(2*cl.patience, c.timeout)
	}
}

// round tries each server once, starting with the one that answered last.
func (c *Client) round(ctx context.Context, cl call) ([]byte, error) {
	var failures []error
	count, first := int64(len(c.servers)), c.current.Load()
	for i := range count {
		at := (first + i) % count
		reply, err := c.attempt(ctx, c.servers[at], cl)
		if !errors.Is(err, api.ErrUnavailable) && !errors.Is(err, context.DeadlineExceeded) {
			return reply, err
		}
		// A caller's deadline counts too, or one that is shorter than the
		// patience would never get past a frozen server.
		c.current.CompareAndSwap(at, (at+1)%count)
		failures = append(failures, err)
		if ctx.Err() != nil {
			break
		}
	}
	return nil, errors.Join(failures...)
}

// segment makes any name one segment of a path, even "..".
func segment(name string) string {
	return strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
}

// withQuery appends the pairs of key and value whose value is not empty.
func withQuery(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

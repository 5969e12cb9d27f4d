package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/goccy/go-json"

	"github.com/tapeweir/tapeweir/api"
)

const (
	// workRate is the slowest pace, in bytes a second, at which a server is
	// expected to work through a body once it has received it.
	workRate = 1 << 20
	// smallBody fits a socket's buffer, so there is no progress to watch.
	smallBody = 64 << 10
	// maxReply is far above the longest reply, the status of every queue.
	maxReply = 512 << 20
)

var (
	errSilent = errors.New("no answer in time")
	jsonType  = []string{"application/json"}
)

// replyBuffers spare a reply of unknown length from growing step by step.
var replyBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// attempt sends cl to one server. It gives up when the server makes no
// progress for a while, however long the whole call takes.
func (c *Client) attempt(ctx context.Context, server string, cl call) ([]byte, error) {
	attemptCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(cl.timeToAnswer(), func() { cancel(errSilent) })
	defer watchdog.Stop()

	req, err := c.newRequest(attemptCtx, server, cl, watchdog)
	if err != nil {
		return nil, err
	}
	status, reply, err := c.exchange(req, cl.into, func() { watchdog.Reset(cl.patience) })
	switch _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case err == nil && status/100 == 2:
		return reply, nil
	case err == nil:
		return nil, refusal(server, status, reply)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case status == http.StatusOK && cl.into != nil: // part was written, so it cannot be repeated
		return nil, fmt.Errorf("the reply of %s broke off: %w", server, err)
	case untrusted && len(c.servers) == 1:
		return nil, fmt.Errorf("%s: %w", server, err)
	}
	return nil, api.ErrUnavailable.Errorf("cannot reach %s: %v", server, err)
}

// timeToAnswer is how long a server may be silent once it has the whole call.
func (cl call) timeToAnswer() time.Duration {
	return cl.patience + cl.hold + time.Duration(float64(cl.size)/workRate*float64(time.Second))
}

func (c *Client) newRequest(ctx context.Context, server string, cl call, watchdog *time.Timer) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, cl.method, server+cl.target, cl.open(watchdog))
	if err != nil {
		return nil, err
	}
	req.ContentLength = cl.size
	req.Header["Authorization"] = c.authorization
	req.Header["Accept"] = cl.accept
	if cl.json != nil {
		req.Header["Content-Type"] = jsonType
	}
	return req, nil
}

// open returns the body from its start.
func (cl call) open(watchdog *time.Timer) io.Reader {
	var body io.Reader = bytes.NewReader(cl.json)
	if cl.file != nil && cl.size > 0 {
		body = io.NewSectionReader(cl.file, 0, cl.size)
	}
	if cl.size <= smallBody {
		return body
	}
	unsent := cl.size
	return progressReader{body, func(n int) {
		if unsent -= int64(n); unsent > 0 {
			watchdog.Reset(cl.patience + cl.hold)
		} else {
			watchdog.Reset(cl.timeToAnswer())
		}
	}}
}

// exchange follows no redirect, so the token goes to the given server only.
func (c *Client) exchange(req *http.Request, into io.Writer, alive func()) (status int, reply []byte, err error) {
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, resp.Body.Close()) }()
	if into != nil && resp.StatusCode == http.StatusOK {
		_, err = io.Copy(into, progressReader{resp.Body, func(int) { alive() }})
		return resp.StatusCode, nil, err
	}
	buf, _ := replyBuffers.Get().(*bytes.Buffer)
	defer replyBuffers.Put(buf)
	buf.Reset()
	_, err = buf.ReadFrom(progressReader{io.LimitReader(resp.Body, maxReply), func(int) { alive() }})
	return resp.StatusCode, bytes.Clone(buf.Bytes()), err
}

type progressReader struct {
	io.Reader
	progress func(n int)
}

func (r progressReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.progress(n)
	return n, err
}

// refusal turns a reply other than success into an error.
func refusal(server string, status int, reply []byte) error {
	var problem api.Problem
	if json.Unmarshal(reply, &problem) == nil && problem.Detail != "" {
		if problem.Kind == "" {
			return errors.New(problem.Detail)
		}
		return &api.Error{Kind: problem.Kind, Message: problem.Detail}
	}
	// Something else answered, such as a proxy.
	switch status {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, http.StatusTooManyRequests:
		return api.ErrUnavailable.Errorf("%s answered %d %s", server, status, http.StatusText(status))
	}
	return fmt.Errorf("%s answered %d %s: %.100q", server, status, http.StatusText(status), bytes.TrimSpace(reply))
}

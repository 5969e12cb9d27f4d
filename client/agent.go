package client

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/base/jobpack"
)

// leaseShare is the part of a lease that a drive's call may spend held by a
// server, and again waiting for a frozen one. A drive renews after about a
// third of its lease, so it still has time to reach another server.
const leaseShare = 6

// Knock asks whether a drive has an agent. It and the other calls of an agent
// need the drive or admin role.
func (c *Client) Knock(ctx context.Context, knock api.Knock) (api.Vacancy, error) {
	return send[api.Vacancy](ctx, c, c.agentCall("knock", 0), knock)
}

// Register announces a drive's agent.
func (c *Client) Register(ctx context.Context, registration api.Registration) error {
	return errorOf(send[none](ctx, c, c.agentCall("register", 0), registration))
}

// Claim asks for a tape to mount.
func (c *Client) Claim(ctx context.Context, claim api.Claim) (api.Work, error) {
	work, jobs, err := askForJobs[api.Work](ctx, c, c.agentCall("claim", claim.Wait), claim)
	if work.Mount != nil {
		work.Mount.Jobs = either(jobs, work.Mount.Jobs)
		c.lease.Store(int64(work.Mount.Lease))
	}
	return work, err
}

// Report renews a mount's lease, ends jobs and may ask for more.
func (c *Client) Report(ctx context.Context, report api.Report) (api.Orders, error) {
	if share := c.shareOfLease(); share > 0 {
		report.Wait = min(report.Wait, api.Duration(share))
	}
	orders, jobs, err := askForJobs[api.Orders](ctx, c, c.agentCall("report", report.Wait), report)
	orders.Jobs = either(jobs, orders.Jobs)
	return orders, err
}

// askForJobs is send for a reply whose jobs may follow it in packed form.
func askForJobs[Out, In any](ctx context.Context, c *Client, cl call, in In) (out Out, jobs []api.Job, err error) {
	cl.accept = []string{jobpack.MediaType}
	if cl, err = withBody(cl, in); err != nil {
		return out, nil, err
	}
	reply, err := c.do(ctx, cl)
	reply, packed, _ := bytes.Cut(reply, []byte{'\n'})
	if err == nil && len(packed) > 0 {
		jobs, err = jobpack.Read(string(packed))
	}
	if err != nil {
		return out, nil, err
	}
	out, err = decode[Out](reply)
	return out, jobs, err
}

func either(packed, plain []api.Job) []api.Job {
	if packed != nil {
		return packed
	}
	return plain
}

// Survey asks which parts of a mounted tape are wanted.
func (c *Client) Survey(ctx context.Context, survey api.Survey) (api.Tour, error) {
	return send[api.Tour](ctx, c, c.agentCall("survey", 0), survey)
}

// Release ends a mount.
func (c *Client) Release(ctx context.Context, release api.Release) error {
	return errorOf(send[none](ctx, c, c.agentCall("release", 0), release))
}

// Swept acknowledges a sweep.
func (c *Client) Swept(ctx context.Context, swept api.Swept) error {
	return errorOf(send[none](ctx, c, c.agentCall("swept", 0), swept))
}

// TakeStock tells of tapes that a drive's robot has.
func (c *Client) TakeStock(ctx context.Context, inventory api.Inventory) error {
	return errorOf(send[none](ctx, c, c.agentCall("inventory", 0), inventory))
}

// Leave says that an agent has stopped.
func (c *Client) Leave(ctx context.Context, agent api.Agent) error {
	return errorOf(send[none](ctx, c, c.agentCall("leave", 0), agent))
}

func (c *Client) agentCall(name string, wait api.Duration) call {
	return call{method: http.MethodPost, target: "/v1/agent/" + name, hold: time.Duration(wait), patience: c.shareOfLease()}
}

// shareOfLease is 0 if no lease is known, or if there is no other server to
// hurry to.
func (c *Client) shareOfLease() time.Duration {
	if len(c.servers) == 1 {
		return 0
	}
	return min(time.Duration(c.lease.Load())/leaseShare, c.timeout)
}

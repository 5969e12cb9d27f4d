package server

import (
	"context"

	"github.com/tapeweir/tapeweir/api"
)

func (s *Server) mountAgent() {
	agent := func(name, summary string) route {
		return route{
			pattern: "POST /v1/agent/" + name, access: Drives, summary: summary,
			checking: lenient, packs: true, maxBody: listBody, timeout: maxHold + callTimeout,
		}
	}
	handle(s, agent("knock", "Ask whether a drive has an agent"),
		forDrive(answer(s.scheduler.Knock), func(in api.Knock) string { return in.Drive }))
	handle(s, agent("register", "Announce a drive's agent"),
		forDrive(apply(s.scheduler.Register), func(in api.Registration) string { return in.Drive }))
	handle(s, agent("claim", "Ask for a tape to mount"),
		forDrive(answer(s.claim), func(in api.Claim) string { return in.Drive }))
	handle(s, agent("report", "Renew a lease, end jobs and ask for more"),
		forDrive(answer(s.report), func(in api.Report) string { return in.Drive }))
	handle(s, agent("survey", "Ask which parts of a mounted tape are wanted"),
		forDrive(answer(s.scheduler.Survey), func(in api.Survey) string { return in.Drive }))
	handle(s, agent("release", "End a mount"),
		forDrive(apply(s.scheduler.Release), func(in api.Release) string { return in.Drive }))
	handle(s, agent("leave", "Say that an agent has stopped"),
		forDrive(apply(s.scheduler.Leave), func(in api.Agent) string { return in.Drive }))
	handle(s, agent("inventory", "Tell of the tapes in a drive's robot"),
		forDrive(apply(s.scheduler.TakeStock), func(in api.Inventory) string { return in.Drive }))
	// Any drive sweeps after any other.
	handle(s, agent("swept", "Acknowledge a sweep"), apply(s.scheduler.Swept))
}

// forDrive makes a handler that runs only for a drive that the token covers.
func forDrive[In, Out any](f func(context.Context, call, *body[In]) (Out, error), drive func(In) string) func(context.Context, call, *body[In]) (Out, error) {
	return func(ctx context.Context, c call, in *body[In]) (out Out, err error) {
		if err := checkDrive(c, drive(in.Body)); err != nil {
			return out, err
		}
		return f(ctx, c, in)
	}
}

func checkDrive(c call, drive string) error {
	if !c.caller.ActsFor(drive) {
		return api.ErrForbidden.Errorf("the token %s is not for drive %.100q", c.caller.Name, drive)
	}
	return nil
}

func (s *Server) claim(ctx context.Context, claim api.Claim) (api.Work, error) {
	claim.Wait = min(claim.Wait, api.Duration(maxHold))
	return s.scheduler.Claim(ctx, claim)
}

func (s *Server) report(ctx context.Context, report api.Report) (api.Orders, error) {
	report.Wait = min(report.Wait, api.Duration(maxHold))
	return s.scheduler.Report(ctx, report)
}

package requests

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/access"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/core/staging"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/input/dest"
	"github.com/tapeweir/tapeweir/internal/store/body"
)

// ErrRerouted means that the disk systems changed while a request was prepared.
// It is to be routed again.
var ErrRerouted = errors.New("the disk systems changed")

// Proposal is a request whose body is stored, and that awaits its commit.
type Proposal struct {
	// RequestOptions have an ID and a group. Without a policy, the group and
	// Activities choose one.
	api.RequestOptions
	Activities []string
	Owner      string
	// Admin exempts the owner from the limits of an owner.
	Admin bool
	// Refusal, if set, is the answer unless the request exists already.
	Refusal error
	// Intake has been sorted.
	Intake *Intake
	Body   body.Ref
	// Found holds the files that were found on disk.
	Found map[body.Handle]staging.Found
}

// Submit queues all the files of a request, or none. A repeated id must stand for
// the same work, and then changes nothing.
func Submit(t *core.Tx, p *Proposal) (api.Request, error) {
	in := p.Intake
	r := state.Request{
		ID: p.ID, Owner: p.Owner, Policy: p.Policy, Group: p.Group, Body: p.Body, Action: in.action,
		Files: in.files, Bytes: in.bytes, Digest: in.digest, Pinned: in.pinned, Copies: in.copies,
	}
	if r.Policy == "" {
		r.Policy = access.PolicyOf(t, r.Group, p.Activities)
	}
	if old, ok := t.RequestByID(r.ID); ok {
		if old.Digest != r.Digest || old.Owner != r.Owner || cmp.Or(old.FirstPolicy, old.Policy) != r.Policy || old.Group != r.Group {
			return api.Request{}, api.ErrConflict.Errorf("the id %s belongs to another request", r.ID)
		}
		return ActiveJobs(t).Progress(old).Describe(), nil
	}
	if err := admit(t, p, &r); err != nil {
		return api.Request{}, err
	}
	for r.Number = queue.RequestAt(t.Now); ; r.Number++ {
		if _, taken := t.Requests.Get(r.Number); !taken {
			break
		}
	}
	pinned := t.PinnedBytes(r.Group)
	t.Requests.Put(r.Number, &r)
	p.enqueue(t, &r)
	if err := checkQuota(t, r.Group, pinned); err != nil {
		return api.Request{}, err
	}
	now, _ := t.Requests.Get(r.Number)
	answer := describe(now, 0)
	if p.Admin && !access.KnowsGroup(t, r.Group) {
		answer.Notice = "no group " + r.Group + " has been set and no token names it, so it has no cap and a share of 1"
	}
	return answer, nil
}

func admit(t *core.Tx, p *Proposal, r *state.Request) error {
	switch {
	case p.Refusal != nil:
		return p.Refusal
	case r.Files == 0:
		return api.ErrInvalid.Errorf("the request has no files")
	case t.Config.Get().Revision != p.Intake.layout.Revision:
		return ErrRerouted
	case !access.HasPolicy(t, r.Policy):
		return api.ErrInvalid.Errorf("there is no mount policy %s", dest.Quote(r.Policy))
	}
	return checkLimits(t, r, p.Admin)
}

func (p *Proposal) enqueue(t *core.Tx, r *state.Request) {
	var ends Endings
	spreads := spreads{request: r, tapes: len(p.Intake.tapes), files: p.Intake.files}
	index := uint32(0)
	for _, tape := range p.Intake.tapes {
		for _, it := range tape.items {
			pointer := queue.Pointer{Request: r.Number, Index: index, Fseq: it.fseq, Block: it.block, Size: it.size, Key: it.key}
			index++
			if tape.vid == "" {
				ends.Add(pointer, state.Failed, p.Intake.problems[it.handle])
			} else if found, ok := p.Found[it.handle]; ok && staging.Serve(t, r, found) {
				ends.Add(pointer, state.Done, "")
			} else {
				spreads.add(t, it.tag, tape.vid, pointer)
			}
		}
	}
	spreads.commit(t)
	ends.Commit(t)
}

// spreadFiles is about the most files in one change that enqueues a request.
const spreadFiles = 4096

// spreads gathers the pointers of a new request, which come tape by tape.
type spreads struct {
	request *state.Request
	// tapes and files count those of the request.
	tapes, files int
	// list has one for each disk system.
	list []state.Spread
}

func (s *spreads) add(t *core.Tx, tag admission.Tag, vid string, p queue.Pointer) {
	i := slices.IndexFunc(s.list, func(sp state.Spread) bool { return sp.Lane.Tag == tag })
	if i < 0 {
		n := min(s.tapes, spreadFiles)
		i, s.list = len(s.list), append(s.list, state.Spread{
			Lane: s.request.Lane(tag),
			VIDs: make([]string, 0, n), Ends: make([]int, 0, n), Pointers: make([]queue.Pointer, 0, min(s.files, spreadFiles)),
		})
	}
	sp := &s.list[i]
	if len(sp.Pointers) >= spreadFiles && sp.VIDs[len(sp.VIDs)-1] != vid {
		t.EnqueueAll(sp)
		sp.VIDs, sp.Ends, sp.Pointers = sp.VIDs[:0], sp.Ends[:0], sp.Pointers[:0]
	}
	sp.Add(vid, p)
}

func (s *spreads) commit(t *core.Tx) {
	for i := range s.list {
		t.EnqueueAll(&s.list[i])
	}
}

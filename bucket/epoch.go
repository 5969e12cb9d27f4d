package bucket

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tapeweir/tapeweir/kv"
)

// Purging a path resets its version numbers and node versions, so a commit
// built before a purge could pass its checks after it. An epoch rules that
// out: it is a node with a random name that lives from one purge to the next,
// and every commit starts by checking that it exists.

// epochFormat is the version of epochs and marks: of all that writers and
// collectors must agree on.
const epochFormat = 1

func newToken() string { return rand.Text()[:16] }

func validToken(token string) bool {
	return len(token) == 16 && strings.Trim(token, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}

// epochData is the data of the node that names the epoch.
type epochData struct {
	Format   int    `json:"format"`
	ID       string `json:"epoch"`
	Borrowed bool   `json:"borrowed,omitempty"`
}

func parseEpoch(path string, node kv.Node) (epochData, error) {
	var data epochData
	if !node.Exists {
		return data, nil
	}
	err := json.Unmarshal(node.Data, &data)
	if data.Format > epochFormat {
		return epochData{}, newerFormat(path, data.Format, epochFormat)
	}
	if err != nil || !validToken(data.ID) {
		return epochData{}, damaged(path, "%.60q does not name an epoch; remove the node and its children", node.Data)
	}
	return data, nil
}

// guarded makes ops conditional on h's epoch. New nodes take the epoch's access
// rules, which are the value's, so that all who share the value can use them.
func (h head) guarded(ops ...kv.Op) []kv.Op {
	epoch := h.path.epoch(h.epoch)
	return like(epoch, append([]kv.Op{kv.Check(epoch, kv.AnyVersion)}, ops...))
}

// like makes the nodes that ops create take the access rules of model.
func like(model string, ops []kv.Op) []kv.Op {
	for i := range ops {
		if ops[i].Kind == kv.OpCreate {
			ops[i].Like = model
		}
	}
	return ops
}

// commit gives ops one chance to apply in h's epoch.
func (c *Client) commit(ctx context.Context, h head, ops ...kv.Op) error {
	return c.noticePurge(ctx, h, c.store.commit(ctx, h.guarded(ops...)...))
}

// insist is [patientStore.insist] in h's epoch.
func (c *Client) insist(ctx context.Context, h head, ops ...kv.Op) (repeated bool, err error) {
	repeated, err = c.store.insist(ctx, h.guarded(ops...)...)
	return repeated, c.noticePurge(ctx, h, err)
}

// noticePurge turns a failed guard into errPurged.
func (c *Client) noticePurge(ctx context.Context, h head, err error) error {
	var op *kv.OpError
	if !errors.As(err, &op) || op.Index != 0 {
		return err
	}
	if err := c.dropEndedEpoch(ctx, h); err != nil {
		return err
	}
	return errPurged
}

// dropEndedEpoch removes the node that names h's epoch if a purge took only
// its child. A later, live epoch makes the deletion fail.
func (c *Client) dropEndedEpoch(ctx context.Context, h head) error {
	_, err := c.store.insist(ctx, kv.Delete(h.path.epochs(), kv.AnyVersion))
	if !refused(err) {
		return err
	}
	now, err := c.readHead(ctx, h.path)
	if err == nil && now.epoch == h.epoch {
		return damaged(h.path.epochs(), "it has children other than its epoch; remove the node and its children")
	}
	return err
}

// attempt commits ops for a caller that looks at the tree again in any case.
func (c *Client) attempt(ctx context.Context, ops ...kv.Op) error {
	if _, err := c.store.insist(ctx, ops...); !refused(err) {
		return err
	}
	return nil
}

// preparedHead reads the head, preparing the path if need be.
func (c *Client) preparedHead(ctx context.Context, p root) (head, error) {
	for {
		h, err := c.readHead(ctx, p)
		if err != nil || h.prepared() {
			return h, err
		}
		if err := c.prepare(ctx, h); err != nil {
			return head{}, err
		}
	}
}

// prepare takes a step towards an epoch and both pointers. Read the head again
// after it.
func (c *Client) prepare(ctx context.Context, h head) error {
	p := h.path
	if h.epoch != "" {
		// A purge took a pointer and has not reached the epoch. End it now.
		if err := c.attempt(ctx, kv.Delete(p.epoch(h.epoch), kv.AnyVersion)); err != nil {
			return err
		}
		return c.dropEndedEpoch(ctx, h)
	}
	wanted := []string{string(p), p.current(), p.last()}
	if h.neverWritten() {
		if err := c.checkNesting(ctx, h); err != nil {
			return err
		}
		wanted = append(p.lineage(), p.current(), p.last())
	}
	return c.startEpoch(ctx, p, wanted)
}

// startEpoch also creates what is missing of wanted, which ends with p and its pointers.
func (c *Client) startEpoch(ctx context.Context, p root, wanted []string) error {
	nodes, err := c.store.get(ctx, wanted...)
	if err != nil {
		return err
	}
	var missing []kv.Op
	for i, node := range nodes {
		if !node.Exists {
			missing = append(missing, kv.Create(wanted[i], nil))
		}
	}
	own := nodes[len(nodes)-3:]
	// Each sending names another epoch. The same one could apply again after a purge,
	// and commits from before that purge would then pass their checks.
	_, err = c.store.insistAnew(ctx, func() []kv.Op {
		epoch := epochData{Format: epochFormat, ID: newToken(), Borrowed: own[0].Exists && !own[1].Exists && !own[2].Exists}
		data, _ := json.Marshal(epoch) // It is plain data.
		ops := append(slices.Clone(missing), kv.Create(p.epochs(), data), kv.Create(p.epoch(epoch.ID), nil))
		// Only a new value gets this client's own access rules.
		switch {
		case own[1].Exists:
			return like(p.current(), ops)
		case own[2].Exists:
			return like(p.last(), ops)
		}
		return ops
	})
	if refused(err) {
		return nil
	}
	return err
}

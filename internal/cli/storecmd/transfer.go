package storecmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tapeweir/tapeweir/bucket"
	"github.com/tapeweir/tapeweir/internal/cli/cliutil"
	"github.com/tapeweir/tapeweir/internal/store/storeurl"
)

// A transfer stores many values, for cp and import.
type transfer struct {
	replace bool
	DryRun  bool       `json:"dryRun"`
	Values  []delivery `json:"values"`
}

// A delivery is one value of a transfer.
type delivery struct {
	From   string  `json:"from"`
	To     string  `json:"to"`
	Action outcome `json:"action"`
	Error  string  `json:"error,omitempty"`
	read   func(context.Context) ([]byte, error)
}

type outcome string

const (
	created   outcome = "created"
	replaced  outcome = "replaced"
	unchanged outcome = "unchanged"
	failed    outcome = "failed"
)

func newTransfer(cmd *cobra.Command, t *target) *transfer {
	x := &transfer{Values: []delivery{}}
	cmd.Flags().BoolVar(&x.replace, "replace", false, "replace values that differ")
	cmd.Flags().BoolVar(&x.DryRun, "dry-run", false, "only say what would be stored")
	t.addBucketSizeFlag(cmd)
	return x
}

// moved is where p goes when the tree at from goes to another place.
func moved(p, from, to string) string {
	if p == from {
		return to
	}
	return strings.TrimSuffix(to, "/") + path.Join("/", strings.TrimPrefix(p, from))
}

// runAt opens the destination. A dry run creates no file: one that is missing is empty.
func (x *transfer) runAt(cmd *cobra.Command, t *target, url string) error {
	if x.DryRun && isNewFile(url) {
		for i := range x.Values {
			x.Values[i].Action = created
		}
		return cliutil.Print(cmd, x, x.describe)
	}
	return t.withClient(cmd.Context(), storeurl.Open, url, func(to *bucket.Client) error { return x.run(cmd, to) })
}

// run stores nothing until it knows that it will replace only what it may. After
// that, a value that fails does not stop the others.
func (x *transfer) run(cmd *cobra.Command, to *bucket.Client) error {
	if err := x.each(cmd.Context(), to, (*delivery).plan); err != nil {
		return err
	}
	if differing := x.count(replaced); differing > 0 && !x.replace {
		return fmt.Errorf("nothing was stored: %s holds another value (paths that differ: %d); --replace replaces them", x.first(replaced).To, differing)
	}
	if !x.DryRun {
		if err := x.each(cmd.Context(), to, (*delivery).store); err != nil {
			return fmt.Errorf("%w; the same command carries on from here", err)
		}
	}
	err := cliutil.Print(cmd, x, x.describe)
	if n := x.count(failed); err == nil && n > 0 {
		err = fmt.Errorf("%d of %d values failed", n, len(x.Values))
	}
	return err
}

// each takes a step for every value, and stops only if a whole store fails.
func (x *transfer) each(ctx context.Context, to *bucket.Client, step func(*delivery, context.Context, *bucket.Client) error) error {
	for i := range x.Values {
		d := &x.Values[i]
		switch err := step(d, ctx, to); {
		case concernsOneValue(err), errors.Is(err, bucket.ErrConflict):
			d.Action, d.Error = failed, err.Error()
		case err != nil:
			return err
		}
	}
	return nil
}

func (d *delivery) plan(ctx context.Context, to *bucket.Client) error {
	there, _, err := to.Get(ctx, d.To)
	switch {
	case errors.Is(err, bucket.ErrNotFound):
		d.Action = created
		return nil
	case errors.Is(err, bucket.ErrDamaged):
		d.Action = replaced
		return nil
	case err != nil:
		return err
	}
	value, err := d.read(ctx)
	if d.Action = replaced; bytes.Equal(value, there) {
		d.Action = unchanged
	}
	return err
}

func (d *delivery) store(ctx context.Context, to *bucket.Client) error {
	if d.Action != created && d.Action != replaced {
		return nil
	}
	value, err := d.read(ctx)
	switch {
	case err != nil:
	case d.Action == created:
		_, err = to.PutIf(ctx, d.To, value, bucket.Revision{})
	default:
		_, err = to.Put(ctx, d.To, value)
	}
	return err
}

func (x *transfer) count(action outcome) (n int) {
	for _, d := range x.Values {
		if d.Action == action {
			n++
		}
	}
	return n
}

func (x *transfer) first(action outcome) delivery {
	return x.Values[slices.IndexFunc(x.Values, func(d delivery) bool { return d.Action == action })]
}

func (x *transfer) describe(text *cliutil.Text) {
	text.Row("FROM", "TO", "ACTION")
	for _, d := range x.Values {
		action := string(d.Action)
		switch {
		case d.Action == failed:
			action += ": " + d.Error
		case x.DryRun && d.Action != unchanged:
			action = "would be " + action
		}
		text.Row(d.From, d.To, action)
	}
}

package storecmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tapeweir/tapeweir/bucket"
	"github.com/tapeweir/tapeweir/internal/cli/cliutil"
	"github.com/tapeweir/tapeweir/kv"
)

// A copier is the flags of cp.
type copier struct {
	*target
	transfer  *transfer
	toURL     string
	recursive bool
}

func cpCommand(t *target) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cp FROM [TO]",
		Short: "Copy a value or a tree of values, also to another store",
		Long: `Copy the value at FROM to TO, which defaults to the same path in --to-store.

Only current values are copied: no older versions, ACLs or other nodes. Each value
is copied whole, but a tree is not copied at one moment. If a destination holds
another value, nothing is stored without --replace. One that holds the same value
is left alone, so cp is safe to repeat. A value that fails does not stop the others.`,
		Example: `  tapeweir bucket cp --store zk://localhost:2181 /app/model /app/model-before
  tapeweir bucket cp --store zk://old:2181 --to-store etcd://new:2379 -r /app`,
		Args: cobra.RangeArgs(1, 2),
	}
	c := &copier{target: t, transfer: newTransfer(cmd, t)}
	cmd.Flags().StringVar(&c.toURL, "to-store", "", "the `URL` of the store to copy to (default: the same store)")
	cmd.Flags().BoolVarP(&c.recursive, "recursive", "r", false, "also copy the values below FROM")
	cmd.RunE = t.run(func(cmd *cobra.Command, source *bucket.Client, args []string) error {
		from, to := args[0], args[len(args)-1]
		if c.recursive {
			return withValues(cmd.Context(), source, from, func(entries []bucket.Entry) error {
				return c.copy(cmd, source, entries, from, to)
			})
		}
		info, err := source.Stat(cmd.Context(), from)
		if errors.Is(err, bucket.ErrNotFound) {
			return fmt.Errorf("%w; -r copies the values below a path", err)
		} else if err != nil {
			return err
		}
		return c.copy(cmd, source, []bucket.Entry{{Path: from, Version: info.Version}}, from, to)
	})
	return cmd
}

func (c *copier) copy(cmd *cobra.Command, source *bucket.Client, entries []bucket.Entry, from, to string) error {
	if err := kv.ValidatePaths(to); err != nil {
		return err
	}
	entries, err := withoutRemoved(cmd.Context(), source, entries)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		read := func(ctx context.Context) ([]byte, error) {
			value, _, err := source.Get(ctx, entry.Path)
			return value, err
		}
		c.transfer.Values = append(c.transfer.Values, delivery{From: entry.Path, To: moved(entry.Path, from, to), read: read})
	}
	// A file cannot be opened twice. Another URL of a server may bring another login.
	reuse := c.toURL == "" || c.toURL == c.url || sameFile(c.url, c.toURL)
	if reuse || sameServer(c.url, c.toURL) {
		if err := c.checkOverlap(); err != nil {
			return err
		}
	}
	if reuse {
		return c.transfer.run(cmd, source)
	}
	return c.transfer.runAt(cmd, c.target, c.toURL)
}

// checkOverlap refuses to write over a value that has yet to be read.
func (c *copier) checkOverlap() error {
	sources := map[string]bool{}
	for _, d := range c.transfer.Values {
		sources[d.From] = true
	}
	for _, d := range c.transfer.Values {
		if sources[d.To] {
			return cliutil.Usagef("%s is both a source and a destination; give another TO, or --to-store", d.To)
		}
	}
	return nil
}

// withoutRemoved leaves out the paths whose value was removed. It keeps those whose
// pointer is damaged, which list alike, so that reading them reports the damage.
func withoutRemoved(ctx context.Context, client *bucket.Client, entries []bucket.Entry) (kept []bucket.Entry, _ error) {
	for _, entry := range entries {
		if entry.Version == bucket.None {
			_, err := client.Stat(ctx, entry.Path)
			if errors.Is(err, bucket.ErrNotFound) {
				continue
			} else if err != nil && !concernsOneValue(err) {
				return nil, err
			}
		}
		kept = append(kept, entry)
	}
	return kept, nil
}

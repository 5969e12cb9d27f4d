// Package storecmd holds the commands that work on a store directly, with no
// Tapeweir server: tapeweir bucket and tapeweir helix.
package storecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/tapeweir/tapeweir/bucket"
	"github.com/tapeweir/tapeweir/internal/cli/cliutil"
	"github.com/tapeweir/tapeweir/internal/store/storeurl"
	"github.com/tapeweir/tapeweir/kv"
)

// Bucket returns the command "bucket".
func Bucket() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bucket",
		Short: "Keep large values in ZooKeeper, etcd or a file",
		Long: `Keep large values in ZooKeeper, etcd or a file.

Values are versioned and compressed, in the layout of Apache Helix's
ZkBucketDataAccessor. These commands need no Tapeweir server.`,
		Example: `  tapeweir bucket put --store zk://localhost:2181 /app/model model.bin
  tapeweir bucket get --store zk://localhost:2181 /app/model > model.bin`,
	}
	t := newTarget(cmd)
	cmd.AddCommand(putCommand(t), getCommand(t), lsCommand(t), statCommand(t), watchCommand(t), rmCommand(t), gcCommand(t), verifyCommand(t),
		cpCommand(t), exportCommand(t), importCommand(t))
	return cmd
}

// Helix returns the command "helix".
func Helix() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "helix",
		Short:   "Read what Apache Helix keeps in ZooKeeper",
		Example: "  tapeweir helix assignment --store zk://localhost:2181 MYCLUSTER",
	}
	t := newTarget(cmd)
	cmd.AddCommand(assignmentCommand(t), diffCommand(t), compareCommand(t))
	return cmd
}

// A target is the store that a command works on, and how, as its flags say.
type target struct {
	url        string
	maxSize    int64
	bucketSize int64
	grace      time.Duration
	// maxKept is 0 for no cap.
	maxKept int64
}

func newTarget(group *cobra.Command) *target {
	t := &target{maxSize: bucket.DefaultMaxValueSize, bucketSize: bucket.DefaultBucketSize, grace: bucket.DefaultGrace}
	flags := group.PersistentFlags()
	flags.StringVar(&t.url, "store", "", "the store's `URL`: zk://HOST:PORT[,HOST:PORT...][/PREFIX], etcd://... or file:PATH")
	flags.Var(cliutil.Size(&t.maxSize), "max-size", "refuse a value larger than this, uncompressed")
	return t
}

// An action is the body of a command.
type action func(cmd *cobra.Command, client *bucket.Client, args []string) error

// run opens the store around an action. A mistyped file must not pass for an
// empty store, so it creates none.
func (t *target) run(do action) func(*cobra.Command, []string) error {
	return t.runOn(storeurl.OpenExisting, do)
}

// An opener opens a store by its URL.
type opener func(context.Context, string) (kv.Store, error)

func (t *target) runOn(open opener, do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return advise(t.withClient(cmd.Context(), open, t.url, func(client *bucket.Client) error { return do(cmd, client, args) }))
	}
}

func (t *target) withClient(ctx context.Context, open opener, url string, use func(*bucket.Client) error) error {
	if url == "" {
		return cliutil.Usagef("--store is required, such as --store zk://localhost:2181")
	}
	store, err := open(ctx, url)
	if err != nil {
		return err
	}
	client := bucket.New(store, bucket.WithCacheSize(0), bucket.WithMaxValueSize(t.maxSize),
		bucket.WithBucketSize(int(t.bucketSize)), bucket.WithGrace(t.grace), bucket.WithMaxKeptBytes(cmp.Or(t.maxKept, math.MaxInt64)))
	return errors.Join(use(client), client.Close(), store.Close())
}

// The bucket package would take the nearest size in this range without a word.
const minBucketSize, maxBucketSize = 64, 900 << 10

func (t *target) addBucketSizeFlag(cmd *cobra.Command) {
	cmd.Flags().Var(cliutil.Size(&t.bucketSize), "bucket-size", "bytes in each node; Helix reads only the size it is set to")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if t.bucketSize < minBucketSize || t.bucketSize > maxBucketSize {
			return fmt.Errorf("--bucket-size must be from %d to %d bytes", minBucketSize, maxBucketSize)
		}
		return nil
	}
}

// advise adds what the user can do about err.
func advise(err error) error {
	damage, damaged := errors.AsType[*bucket.DamageError](err)
	switch {
	case errors.Is(err, storeurl.ErrInvalid), errors.Is(err, kv.ErrBadPath):
		return cliutil.Usagef("%w", err)
	case errors.Is(err, bucket.ErrTooLarge):
		return fmt.Errorf("%w; see --max-size", err)
	case damaged && damage.Intact != bucket.None:
		return fmt.Errorf("%w\n'tapeweir bucket get --version %d' reads that version", err, damage.Intact)
	}
	return err
}

// A versionFlag is --version. Its zero value reads the current version.
type versionFlag struct{ options []bucket.ReadOption }

func addVersionFlag(cmd *cobra.Command) *versionFlag {
	v := new(versionFlag)
	cmd.Flags().Func("version", "use the kept version `N` rather than the current one", func(text string) error {
		n, err := strconv.ParseUint(text, 10, 63)
		if err != nil {
			return errors.New("a version is a whole number from 0 up")
		}
		v.options = []bucket.ReadOption{bucket.At(bucket.Version(n))}
		return nil
	})
	return v
}

// withValues calls use with the paths at and below dir that hold or held a value.
// Nodes that cannot be read are passed over, and are an error once use has run.
// To find no value is an error too, so that a mistyped path does not pass for a
// healthy one.
func withValues(ctx context.Context, client *bucket.Client, dir string, use func([]bucket.Entry) error) error {
	entries, err := client.List(ctx, dir)
	if skipped, ok := errors.AsType[bucket.SkippedError](err); ok {
		// The reasons are not wrapped: none of them is a mistake of usage.
		return errors.Join(use(entries), fmt.Errorf("passed over what cannot be read:\n%s", skipped.Error()))
	}
	if err != nil {
		return err
	}
	if len(entries) == 0 && dir != "/" {
		return fmt.Errorf("%w at or below %s", bucket.ErrNotFound, dir)
	}
	return use(entries)
}

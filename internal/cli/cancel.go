package cli

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/client"
	"github.com/tapeweir/tapeweir/internal/cli/cliutil"
	"github.com/tapeweir/tapeweir/internal/input/table"
)

// cancellation is what "cancel" is asked for.
type cancellation struct {
	owner, namesFile string
	part             api.Part
}

func cancelCommand() *cobra.Command {
	var o cancellation
	cmd := &cobra.Command{
		Use: "cancel (ID... | --owner NAME)", Short: "Cancel the unfinished files of requests, and release their pins",
		Example: "  tapeweir cancel reprocessing-1\n  tapeweir cancel reprocessing-1 --prefix /exp/run12/test\n  tapeweir cancel --owner fts-atlas",
		Args:    o.check,
		RunE:    remote(o.run),
	}
	f := cmd.Flags()
	f.StringVar(&o.owner, "owner", "", "cancel every request of this owner; only for admins")
	f.StringArrayVar(&o.part.Names, "name", nil, "only the file with this `NAME`; may be repeated")
	f.StringVar(&o.namesFile, "names", "", "only the files named in this `FILE`, one a line")
	f.StringVar(&o.part.Prefix, "prefix", "", "only the files below this `FOLDER`")
	f.StringSliceVar(&o.part.VIDs, "tape", nil, "only the files on these tapes, by `VID`")
	return cmd
}

func (o *cancellation) isPart(cmd *cobra.Command) bool {
	return slices.ContainsFunc([]string{"name", "names", "prefix", "tape"}, cmd.Flags().Changed)
}

func (o *cancellation) check(cmd *cobra.Command, args []string) error {
	switch {
	case o.owner == "":
		return several(cmd, args)
	case len(args) > 0 || o.isPart(cmd):
		return errors.New("--owner cancels all of an owner's work, and goes with no id or selection")
	}
	return nil
}

func (o *cancellation) run(cmd *cobra.Command, c *client.Client, ids []string) error {
	if o.owner != "" {
		done, err := c.CancelOwner(cmd.Context(), o.owner)
		if err != nil {
			return err
		}
		return cliutil.Printf(cmd, done, "Cancelled %s of %s, and released %s.", count(done.Files, "file"), o.owner, count(done.Pins, "pin"))
	}
	if !o.isPart(cmd) {
		return onRequests((*client.Client).Cancel)(cmd, c, ids)
	}
	if o.namesFile != "" {
		if err := withInput(cmd, o.namesFile, func(file io.Reader) error {
			listed, err := table.ReadNames(file)
			o.part.Names = append(listed, o.part.Names...)
			return err
		}); err != nil {
			return err
		}
	}
	return onRequests(func(c *client.Client, ctx context.Context, id string) (api.Request, error) {
		return c.CancelPart(ctx, id, o.part)
	})(cmd, c, ids)
}

func releaseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "release ID...", Short: "Release the pins of requests on the files that are done, so that those are evicted", Args: several,
		Example: "  tapeweir release reprocessing-1",
		RunE: remote(func(cmd *cobra.Command, c *client.Client, ids []string) error {
			return forEach(cmd, ids, func(id string) (api.Request, error) {
				return c.CancelPart(cmd.Context(), id, api.Part{Done: true})
			}, describeRelease)
		}),
	}
}

// describeRelease counts files, since the answer does not say how many still had a pin.
func describeRelease(t *cliutil.Text, r api.Request) {
	t.Linef("Released any pins of request %s on its %s. Staged files that have none left are evicted.", r.ID, count(r.Files.Done, "done file"))
	if left := r.Files.Queued + r.Files.Active; left > 0 {
		t.Linef("This does not affect its %s.", count(left, "unfinished file"))
	}
}

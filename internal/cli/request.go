package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/client"
	"github.com/tapeweir/tapeweir/internal/cli/cliutil"
	"github.com/tapeweir/tapeweir/internal/input/units"
)

func requestCommand() *cobra.Command {
	cmd := group("request", "Follow and steer requests",
		requestListCommand(),
		&cobra.Command{
			Use: "show ID", Short: "Show the progress of a request, and its expected finish", Args: exactly(1),
			Example: "  tapeweir request show reprocessing-1", RunE: remote(showRequest),
		},
		filesCommand(),
		&cobra.Command{
			Use: "wait ID", Short: "Wait for a request to end; exit 1 unless every file is done", Args: exactly(1),
			Example: "  tapeweir request wait reprocessing-1",
			RunE:    remote(func(cmd *cobra.Command, c *client.Client, args []string) error { return waitFor(cmd, c, args[0]) }),
		})
	cmd.AddCommand(steerCommands()...)
	return cmd
}

func printRequest(cmd *cobra.Command, r api.Request) error {
	return cliutil.Print(cmd, r, func(t *cliutil.Text) { requestRows(t, r) })
}

// doneLabels say what a request has done with its bytes.
var doneLabels = map[api.Action]string{"": "Recalled:", api.Verify: "Verified:", api.Scan: "Scanned:"}

func requestRows(t *cliutil.Text, r api.Request) {
	t.Row("Request:", r.ID)
	t.Row("Owner:", r.Owner+" (group "+r.Group+", policy "+r.Policy+")")
	if r.Held && r.Finished.IsZero() {
		t.Row("Held:", "until `request resume`")
	}
	t.Row("Files:", describeCounts(r.Files))
	t.Row(doneLabels[r.Action], units.FormatSize(r.DoneBytes)+" of "+units.FormatSize(r.Bytes))
	t.Row("Created:", ago(r.Created))
	if !r.Finished.IsZero() {
		t.Row("Took:", units.FormatDuration(max(r.Finished.Sub(r.Created), 0)))
	}
}

func requestListCommand() *cobra.Command {
	var filter api.RequestFilter
	var after string
	cmd := listCommand("List requests, newest first", "No requests.",
		func(c *client.Client, ctx context.Context) ([]api.Request, error) {
			if after != "" {
				last, err := c.Request(ctx, after)
				if filter.Before = last.Created; err != nil {
					return nil, err
				}
			}
			return c.Requests(ctx, filter)
		}, requestTable)
	cmd.Example = "  tapeweir request ls --unfinished"
	cmd.Flags().StringVar(&filter.Owner, "owner", "", "only this owner's requests")
	cmd.Flags().BoolVar(&filter.Unfinished, "unfinished", false, "only requests with files still to end")
	cmd.Flags().BoolVar(&filter.Failed, "failed", false, "only requests with a failed file")
	cmd.Flags().StringVar(&filter.Containing, "containing", "", "only requests with this `TEXT` in their id or owner")
	cmd.Flags().StringVar(&after, "after", "", "go on after the request with this `ID`")
	cmd.Flags().IntVar(&filter.Limit, "limit", 100, "the most requests to list, up to 10000")
	return cmd
}

func requestTable(t *cliutil.Text, requests []api.Request) {
	t.Row("ID", "OWNER", "POLICY", "QUEUED", "ACTIVE", "DONE", "FAILED", "CANCELLED", "SIZE", "CREATED")
	for _, r := range requests {
		f := r.Files
		if r.Held && r.Finished.IsZero() {
			r.Policy += " (held)"
		}
		t.Row(r.ID, r.Owner, r.Policy, f.Queued, f.Active, f.Done, f.Failed, f.Cancelled, units.FormatSize(r.Bytes), ago(r.Created))
	}
}

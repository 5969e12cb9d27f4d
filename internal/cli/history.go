package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/client"
	"github.com/tapeweir/tapeweir/internal/cli/cliutil"
	"github.com/tapeweir/tapeweir/internal/input/units"
)

func historyCommand() *cobra.Command {
	var filter api.HistoryFilter
	mounts := recordsCommand("mounts", "List the mounts that have ended, newest first", &filter, (*client.Client).PastMounts, mountRecordTable)
	mounts.Example = "  tapeweir history mounts --drive drive0 --since 7d"
	mounts.Flags().StringVar(&filter.Drive, "drive", "", "only the mounts of the drive with this `NAME`")
	mounts.Flags().StringVar(&filter.VID, "vid", "", "only the mounts of this `TAPE`")
	mounts.Flags().BoolVar(&filter.Failed, "failed", false, "only mounts with an error")

	requests := recordsCommand("requests", "List the requests that have ended, newest first", &filter, (*client.Client).PastRequests, requestRecordTable)
	requests.Example = "  tapeweir history requests --owner analysis --failed"
	requests.Flags().StringVar(&filter.Who, "owner", "", "only this owner's requests")
	requests.Flags().StringVar(&filter.ID, "id", "", "only requests with this id")
	requests.Flags().BoolVar(&filter.Failed, "failed", false, "only requests with a failed file")

	actions := recordsCommand("actions", "List what admins did, newest first", &filter, (*client.Client).PastActions, actionTable)
	actions.Example = "  tapeweir history actions --since 2027-01-01"
	actions.Flags().StringVar(&filter.Who, "who", "", "only the actions of the token with this `NAME`")

	drives := listCommand("Sum up each drive's mounts, speed and errors", "No mount has ended.", (*client.Client).DriveUsage, driveUsageTable)
	drives.Use, drives.Aliases = "drives", nil
	return group("history", "Look back at mounts, requests and admins' actions", mounts, requests, actions, drives)
}

func recordsCommand[T any](name, short string, filter *api.HistoryFilter,
	list func(*client.Client, context.Context, api.HistoryFilter) ([]T, error), table func(*cliutil.Text, []T),
) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: remote(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			records, more, err := readPages(limitOf(cmd, "limit"), func(read []T, want int) ([]T, error) {
				filter.Skip, filter.Limit = len(read), want
				return list(c, cmd.Context(), *filter)
			})
			if err != nil {
				return err
			}
			if more {
				defer cliutil.Notef(cmd, "There are older %s: raise --limit.", name)
			}
			return printList(cmd, records, "No such "+name+".", table)
		}),
	}
	cmd.Flags().Func("since", "only from this `TIME` on: a date, a time, or a duration such as 7d before now", pastTime(&filter.Since))
	cmd.Flags().Func("until", "only before this `TIME`", pastTime(&filter.Until))
	limitFlag(cmd, "limit", 100, name)
	return cmd
}

// readPages reads up to limit items, and finds out whether more follow.
func readPages[T any](limit int, next func(read []T, want int) ([]T, error)) (items []T, more bool, err error) {
	for {
		want := min(pageSize(limit, len(items))+1, api.MaxPage)
		page, err := next(items, want)
		items = append(items, page...)
		if limit != unlimited && len(items) > limit {
			return items[:limit], true, err
		}
		if err != nil || len(page) < want {
			return items, false, err
		}
	}
}

// pastTime reads a time without a zone as local, which is how tables show it.
func pastTime(t *time.Time) func(string) error {
	return func(text string) (err error) {
		if age, err := units.ParseDuration(text); err == nil {
			*t = time.Now().Add(-age)
			return nil
		}
		for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04"} {
			if *t, err = time.ParseInLocation(layout, text, time.Local); err == nil {
				return nil
			}
		}
		if *t, err = units.ParseTime(text); err != nil {
			return errors.New(`write a duration before now such as 7d, a date such as 2027-01-31, or a time such as "2027-01-31 14:30" or 2027-01-31T14:30:00Z`)
		}
		return nil
	}
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func rate(bytes int64, d api.Duration) string {
	if d <= 0 {
		return blank
	}
	return units.FormatRate(int64(float64(bytes) / time.Duration(d).Seconds()))
}

func mountRecordTable(t *cliutil.Text, mounts []api.MountRecord) {
	t.Row("ENDED", "DRIVE", "TAPE", "FILES", "SIZE", "LOADING", "LOCATING", "READING", "WAITING", "RATE", "ERRORS", "RETRIES", "CAUSE")
	for _, m := range mounts {
		t.Row(localTime(m.Ended), m.Drive, m.VID, m.Files, units.FormatSize(m.Bytes),
			span(m.Loading), span(m.Locating), span(m.Reading), span(m.Waiting), rate(m.Bytes, m.Reading), m.Errors, m.Retries, m.Cause)
	}
}

func requestRecordTable(t *cliutil.Text, requests []api.RequestRecord) {
	t.Row("ENDED", "ID", "OWNER", "POLICY", "DONE", "FAILED", "CANCELLED", "RECALLED", "TOOK")
	for _, r := range requests {
		t.Row(localTime(r.Finished), r.ID, r.Owner, r.Policy, r.Done, r.Failed, r.Cancelled,
			units.FormatSize(r.DoneBytes), units.FormatDuration(max(r.Finished.Sub(r.Created), 0)))
	}
}

func actionTable(t *cliutil.Text, actions []api.ActionRecord) {
	t.Row("TIME", "WHO", "ACTION", "DETAIL")
	for _, a := range actions {
		t.Row(localTime(a.At), a.Who, a.Action, cmp.Or(readableDetail(a.Detail), a.Call))
	}
}

func driveUsageTable(t *cliutil.Text, drives []api.Usage) {
	t.Row("DRIVE", "MOUNTS", "FILES", "SIZE", "RATE", "ERRORS", "RETRIES", "LAST MOUNT")
	for _, d := range drives {
		t.Row(d.Name, d.Mounts, d.Files, units.FormatSize(d.Bytes), rate(d.Bytes, d.Reading), d.Errors, d.Retries, ago(d.LastMount))
	}
}

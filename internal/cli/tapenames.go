package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/client"
	"github.com/tapeweir/tapeweir/internal/cli/cliutil"
)

// noteNewNames points out a media or location that only the changed tapes have, as
// it may be mistyped. The change is made, so a failed call loses only the note.
func noteNewNames(cmd *cobra.Command, c *client.Client, change api.TapeChange, tapes []api.Tape) {
	changed := map[string]bool{}
	var now api.Tape // It has the server's spelling.
	for _, now = range tapes {
		changed[now.VID] = true
	}
	if change.Media != nil && now.Media != "" && isNewMedia(cmd.Context(), c, now.Media, changed) {
		cliutil.Notef(cmd, "Note: no drive or other tape has the media %s. Check its spelling.", now.Media)
	}
	if change.Location != nil && now.Location != "" && isNewLocation(cmd.Context(), c, now.Location, len(changed)) {
		cliutil.Notef(cmd, "Note: no drive or other tape is at %s. Check its spelling with 'tapeweir location ls'.", now.Location)
	}
}

func isNewLocation(ctx context.Context, c *client.Client, name string, changed int) bool {
	locations, err := c.Locations(ctx)
	return err == nil && slices.ContainsFunc(locations, func(l api.Location) bool { return l.Name == name && l.Drives == 0 && l.Tapes <= changed })
}

func isNewMedia(ctx context.Context, c *client.Client, media string, changed map[string]bool) bool {
	drives, err := c.Drives(ctx)
	if err != nil || slices.ContainsFunc(drives, func(d api.Drive) bool { return slices.Contains(d.Reads, media) }) {
		return false
	}
	for after := ""; ; {
		page, err := c.TapeSummaries(ctx, api.TapeFilter{After: after})
		if err != nil || len(page) == 0 {
			return err == nil
		}
		if slices.ContainsFunc(page, func(t api.TapeSummary) bool { return t.Media == media && !changed[t.VID] }) {
			return false
		}
		after = page[len(page)-1].VID
	}
}

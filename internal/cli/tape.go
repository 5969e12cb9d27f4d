package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/client"
	"github.com/tapeweir/tapeweir/internal/cli/cliutil"
)

func tapeCommand() *cobra.Command {
	return group("tape", "List, disable, enable and release tapes", tapeSetCommand(),
		tapeListCommand(),
		actCommand("release VID", "Declare that a stuck cartridge is out of its drive", "tape release V00001",
			"Released tape %s.", (*client.Client).ReleaseTape))
}

func tapeTable(t *cliutil.Text, tapes []api.Tape) {
	t.Row("TAPE", "STATE", "STUCK IN", "REASON")
	for _, tape := range tapes {
		t.Row(tape.VID, tape.State, unlessZero(tape.StuckIn, plain), tape.Reason)
	}
}

func tapeSetCommand() *cobra.Command {
	var change api.TapeChange
	var media, location string
	cmd := &cobra.Command{
		Use: "set VID... [active | disabled | broken]", Short: "Set the state, media or location of tapes",
		Long: `Set the state, media or location of tapes. Only an active tape is mounted, and files
move to another copy if they have one. The rest wait on a disabled tape and fail on a
broken one. A tape goes only to a drive that reads its media and is at its location.`,
		Example: "  tapeweir tape set V00001 disabled --reason 'leader pin bent'\n  tapeweir tape set V00002 V00003 --media LTO-9 --location basement",
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("media") {
				change.Media = &media
			}
			if cmd.Flags().Changed("location") {
				change.Location = &location
			}
			state, last := cliutil.OneOf(&change.State, api.TapeActive, api.TapeDisabled, api.TapeBroken), len(args)-1
			if change.VIDs = args; last < 0 || last == 0 && change.Media == nil && change.Location == nil {
				return errors.New("give at least one VID, and then a state, --media or --location")
			}
			err := state.Set(args[last])
			switch {
			case err == nil && last > 0:
				change.VIDs = args[:last]
			case err == nil:
				return errors.New("give at least one VID before the state")
			case change.Media != nil || change.Location != nil:
				return nil
			}
			return err
		},
		RunE: remote(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			changed, err := c.ChangeTapes(cmd.Context(), change)
			if err != nil {
				return err
			}
			for _, vid := range changed.Unknown {
				cliutil.Notef(cmd, "Note: no tape %s is in the catalogue, a queue or a robot.", vid)
			}
			noteNewNames(cmd, c, change, changed.Tapes)
			return printOneOrMany(cmd, len(changed.Tapes) == 1, changed.Tapes, describeTape)
		}),
	}
	cmd.Flags().StringVar(&change.Reason, "reason", "", "why, for whoever looks next")
	cmd.Flags().StringVar(&media, "media", "", "kind of `MEDIA`, such as LTO-9 or 3592-JE; empty for unknown")
	cmd.Flags().StringVar(&location, "location", "", "`NAME` of the library that has them; empty for unknown")
	return cmd
}

func describeTape(t *cliutil.Text, tape api.Tape) {
	facts := slices.DeleteFunc([]string{string(tape.State), tape.Media, tape.Location}, func(fact string) bool { return fact == "" })
	t.Linef("Tape %s is %s.", tape.VID, strings.Join(facts, ", "))
}

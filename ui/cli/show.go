package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/ui/text"
)

const redactHelp = "mask guests' details, and give each original's SHA-256"

func newShow() *cobra.Command {
	var src source
	var pretty, redact bool
	cmd := &cobra.Command{
		Use:   "show SEQUENCE|ID",
		Short: "Print one event's envelope",
		Long: "Print one event's envelope. A pipe or a file gets the exact bytes and nothing more;\n" +
			"a terminal gets control characters escaped, and the event's facts on stderr.",
		Example: "  loomwatch show 1043 --pretty\n  loomwatch show 1043 | sha256sum",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || strings.TrimSpace(args[0]) == "" {
				return usage("show needs one sequence or event id")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return src.with(cmd, func(ctx context.Context, m *monitor.Monitor) error {
				var r *model.Record
				err := reading(m, func() (err error) {
					r, err = m.Lookup(ctx, strings.TrimSpace(args[0]))
					return err
				})
				switch {
				case errors.Is(err, monitor.ErrNoSuchID):
					return fmt.Errorf("%w. %s", err, strings.Join(text.Coverage(m.Snapshot(), time.Local), " "))
				case err != nil:
					return err
				case len(r.Envelope) == 0:
					return fmt.Errorf("event %d came without an envelope", r.Sequence)
				}
				ticket := text.EventTicket
				if redact {
					r, ticket = new(r.Redacted()), text.RedactedEventTicket
				}
				if terminal(os.Stdout) {
					notes(strings.Split(ticket(r, m.Snapshot(), time.Local), "\n")...)
				}
				if redact && r.Event.OriginalSHA256 == "" {
					note("Events of this type name no guest, so nothing was masked.")
				}
				switch {
				case pretty:
					return output(text.Pretty(r.Envelope).Text + "\n")
				case terminal(os.Stdout):
					return output(text.Exact(r.Envelope).Text + "\n")
				}
				return output(string(r.Envelope))
			})
		},
	}
	cmd.Flags().BoolVar(&pretty, "pretty", false, "indent it, keeping key order and number spelling")
	cmd.Flags().BoolVar(&redact, "redact", false, redactHelp)
	src.flags(cmd)
	return cmd
}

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

func newShow() *cobra.Command {
	var src source
	var pretty bool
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
				case terminal(os.Stdout):
					notes(strings.Split(text.EventTicket(r, m.Snapshot(), time.Local), "\n")...)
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
	src.flags(cmd)
	return cmd
}

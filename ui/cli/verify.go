package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
)

const envDatabase = "LOOMWATCH_DB"

// databaseFlag goes on every command that can run the user's own SELECT.
func (s *source) databaseFlag(cmd *cobra.Command) {
	if cmd.Flags().Lookup("db") == nil {
		cmd.Flags().StringVar(&s.Database, "db", "", "run sql: sources read-only on the database at `URL` (LOOMWATCH_DB)")
	}
}

// verifyFlags go on every command that can verify.
func (s *source) verifyFlags(cmd *cobra.Command) {
	s.databaseFlag(cmd)
	f := cmd.Flags()
	f.StringVar(&s.Verify.Nights, "nights", "", "verify your rows of nights from `SOURCE`: sql:SELECT …, file:PATH or cmd:COMMAND")
	f.StringVar(&s.Verify.Bookings, "bookings", "", "verify your rows of bookings from `SOURCE`")
	f.StringVar(&s.Verify.Received, "received", "", "verify your list of the events processed from `SOURCE`")
}

// scheduledVerifyFlags go on a command that follows the feed.
func (s *source) scheduledVerifyFlags(cmd *cobra.Command) {
	s.verifyFlags(cmd)
	s.Verify.Every = monitor.DefaultVerifyEvery
	cmd.Flags().Var((*duration)(&s.Verify.Every), "verify-every", "with --receiver, verify those sources every `TIME`")
}

type verify struct {
	format string
	bom    bool
}

func newVerify() *cobra.Command {
	var src source
	var v verify
	cmd := &cobra.Command{
		Use:   "verify [QUERY]",
		Short: "Compare your application's own rows with what Doorloom sent",
		Long: "Compare your application's own rows with what Doorloom sent. Name your columns after the feed's fields;\n" +
			"nothing is installed or written. It exits 0 with no difference, 3 with some, and 1 if it could not compare.",
		Example: `  loomwatch verify --db postgres://loomwatch@db.internal/pms --receiver \
    --nights "sql:select code as alias, stay_date as night, price as base_price from room_nights"
  loomwatch verify property:villa-9 --nights file:prices.csv --format csv
  loomwatch verify --received file:webhooks.log`,
		ValidArgsFunction: completeQuery,
		RunE: func(cmd *cobra.Command, args []string) error {
			q, err := parseQuery(args)
			if err == nil {
				err = src.settle(cmd)
			}
			switch {
			case err != nil:
				return err
			case !slices.Contains([]string{"table", "json", "csv"}, v.format):
				return usage("--format is table, json or csv")
			case v.bom && v.format != "csv":
				return usage("--bom goes with --format csv")
			case !src.Verify.Given():
				return usage("verify needs your rows: --nights, --bookings or --received")
			}
			return open(cmd.Context(), src.Config, func(ctx context.Context, m *monitor.Monitor) error {
				return v.run(ctx, m, q, src.Receiver)
			})
		},
	}
	src.verifyFlags(cmd)
	cmd.Flags().BoolVar(&src.Receiver, "receiver", false, "the rows are your production application's, so the result counts in the verdict")
	cmd.Flags().StringVar(&v.format, "format", "table", "write `FORMAT`: table (a summary), json or csv (every difference)")
	bomFlag(cmd, &v.bom)
	src.thresholdFlags(cmd)
	src.flags(cmd)
	return cmd
}

func (v verify) run(ctx context.Context, m *monitor.Monitor, q *query.Query, receiver bool) error {
	stop := progress{monitor: m, measure: download(m), advice: nightsAdvice}.show()
	result, err := m.Verify(ctx, q)
	stop()
	if nothing, ok := errors.AsType[*state.NothingCompared](err); ok {
		notes(text.UncheckedLines(nothing.Outcome)...)
	}
	if err != nil {
		return err
	}
	switch v.format {
	case "json":
		err = printJSON(text.NewVerifyJSON(result.Outcome, time.Local))
	case "csv":
		err = output(text.DifferencesCSV(result.Differences, v.bom))
		notes(text.UncheckedLines(result.Outcome)...)
	default:
		err = output(text.VerifyTable(result.Outcome, time.Local))
	}
	explainVerify(result, receiver)
	if err == nil && len(result.Differences) > 0 {
		return exit{code: exitPartial}
	}
	return err
}

func explainVerify(result *monitor.Verified, receiver bool) {
	switch s := result.Snapshot; {
	case s.FromFiles:
		note("Only the saved files were read, so your rows may come from events that they lack.")
	case !result.Current:
		note("The archive ends at %s, before your rows were read, so they may come from later events.",
			text.Time(model.StampOf(s.PolledAt), time.Local))
	}
	switch {
	case receiver && !result.Recorded:
		note("That is why this result does not count in the verdict.")
	case result.Recorded && len(result.Confirmed) > 0:
		note("Your application has all that %s changed: %s.", model.Count(result.Confirmed.Len(), "undelivered event"), result.Confirmed)
	}
}

// findDrift verifies before drifted events are chosen, since no verify may have run yet, or none for long.
func (a apply) findDrift(ctx context.Context, m *monitor.Monitor) error {
	if !a.job.Query.UsesDrift() {
		return nil
	}
	stop := progress{monitor: m, measure: download(m)}.show()
	defer stop()
	_, err := m.Verify(ctx, new(query.Query))
	return err
}

// proveRepair verifies again after a re-send, and says what that mended.
func (a apply) proveRepair(ctx context.Context, m *monitor.Monitor, t *monitor.Target, before *monitor.View, resent model.Ranges) (
	*model.Repair, error) {
	note("Verifying again, for up to %s.", model.RoundAge(before.Limits.Warn))
	repair, err := m.ProveRepair(ctx, before, resent)
	if err != nil || a.json {
		return repair, err
	}
	return repair, output(strings.Join(text.Repair(repair, t.Webhook()), "\n") + "\n")
}

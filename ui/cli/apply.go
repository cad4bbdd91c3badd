package cli

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/ui/text"
)

type apply struct {
	job  monitor.Job
	json bool
}

func newApply() *cobra.Command {
	var src source
	var a apply
	var after int64
	var embedded bool
	cmd := &cobra.Command{
		Use:   "apply [QUERY] --target URL",
		Short: "Apply events to a store, or re-send them to your webhook handler",
		Long: "Apply events to a store, or re-send them to your webhook handler. Without a query it goes on from the\n" +
			"target's cursor; with a query or --file it leaves the cursor alone. It exits 3 when it meets a gap,\n" +
			"sets events aside, or leaves out torn or embedded events of a file. With --receiver and verify's sources,\n" +
			"a query's run is then verified, and it exits 3 if values are still wrong.",
		Example: `  loomwatch apply --target doorloom.db --dry-run
  loomwatch apply --target postgres://loomwatch@db.internal/pms --follow
  loomwatch apply is:at-risk --target https://pms.example.com/webhooks/doorloom --receiver`,
		ValidArgsFunction: completeQuery,
		RunE: func(cmd *cobra.Command, args []string) error {
			q, err := parseQuery(args)
			if err == nil {
				err = src.settle(cmd)
			}
			switch {
			case err != nil:
				return err
			case len(src.Targets) != 1:
				return usage("apply needs one --target, or LOOMWATCH_TARGET: a SQLite path, postgres://…, mysql://… or https://…")
			case len(args) > 0 && q.Empty():
				return usage("the query is empty; leave it out to go on from the target's cursor")
			case a.job.Follow && (a.job.DryRun || len(src.Files) > 0):
				return usage("--follow goes with neither --dry-run nor --file")
			case embedded && len(src.Files) == 0:
				return usage("--embedded needs --file")
			case !q.Empty():
				a.job.Query = q
			}
			src.Embedded = monitor.SkipEmbedded
			if embedded {
				src.Embedded = monitor.TrustEmbedded
			}
			a.job.After, src.Follow = when(cmd.Flags().Changed("after"), after), a.job.Follow
			return open(cmd.Context(), src.Config, func(ctx context.Context, m *monitor.Monitor) error {
				t, err := m.Target(src.Targets[0])
				if err != nil {
					return err
				}
				return a.run(ctx, m, t)
			})
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&src.Targets, "target", nil, "a SQLite path, or a postgres://, mysql:// or https:// `URL` (LOOMWATCH_TARGET)")
	f.BoolVar(&a.job.DryRun, "dry-run", false, "write nothing to the target, and report what would happen")
	f.BoolVar(&a.job.Follow, "follow", false, "go on applying new events until stopped")
	f.Int64Var(&after, "after", 0, "a store was loaded from a snapshot taken at sequence `N`; a handler is replayed from there")
	f.BoolVar(&a.job.AcceptGap, "accept-gap", false, "go on past events that are gone, and record the gap")
	f.BoolVar(&a.job.KeepGoing, "keep-going", false, "pass events that the handler will not accept")
	f.BoolVar(&src.Receiver, "receiver", false, "the target is your production application's, so what it takes counts in the verdict")
	f.BoolVar(&a.job.Rebind, "rebind", false, "the handler takes this feed's events from now on, instead of another's")
	f.BoolVar(&embedded, "embedded", false, "with --file, also apply events found inside logs and tables, which may be forged")
	f.StringVar(&a.job.Note, "note", "", "record `TEXT` with the re-sent events")
	f.BoolVar(&a.json, "json", false, "print the result as JSON")
	src.handlerFlags(cmd)
	src.verifyFlags(cmd)
	src.thresholdFlags(cmd)
	src.flags(cmd)
	return cmd
}

func (a apply) run(ctx context.Context, m *monitor.Monitor, t *monitor.Target) error {
	var before *monitor.View
	if m.CanVerify() && t.Receiver && a.job.Query != nil && !a.job.DryRun && !a.job.Follow {
		a.job.Prepared = func() { before = m.View() }
		if err := a.findDrift(ctx, m); err != nil {
			return err
		}
	}
	run := a.once
	if a.job.Follow {
		run = a.follow
	}
	result, err := run(ctx, m, t)
	_, gap := monitor.Gap(err)
	switch {
	case monitor.IsUsage(err):
		return err
	case a.json:
		// It is printed last, with the repair.
	case err == nil || gap || len(result.Accepted) > 0 || result.Failed > 0:
		lines := text.Outcome(result.ApplyResult)
		for i := range lines {
			lines[i] = text.Safe(lines[i])
		}
		err = errors.Join(err, output(text.Safe(t.String())+": "+strings.Join(lines, "\n")+"\n"))
	}
	if before != nil && err == nil && len(result.Accepted) > 0 {
		result.Repair, err = a.proveRepair(ctx, m, t, before, result.Accepted)
	}
	if a.json {
		err = errors.Join(err, printJSON(result))
	}
	if found := result.Found; found != nil && err == nil {
		explain(found, m.Connection())
		noteOldStatuses(found, m.Connection())
	}
	if leftOut := savedEventsLeftOut(m.Saved()); leftOut != nil && err == nil {
		return exit{exitPartial, leftOut}
	}
	if gap || err == nil && (result.SetAside+result.Failed > 0 || result.Repair != nil && !result.Repair.Proven()) {
		return exit{exitPartial, err}
	}
	return err
}

func (a apply) once(ctx context.Context, m *monitor.Monitor, t *monitor.Target) (monitor.Result, error) {
	var done, total atomic.Int64
	a.job.Progress = func(p monitor.Progress) {
		done.Store(p.Done)
		total.Store(p.Total)
	}
	a.job.Retrying = func(why error, pause time.Duration) {
		redraw("")
		notes(text.Retrying(why, pause))
	}
	history := download(m)
	bar := progress{monitor: m, measure: func() (int64, int64) {
		if preparing := total.Load() == 0; preparing {
			return history()
		}
		return done.Load(), total.Load()
	}}
	if a.job.Query != nil {
		bar.advice = queryAdvice
	}
	defer bar.show()()
	return m.Apply(ctx, t, a.job)
}

func (a apply) follow(ctx context.Context, m *monitor.Monitor, t *monitor.Target) (result monitor.Result, err error) {
	log := newLogger().With("target", t.String())
	a.job.Retrying = func(why error, pause time.Duration) { log.Warn("held up", "error", why, "pause", pause) }
	var logged int64
	warned := map[string]bool{}
	a.job.Round = func(r monitor.Result, err error) {
		for _, warning := range r.Warnings {
			if !warned[warning] {
				warned[warning] = true
				log.Warn("warning", "text", warning)
			}
		}
		if err != nil {
			log.Warn("can't apply; will try again", "error", text.Error(err))
		} else if n := r.Applied + r.Resent + r.SetAside + r.Failed; n != logged {
			logged = n
			log.Info("applied", "applied", r.Applied, "resent", r.Resent, "set_aside", r.SetAside, "failed", r.Failed,
				"through", r.Accepted.Max(), "integration", r.Integration)
		}
	}
	err = logWhile(ctx, m, log, func() error {
		result, err = m.Apply(ctx, t, a.job)
		return err
	})
	return result, err
}

// noteOldStatuses says so when a run has not waited for all statuses to be read again.
func noteOldStatuses(found *monitor.Found, link model.Connection) {
	if age := found.StatusAge(); link.Online && age > link.StaleAfter() {
		note("These were chosen by statuses up to %s old, so Doorloom may have delivered some of them since. "+
			"`loomwatch sync` reads them all again.", model.Age(age))
	}
}

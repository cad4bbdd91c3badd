package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// scope is a choice of events to apply.
type scope struct {
	label string
	only  func() model.Ranges // nil goes on from the target's cursor
}

var everything = scope{label: "everything past the target's cursor"}

func oneEvent(seq int64) scope {
	return scope{fmt.Sprintf("event %d", seq), func() model.Ranges { return model.Ranges{{From: seq, To: seq}} }}
}

// applyDialog previews a run and asks. Once one has started, it shows that.
type applyDialog struct {
	*app
	scopes  []scope
	targets []*monitor.Target
	choice  applyChoice
	preview loader[applyChoice, outcome]
	meter   *meter
	redraw  ticker
}

type applyChoice struct {
	scope, target int
	acceptGap     bool
}

// outcome is how a run or a preview ended.
type outcome struct {
	result monitor.Result
	err    error
}

// meter carries a run's progress to the screen.
type meter struct {
	began       time.Time
	done, total atomic.Int64
}

func (m *meter) note(p monitor.Progress) {
	m.done.Store(p.Done)
	m.total.Store(p.Total)
}

func (m *meter) draw(t *theme) string {
	done, total := m.done.Load(), m.total.Load()
	filled, rest := text.Bar(done, total, 16)
	return t.Accent.Of(filled) + t.Border.Of(rest) + " " + text.Progress(done, total, time.Since(m.began), 0)
}

func (a *app) applyAction(scopes ...scope) action {
	return a.writes(handle(keys.apply, func() {
		targets, err := a.monitor.Targets()
		if err != nil {
			a.complain(err)
			return
		}
		if a.applying != nil && a.applying.finished {
			a.applying = nil
		}
		a.modal = &applyDialog{app: a, scopes: scopes, targets: targets}
	}))
}

func (d *applyDialog) target() *monitor.Target { return d.targets[d.choice.target] }

// job describes the choice. Listing a large view takes a while, so it is called off the loop.
func (s scope) job(acceptGap bool, m *meter) monitor.Job {
	job := monitor.Job{AcceptGap: acceptGap, Progress: m.note}
	if s.only != nil {
		job.Only = append(model.Ranges{}, s.only()...) // nil would mean everything
	}
	return job
}

func (d *applyDialog) sync() tea.Cmd {
	if d.applying != nil {
		return d.redraw.while(!d.applying.finished, 200*time.Millisecond)
	}
	if d.meter == nil || d.choice != d.preview.subject {
		d.meter = &meter{began: time.Now()}
	}
	chosen, target, acceptGap, meter := d.scopes[d.choice.scope], d.target(), d.choice.acceptGap, d.meter
	previewing := d.preview.load(d.ctx, d.choice, 0, func(ctx context.Context) (o outcome, _ error) {
		job := chosen.job(acceptGap, meter)
		job.DryRun = true
		o.result, o.err = d.monitor.Apply(ctx, target, job)
		return o, nil
	})
	return tea.Batch(previewing, d.redraw.while(!d.preview.ready, 200*time.Millisecond))
}

// unconfirmed is the events at risk that a finished run re-sent to a handler.
func (a *app) unconfirmed(run *applyRun) model.Ranges {
	if !run.target.Webhook() || run.reader != a.view.Reader() {
		return nil
	}
	return run.outcome.result.Accepted.Intersect(a.view.Risk.Sequences)
}

func (*applyDialog) typed(tea.KeyMsg) {}

func (d *applyDialog) actions() []action {
	switch run := d.applying; {
	case run != nil && run.finished:
		actions := []action{handle(relabel(keys.accept, "close"), d.close), handleHidden(keys.cancel, d.close)}
		if resent := d.unconfirmed(run); len(resent) > 0 {
			actions = append(actions, action{key: relabel(keys.ack, "acknowledge"), do: func() tea.Cmd { return d.acknowledge(resent, false) }})
		}
		return actions
	case run != nil:
		return []action{handle(relabel(keys.cancel, "hide"), d.close), handle(keys.stop, run.cancel)}
	}
	var actions []action
	if d.preview.ready && d.preview.value.err == nil {
		actions = append(actions, action{key: relabel(keys.yes, "apply"), do: func() tea.Cmd { return d.start(false) }})
		if d.scopes[d.choice.scope].only == nil && !d.view.Snapshot.FromFiles {
			actions = append(actions, action{key: keys.keepFollowing, do: func() tea.Cmd { return d.start(true) }})
		}
	}
	if _, gap := monitor.Gap(d.preview.value.err); gap && d.preview.ready {
		actions = append(actions, handle(keys.acceptGap, func() { d.choice.acceptGap = true }))
	}
	if len(d.scopes) > 1 {
		actions = append(actions, handle(keys.scope, func() { d.choice = applyChoice{scope: (d.choice.scope + 1) % len(d.scopes), target: d.choice.target} }))
	}
	if len(d.targets) > 1 {
		actions = append(actions, handle(keys.target, func() { d.choice = applyChoice{scope: d.choice.scope, target: (d.choice.target + 1) % len(d.targets)} }))
	}
	return append(actions, handle(keys.cancel, d.close), handleHidden(keys.no, d.close))
}

func (d *applyDialog) over(body []string, room widget.Size) []string {
	t, width := d.theme, widget.DialogWidth(room)
	target, label := d.target(), d.scopes[d.choice.scope].label
	var lines []string
	switch run := d.applying; {
	case run != nil && run.finished:
		target, label, lines = run.target, run.label, t.outcome(run.target, run.outcome, width)
		if resent := d.unconfirmed(run); len(resent) > 0 {
			offer := fmt.Sprintf("Once the application shows them, press x to acknowledge the %s at risk.", model.Count(resent.Len(), "event"))
			lines = slices.Concat(lines, []string{""}, widget.Paragraphs(t.Strong, width, offer))
		}
	case run != nil:
		target, label, lines = run.target, run.label, []string{run.progressLine(t), t.Faint.Of("The monitor stays live. Cancelling keeps what is done.")}
	case !d.preview.ready:
		lines = []string{t.Faint.Of("Working out what would happen; nothing is written."), d.meter.draw(t)}
	default:
		if lines = t.outcome(target, d.preview.value, width); d.preview.value.err == nil {
			lines = append(lines, "", t.Strong.Of("Nothing is written until you press y."))
		}
	}
	kind := "not marked --receiver, so this clears no alarm"
	switch {
	case target.Webhook() && target.Receiver:
		kind = "your application's handler: this sends it real requests"
	case target.Webhook():
		kind = "a webhook handler: this sends it real requests"
	case target.Receiver:
		kind = "the store that your application reads"
	}
	head := []string{t.Faint.Of("Events  ") + label}
	for i, line := range text.Wrap(text.Safe(target.String()), width-8) {
		head = append(head, t.Faint.Of([...]string{"Target  ", "        "}[min(i, 1)])+t.Strong.Of(line))
	}
	if !slices.ContainsFunc(d.targets, (*monitor.Target).Webhook) && d.applying == nil && len(d.view.Risk.AtRisk) > 0 {
		lines = append(lines, widget.Paragraphs(t.Faint, width, "To re-send to your webhook handler, start loomwatch with --target https://… --receiver")...)
	}
	return t.Dialog(body, room, "Apply", slices.Concat(head, []string{text.Spaces(8) + t.Faint.Of(kind), ""}, lines))
}

func (t *theme) outcome(target *monitor.Target, o outcome, width int) []string {
	var lines []string
	switch gap, isGap := monitor.Gap(o.err); {
	case isGap:
		lines = widget.Paragraphs(t.Warn, width, fmt.Sprintf("Events %s are %s. The run stops before them unless you accept the gap.", gap.Range, gap.Cause()))
	case errors.Is(o.err, context.Canceled):
		lines = widget.Paragraphs(t.Warn, width, "Cancelled. What was done until then is kept.")
	case o.err != nil:
		lines = widget.Paragraphs(t.Bad, width, text.Safe(strings.TrimSuffix(o.err.Error(), ", or pass --keep-going")))
		if len(o.result.Accepted) == 0 {
			return lines
		}
	}
	for _, sentence := range monitor.Outcome(target, o.result) {
		lines = append(lines, text.Wrap(text.Safe(sentence), width)...)
	}
	return lines
}

// applyRun is a run under way or just ended. It outlives its dialog.
type applyRun struct {
	meter
	target   *monitor.Target
	reader   index.Reader // of the feed that it began on
	label    string
	cancel   func()
	round    atomic.Pointer[outcome] // the totals so far, once it is following
	finished bool
	outcome  outcome
}

func (d *applyDialog) start(follow bool) tea.Cmd {
	a, chosen, acceptGap := d.app, d.scopes[d.choice.scope], d.choice.acceptGap
	ctx, cancel := context.WithCancel(a.ctx)
	run := &applyRun{meter: meter{began: time.Now()}, target: d.target(), reader: a.view.Reader(), label: chosen.label, cancel: cancel}
	a.applying = run
	return a.runBeforeExit(func() resultMsg {
		defer cancel()
		job := chosen.job(acceptGap, &run.meter)
		job.Follow, job.Round = follow, func(r monitor.Result, err error) { run.round.Store(&outcome{r, err}) }
		result, err := a.monitor.Apply(ctx, run.target, job)
		return func() tea.Cmd {
			run.finished, run.outcome = true, outcome{result, err}
			if _, shown := a.modal.(*applyDialog); shown {
				return nil
			}
			// A handler's answers need reading, and may call for an acknowledgement.
			if a.modal == nil && len(a.unconfirmed(run)) > 0 {
				a.modal = d
				return nil
			}
			if a.say("%s", strings.Join(monitor.Outcome(run.target, result), " ")); err != nil {
				a.complain(err)
			}
			return nil
		}
	})
}

func (r *applyRun) progressLine(t *theme) string {
	name := text.Safe(r.target.Spec().Label())
	switch round := r.round.Load(); {
	case round == nil:
		return r.draw(t)
	case round.err != nil:
		return t.Warn.Of("▲ " + name + ", will try again: " + text.Safe(round.err.Error()))
	default:
		return t.Good.Of("● following") + " into " + name + t.Faint.Of(" · "+model.Count(round.result.Applied+round.result.Resent, "event")+" so far")
	}
}

package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/feed/monitor"
	"loomwatch/model"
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

// repairScopes offers the events at risk and the drifted ones, where there are any.
func (s scene) repairScopes(driftFirst bool) (scopes []scope) {
	if atRisk := s.view.Risk.Sequences; len(atRisk) > 0 {
		scopes = append(scopes, scope{model.Count(atRisk.Len(), "event") + " at risk", func() model.Ranges { return atRisk }})
	}
	if drifted := s.view.Drift.Sequences; len(drifted) > 0 {
		scopes = append(scopes, scope{model.Count(drifted.Len(), "drifted event"), func() model.Ranges { return drifted }})
	}
	if driftFirst {
		slices.Reverse(scopes)
	}
	return scopes
}

// applyDialog previews a run and asks. Once one has started, it shows that.
type applyDialog struct {
	scene
	apply   func(context.Context, *monitor.Target, monitor.Job) (monitor.Result, error) // for previews
	run     *applyRun                                                                   // nil until one has started
	scopes  []scope
	targets []*monitor.Target
	choice  applyChoice
	preview loader[applyChoice, outcome]
	meter   *meter
	redraw  ticker
	top     int // the first line in view, where they do not all fit
}

type applyChoice struct {
	scope, target int
	acceptGap     bool
}

func (s scene) applyAction(scopes ...scope) action {
	return s.writes(ask(keys.apply, applyMsg{scopes}))
}

func (d *applyDialog) target() *monitor.Target { return d.targets[d.choice.target] }

// job describes the choice. Listing a large view takes a while, so it is called off the loop.
func (s scope) job(acceptGap bool, m *meter) monitor.Job {
	job := monitor.Job{AcceptGap: acceptGap, Progress: m.note, Retrying: m.noteRetry}
	if s.only != nil {
		job.Only = append(model.Ranges{}, s.only()...) // nil would mean everything
	}
	return job
}

func (d *applyDialog) sync(latest scene, run *applyRun) tea.Cmd {
	d.scene, d.run = latest, run
	if d.run != nil {
		return d.redraw.while(!d.run.finished, 200*time.Millisecond)
	}
	if d.meter == nil || d.choice != d.preview.subject {
		d.meter = &meter{began: time.Now()}
	}
	chosen, target, acceptGap, meter := d.scopes[d.choice.scope], d.target(), d.choice.acceptGap, d.meter
	previewing := d.preview.load(d.ctx, d.choice, revision{}, func(ctx context.Context) (o outcome, _ error) {
		job := chosen.job(acceptGap, meter)
		job.DryRun = true
		o.result, o.err = d.apply(ctx, target, job)
		return o, nil
	})
	return tea.Batch(previewing, d.redraw.while(!d.preview.ready, 200*time.Millisecond))
}

// close stops the preview, but not a run.
func (d *applyDialog) close() tea.Msg {
	d.preview.stop()
	return closeModalMsg{}
}

// hiddenLines is how many lines the dialog has no room for.
func (d *applyDialog) hiddenLines() int { return max(len(d.lines())-d.room.Inner().Height, 0) }

func (d *applyDialog) actions() []action {
	hidden := d.hiddenLines()
	if hidden == 0 {
		return d.choices()
	}
	scroll := func(by int) { d.top = max(min(d.top+by, hidden), 0) }
	more := handle(relabel(keys.down, "more"), func() { scroll(1) })
	return slices.Concat(d.choices(), []action{more}, moves(d.room.Height, scroll))
}

func (d *applyDialog) choices() []action {
	closing := func(k key.Binding) action { return action{key: k, do: d.close} }
	switch {
	case d.run.underWay():
		return []action{closing(relabel(keys.cancel, "hide")), handle(keys.stop, d.run.cancel)}
	case d.run != nil:
		actions := []action{closing(relabel(keys.accept, "close")), closing(keys.cancel).hide()}
		if resent := d.run.unconfirmed(d.view); len(resent) > 0 {
			actions = append(actions, d.ackAction(relabel(keys.ack, "acknowledge"), func() model.Ranges { return resent }))
		}
		return actions
	}
	var actions []action
	if d.preview.ready && d.preview.value.err == nil {
		actions = append(actions, ask(relabel(keys.yes, "apply"), startApplyMsg{dialog: d}))
		if d.scopes[d.choice.scope].only == nil && !d.view.Snapshot.FromFiles {
			actions = append(actions, ask(keys.keepFollowing, startApplyMsg{dialog: d, follow: true}))
		}
	}
	if _, gap := monitor.Gap(d.preview.value.err); gap && d.preview.ready {
		actions = append(actions, handle(keys.acceptGap, func() { d.choice.acceptGap = true }))
	}
	if len(d.scopes) > 1 {
		next := applyChoice{scope: (d.choice.scope + 1) % len(d.scopes), target: d.choice.target}
		actions = append(actions, handle(keys.scope, func() { d.choice = next }))
	}
	if len(d.targets) > 1 {
		next := applyChoice{scope: d.choice.scope, target: (d.choice.target + 1) % len(d.targets)}
		actions = append(actions, handle(keys.target, func() { d.choice = next }))
	}
	return append(actions, closing(keys.cancel), closing(keys.no).hide())
}

func (d *applyDialog) over(s scene, body []string) []string {
	lines := d.lines() // a run may change them at any moment
	top := max(min(d.top, len(lines)-s.room.Inner().Height), 0)
	return d.theme.Dialog(body, s.room, "Apply", lines[top:])
}

func (d *applyDialog) lines() []string {
	t, width := d.theme, widget.DialogWidth(d.room)
	target, label := d.target(), d.scopes[d.choice.scope].label
	var lines []string
	switch run := d.run; {
	case run != nil && run.finished:
		target, label, lines = run.target, run.label, t.outcome(run.outcome, width)
		if run.proof != nil {
			lines = slices.Concat(widget.Paragraphs(t.Strong, width, run.proof...), []string{"", t.Faint.Of("Before that:")}, lines)
		}
		if resent := run.unconfirmed(d.view); len(resent) > 0 {
			offer := fmt.Sprintf("Once the application shows them, press x to acknowledge the %s at risk.",
				model.Count(resent.Len(), "event"))
			lines = slices.Concat(lines, []string{""}, widget.Paragraphs(t.Strong, width, offer))
		}
	case run != nil:
		target, label = run.target, run.label
		lines = []string{run.progressLine(t), t.Faint.Of("The monitor stays live. Cancelling keeps what is done.")}
		lines = append(lines, run.delay(t, width)...)
	case !d.preview.ready:
		lines = []string{t.Faint.Of("Working out what would happen; nothing is written."), d.meter.draw(t)}
		lines = append(lines, d.meter.delay(t, width)...)
	default:
		lines = t.outcome(d.preview.value, width)
		if d.preview.value.err == nil {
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
	if !slices.ContainsFunc(d.targets, (*monitor.Target).Webhook) && d.run == nil && len(d.view.Risk.AtRisk) > 0 {
		const hint = "To re-send to your webhook handler, start loomwatch with --target https://… --receiver"
		lines = append(lines, widget.Paragraphs(t.Faint, width, hint)...)
	}
	return slices.Concat(head, []string{text.Spaces(8) + t.Faint.Of(kind), ""}, lines)
}

func (t *theme) outcome(o outcome, width int) []string {
	var lines []string
	switch gap, isGap := monitor.Gap(o.err); {
	case isGap:
		const stops = "Events %s are %s. The run stops before them unless you accept the gap."
		lines = widget.Paragraphs(t.Warn, width, fmt.Sprintf(stops, gap.Range, gap.Cause()))
	case errors.Is(o.err, context.Canceled):
		lines = widget.Paragraphs(t.Warn, width, "Cancelled. What was done until then is kept.")
	case o.err != nil:
		lines = widget.Paragraphs(t.Bad, width, text.Safe(applyError(o.err)))
		if len(o.result.Accepted) == 0 {
			return lines
		}
	}
	for _, sentence := range text.Outcome(o.result.ApplyResult) {
		lines = append(lines, text.Wrap(text.Safe(sentence), width)...)
	}
	return lines
}

// applyRemedies replace those that name a flag of the apply command.
var applyRemedies = map[model.Remedy]string{
	model.FixHandler: "; fix the handler and apply again",
	model.GiveStart:  "; choose some events instead, or set its cursor once with `loomwatch apply --after N`",
}

// applyError is an error with a remedy that can be followed from here. It is not yet safe text.
func applyError(err error) string {
	if remedy, ok := applyRemedies[model.RemedyFor(err)]; ok {
		return err.Error() + remedy
	}
	return text.Error(err)
}

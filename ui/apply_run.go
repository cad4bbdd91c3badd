package ui

import (
	"context"
	"errors"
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

// outcome is how a run or a preview ended.
type outcome struct {
	result monitor.Result
	err    error
}

// meter carries a run's progress to the screen.
type meter struct {
	began       time.Time
	done, total atomic.Int64
	heldUp      atomic.Pointer[string] // why, until the run moves again
}

func (m *meter) note(p monitor.Progress) {
	m.done.Store(p.Done)
	m.total.Store(p.Total)
	m.heldUp.Store(nil)
}

func (m *meter) noteRetry(why error, pause time.Duration) {
	m.heldUp.Store(new(text.Safe(text.Retrying(why, pause))))
}

// delay says what the run is waiting for, if anything.
func (m *meter) delay(t *theme, width int) []string {
	if why := m.heldUp.Load(); why != nil {
		return widget.Paragraphs(t.Warn, width, *why)
	}
	return nil
}

func (m *meter) draw(t *theme) string {
	done, total := m.done.Load(), m.total.Load()
	filled, rest := text.Bar(done, total, 16)
	return t.Accent.Of(filled) + t.Border.Of(rest) + " " + text.Progress(done, total, time.Since(m.began), 0)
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
	proof    []string // what verifying again has found, if the run was a repair
}

func (r *applyRun) underWay() bool { return r != nil && !r.finished }

// unconfirmed is the events at risk that a finished run re-sent to a handler.
func (r *applyRun) unconfirmed(v *monitor.View) model.Ranges {
	if !r.target.Webhook() || r.reader != v.Reader() {
		return nil
	}
	return r.outcome.result.Accepted.Intersect(v.Risk.Sequences)
}

// offerApply opens the dialog: on the run that is under way, or else on a preview.
func (a *app) offerApply(msg applyMsg) tea.Msg {
	targets, err := a.monitor.Targets()
	if err != nil {
		return complaint(err)
	}
	if !a.applying.underWay() {
		a.applying = nil
	}
	return showModalMsg{&applyDialog{scene: a.scene(), apply: a.monitor.Apply, scopes: msg.scopes, targets: targets}}
}

func (a *app) startApply(msg startApplyMsg) tea.Cmd {
	d := msg.dialog
	chosen, acceptGap := d.scopes[d.choice.scope], d.choice.acceptGap
	ctx, cancel := context.WithCancel(a.terminal.ctx)
	run := &applyRun{
		meter: meter{began: time.Now()}, target: d.target(), reader: d.view.Reader(), label: chosen.label, cancel: cancel,
	}
	a.applying, d.top = run, 0
	m, before := a.monitor, d.view
	return a.terminal.runBeforeExit(func() tea.Msg {
		defer cancel()
		job := chosen.job(acceptGap, &run.meter)
		job.Follow = msg.follow
		job.Round = func(r monitor.Result, err error) {
			run.round.Store(&outcome{r, err})
			run.heldUp.Store(nil)
		}
		result, err := m.Apply(ctx, run.target, job)
		return resultMsg(func() tea.Msg {
			run.finished, run.outcome = true, outcome{result, err}
			return inOrder{a.announce(run, d), a.proveRepair(m, run, before)}
		})
	})
}

// announce tells how a run ended, unless its dialog shows that.
func (a *app) announce(run *applyRun, d *applyDialog) tea.Msg {
	if _, shown := a.feed.modal.(*applyDialog); shown {
		return nil
	}
	told := say("%s", strings.Join(text.Outcome(run.outcome.result.ApplyResult), " "))
	if run.outcome.err != nil {
		told = complaint(errors.New(applyError(run.outcome.err)))
	}
	// A handler's answers need reading, and may call for an acknowledgement.
	if len(run.unconfirmed(a.feed.view)) > 0 {
		return offerModalMsg{d, told}
	}
	return told
}

func (r *applyRun) progressLine(t *theme) string {
	name := text.Safe(r.target.Spec().Label())
	switch round := r.round.Load(); {
	case r.heldUp.Load() != nil:
		return t.Warn.Of("▲ waiting for "+name) + " " + r.draw(t)
	case round == nil:
		return r.draw(t)
	case round.err != nil:
		return t.Warn.Of("▲ " + name + ", will try again: " + text.Safe(applyError(round.err)))
	default:
		done := model.Count(round.result.Applied+round.result.Resent, "event")
		return t.Good.Of("● following") + " into " + name + t.Faint.Of(" · "+done+" so far")
	}
}

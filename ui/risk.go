package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// riskScreen lists what is at risk, and what no longer is.
type riskScreen struct {
	scene
	rows loader[model.Night, []riskRow]
	list widget.List

	labelWidth, sequenceWidth int
}

func (r *riskScreen) height() int { return max(r.room.Height-len(r.advice())-1-len(r.detail()), 1) }

func (r *riskScreen) sync(latest scene) tea.Cmd {
	r.scene = latest
	v := r.view
	loading := r.rows.load(r.ctx, model.Tonight(v.Now), r.revision, func(context.Context) ([]riskRow, error) {
		return riskRows(v.Assessment), nil
	})
	rows := r.rows.value
	r.list.Sync(widget.Rows{Len: len(rows), ID: func(row int) int64 { return rows[row].sequences.From }}, r.height())
	r.measure()
	return loading
}

func (r *riskScreen) visibleEvents() (entries []index.Entry) {
	first, end := r.list.Visible()
	for _, row := range r.rows.value[first:end] {
		if row.Undelivered != nil {
			entries = append(entries, row.Entry)
		}
	}
	return entries
}

func (*riskScreen) name() string { return "At risk" }

func (r *riskScreen) selectedEvent() int64 {
	if row := r.current(); row.Undelivered != nil {
		return row.Sequence
	}
	return 0
}

func (r *riskScreen) preview() previewSubject  { return previewSubject{seq: r.selectedEvent()} }
func (r *riskScreen) click(_, row int) tea.Msg { return clickRow(&r.list, row-len(r.advice())-1) }

func (r *riskScreen) current() riskRow {
	if r.list.At >= len(r.rows.value) {
		return riskRow{}
	}
	return r.rows.value[r.list.At]
}

func (r *riskScreen) neighbour(_ int64, step int) (int64, bool) {
	seq, moved := r.list.Step(step)
	return seq, moved && r.current().Undelivered != nil
}

func (r *riskScreen) actions() []action {
	v, row := r.view, r.current()
	chosen := model.Ranges{row.sequences}
	var actions []action
	scopes := []scope{everything}
	if row.Undelivered != nil {
		scopes = slices.Insert(scopes, 0, oneEvent(row.Sequence))
		actions = append(actions, action{key: keys.open, do: func() tea.Msg {
			r.list.Move(0)
			return openEnvelope(row.Sequence, r.neighbour)
		}})
	}
	scopes = append(r.repairScopes(row.drift != nil), scopes...)
	actions = append(actions, r.applyAction(scopes...), r.verifyAction())
	switch {
	case row.alarming:
		actions = append(actions, r.ackAction(keys.ack, func() model.Ranges { return chosen }))
	case row.acked:
		actions = append(actions, r.writes(ask(keys.undo, ackMsg{view: v, sequences: chosen, undo: true})))
	}
	if len(v.Risk.AtRisk)+len(v.Outage.Alarming)+len(v.SetAside)+len(v.Drift.Sequences) > 0 {
		actions = append(actions, r.ackAction(keys.ackAll, func() model.Ranges { return v.Alarming().Minus(v.NewGaps) }))
	}
	if len(v.Risk.AtRisk) > 0 {
		actions = append(actions, action{key: keys.export, do: func() tea.Msg { return r.export(v.Snapshot.Only(v.Risk.Sequences), false) }})
	}
	if row.Undelivered != nil {
		actions = append(actions, r.ticketAction(keys.copy, row.Sequence))
	}
	return append(actions, moves(r.height(), r.list.Move)...)
}

// advice says where a replay must start.
func (r *riskScreen) advice() []string {
	t, after := r.theme, r.view.Risk.ReplayAfter
	switch {
	case len(r.view.Risk.AtRisk) > 0 && len(r.view.Unread) > 0:
		return []string{" " + t.Accent.Of("→") + " " + t.Faint.Of("Where a replay must start is not known until all history is read.")}
	case after == nil || len(r.view.Risk.AtRisk) == 0:
		return nil
	}
	start := " " + t.Accent.Of("→") + " " + t.Strong.Of("Replay after "+model.Sequence(*after))
	return []string{widget.Fitting(r.room.Width,
		start+t.Faint.Of(", not from your high-water mark: webhooks can raise that above an event that never arrived."),
		start+t.Faint.Of(", not from your own high-water mark."))}
}

func (r *riskScreen) draw() []string {
	t, rows, lines := r.theme, r.rows.value, r.advice()
	switch {
	case len(rows) == 0 && !r.rows.ready:
		return append(lines, t.pending(r.room, nil)...)
	case len(rows) == 0 && r.view.Snapshot.Len() == 0 && !r.view.Current():
		return append(lines, t.Notice(r.room, "What is at risk is unknown.", r.whyEmpty())...)
	case len(rows) == 0:
		return append(lines, t.Notice(r.room, "None of the events held is at risk.",
			"An event is at risk when it failed, died or is overdue, and nothing later has replaced it. The Timeline (5) shows past outages.")...)
	}
	height := len(lines) + 1 + r.height()
	lines = append(lines, " "+t.Faint.Of(r.columns("first night", "property", "type", "status", "age", "seq", "what the receiver lacks")))
	for i, end := r.list.Visible(); i < end; i++ {
		if row := rows[i]; row.heading != "" {
			lines = append(lines, t.Rule(t.level(row.level).Of(row.heading), "", r.room.Width))
		} else {
			lines = append(lines, t.Row(r.row(row), i == r.list.At, r.room.Width))
		}
	}
	return append(widget.Fill(lines, widget.Size{Width: r.room.Width, Height: height}), r.detail()...)
}

// label is the alias that the row's property has now.
func (r *riskScreen) label(row riskRow) string {
	switch {
	case row.drift != nil && row.drift[0].PropertyID != 0:
		return r.propertyLabel(row.drift[0].PropertyID)
	case row.Undelivered == nil || r.view.Snapshot.PropertyOf(row.Header) == 0:
		return ""
	}
	return r.propertyLabel(r.view.Snapshot.PropertyOf(row.Header))
}

// measure makes the columns as wide as the rows in view need.
func (r *riskScreen) measure() {
	r.labelWidth, r.sequenceWidth = 12, 5
	first, end := r.list.Visible()
	for _, row := range r.rows.value[first:end] {
		r.labelWidth = max(r.labelWidth, min(text.Width(r.label(row)), r.room.Width/5))
		r.sequenceWidth = max(r.sequenceWidth, len(model.Sequence(row.sequences.From)))
	}
}

// columns ends with the first of the summaries that fits.
func (r *riskScreen) columns(night, property, kind, status, age, seq string, summaries ...string) string {
	line := text.FitName(property, r.labelWidth) + " " + text.Fit(kind, 13) + text.Fit(status, 13) + text.Fit(age, 7)
	if !r.room.Narrow() {
		line = text.Fit(night, 13) + text.FitName(property, r.labelWidth) + "  " + text.Fit(kind, 14) + text.Fit(status, 13) +
			text.Fit(age, 7) + text.Right(seq, r.sequenceWidth) + "  "
	}
	return line + widget.Fitting(r.room.Width-1-text.Width(line), summaries...)
}

func (r *riskScreen) row(row riskRow) string {
	t, v := r.theme, r.view
	switch {
	case row.drift != nil:
		return r.driftRow(row)
	case row.setAside:
		return fmt.Sprintf("Events %s are in loomwatch_unapplied, which says why", row.sequences)
	case row.Undelivered == nil:
		return "Events " + model.Gap(row.sequences)
	}
	night, age, what := "", "", r.about(row.Entry)
	if row.alarming {
		waited := row.Waited(v.AsOf)
		night, age = "now", t.level(max(v.Limits.Level(waited), health.Unknown)).Of(model.Age(waited))
		if len(row.Stale) > 0 {
			night = text.Night(row.first, v.Now)
		}
	}
	// A later event may have taken over part of its window.
	if row.Type.Windowed() && len(row.Stale) > 0 && row.Stale[0] != row.Nights() {
		what = text.Stale(row.Undelivered, v.Now) + t.Faint.Of(" of "+what)
	}
	if row.Standing.Clear() {
		what = t.Info.Of(cmp.Or(text.LastAction(v.Snapshot, row.Sequence, r.zone), "held by the receiver"))
	}
	return r.columns(night, r.label(row), row.Type.Short(), t.statusLabel(row.Status), age, t.Faint.Of(fmt.Sprint(row.Sequence)), what)
}

// detail tells what has been done about the selected row.
func (r *riskScreen) detail() []string {
	row := r.current()
	done := text.LastAction(r.view.Snapshot, row.sequences.From, r.zone)
	if done == "" || r.previewed && row.Undelivered != nil {
		return nil
	}
	lines := []string{r.theme.Rule(r.theme.Heading.Of("Hand-over"), "", r.room.Width)}
	for _, line := range widget.Paragraphs(r.theme.Info, r.room.Width-2, done) {
		lines = append(lines, " "+line)
	}
	return lines[:min(len(lines), 4)]
}

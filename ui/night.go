package ui

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// nightScreen lists every event that touched one night, newest first.
type nightScreen struct {
	*app
	room     widget.Size
	property int64
	night    model.Night
	cluster  bool
	only     int // index into nightTypes

	history  loader[bool, []state.Step]
	fetch    fetcher
	rows     []state.Step // those of the chosen type
	selected int64
	cursor   widget.Cursor
	// A busy night has thousands of events, so only those in view are read.
	touches loader[string, map[int64]touched]
}

// touched is what only its envelopes tell of a step.
type touched struct {
	record *model.Record
	change string
}

// nightTypes is what the type key steps through; OtherType stands for all.
var nightTypes = []model.Type{model.OtherType, model.Rates, model.Booking, model.Availability, model.Restrictions}

func newNight(a *app, property int64, night model.Night) *nightScreen {
	return &nightScreen{app: a, property: property, night: night}
}

func (n *nightScreen) height() int { return max(n.room.Height-6, 1) }

func (n *nightScreen) sync(room widget.Size) tea.Cmd {
	n.room = room
	v, night, properties := n.view, n.night, []int64{n.property}
	if n.cluster {
		properties = v.Catalog().ClusterOf(n.property)
	}
	loading := n.history.load(n.ctx, n.cluster, n.propertyVersion(properties...), func(context.Context) ([]state.Step, error) {
		return state.NightHistory(v.Snapshot, properties, night), nil
	})
	n.rows = n.rows[:0]
	for _, row := range n.history.value {
		if n.only == 0 || row.Type == nightTypes[n.only] {
			n.rows = append(n.rows, row)
		}
	}
	if n.cluster || nightTypes[n.only] == model.Booking {
		// Whoever looks there is after a double booking, so the present stays lead.
		leads := func(s state.Step) bool { return s.Current && s.Type == model.Booking }
		others := slices.DeleteFunc(slices.Clone(n.rows), leads)
		n.rows = append(slices.DeleteFunc(n.rows, func(s state.Step) bool { return !leads(s) }), others...)
	}
	n.cursor.At = max(n.index(n.selected), 0)
	n.cursor.Settle(len(n.rows), n.height())
	return tea.Batch(loading, n.readVisible(), n.fetch.sync(n.app, query.Scope{Properties: properties, Range: model.Everything}, 0))
}

func (n *nightScreen) visible() []state.Step {
	return n.rows[n.cursor.Top:n.cursor.End(len(n.rows), n.height())]
}

func (n *nightScreen) readVisible() tea.Cmd {
	steps, reader, night := slices.Clone(n.visible()), n.view.Reader(), n.night
	var subject string
	for _, step := range steps {
		subject += fmt.Sprintln(step.Sequence, step.Before, step.Status)
	}
	return n.touches.load(n.ctx, subject, 0, func(ctx context.Context) (map[int64]touched, error) {
		touches, err := state.NightChanges(ctx, reader, steps, night)
		read := map[int64]touched{}
		for _, touch := range touches {
			if touch.Record != nil {
				read[touch.Sequence] = touched{touch.Record, text.NightChange(touch)}
			}
		}
		return read, err
	})
}

func (n *nightScreen) index(seq int64) int {
	return slices.IndexFunc(n.rows, func(r state.Step) bool { return r.Sequence == seq })
}

func (n *nightScreen) neighbour(seq int64, step int) (int64, bool) {
	at := n.index(seq) - step
	if at < 0 || at >= len(n.rows) {
		return 0, false
	}
	n.selected = n.rows[at].Sequence
	return n.selected, true
}

func (n *nightScreen) actions() []action {
	var actions []action
	if len(n.rows) > 0 {
		seq := n.rows[n.cursor.At].Sequence
		actions = append(moves(n.height(), func(by int) { n.selected = n.rows[max(min(n.cursor.At+by, len(n.rows)-1), 0)].Sequence }),
			handle(keys.open, func() {
				n.selected, n.mode = seq, changesMode
				n.push(newEnvelope(n.app, seq, n.neighbour))
			}),
			n.ticketAction(keys.copy, seq),
			handle(keys.export, func() {
				all := make([]model.Range, len(n.rows))
				for i, r := range n.rows {
					all[i] = model.Range{From: r.Sequence, To: r.Sequence}
				}
				n.export(n.view.Snapshot.Only(model.RangesOf(all...)))
			}))
	}
	word := "whole cluster"
	if n.cluster {
		word = "this property"
	}
	return append(actions,
		handle(keys.kind, func() { n.only, n.selected = (n.only+1)%len(nightTypes), 0 }),
		handle(relabel(keys.cluster, word), func() { n.cluster = !n.cluster }))
}

// stays counts the bookings that hold the night now, which shows a double booking.
func (n *nightScreen) stays() (count int) {
	for _, step := range n.history.value {
		if step.Current && step.Type == model.Booking {
			count++
		}
	}
	return count
}

func (n *nightScreen) title() string {
	t := n.theme
	subject := text.Property(n.view.Catalog().Get(n.property).Identity)
	if n.cluster {
		subject += ", cluster of " + model.Number(len(n.view.Catalog().ClusterOf(n.property)))
	}
	noun := "event"
	if n.only != 0 {
		noun = nightTypes[n.only].Short() + " event"
	}
	note := n.caveat(&n.fetch)
	if note == "" {
		note = t.Strong.Of(model.Count(n.stays(), "known stay")) + t.Faint.Of(" · "+model.Count(len(n.rows), noun))
	}
	return widget.Spread(" "+t.Heading.Of(subject)+"  "+t.Strong.Of(n.night.Time().Format("Mon 2 Jan 2006")), " "+note+" ", n.room.Width)
}

func (n *nightScreen) draw() []string {
	t, lines := n.theme, []string{n.title()}
	switch {
	case n.touches.err != nil || !n.history.ready && len(n.rows) == 0:
		return append(lines, t.pending(n.room, n.touches.err)...)
	case len(n.rows) == 0:
		advice := append(text.Coverage(n.view.Snapshot, n.zone), "", "Press c to look at the whole cluster, t for another type, or esc to go back.")
		return append(lines, t.Notice(n.room, "None of the events held touched this night.", advice...)...)
	}
	visible, read := n.visible(), n.touches.value
	entries := make([]index.Entry, len(visible))
	for i, r := range visible {
		entries[i] = r.Entry
	}
	table := n.newTable(n.room, entries)
	if !n.cluster {
		table.property = 0
	}
	accepted := func(s string) string {
		if n.room.Narrow() {
			return ""
		}
		return text.Fit(s, table.clock) + "  "
	}
	lines = append(lines, " "+t.Faint.Of(table.columns("seq", "sent "+n.zoneName(), "status", "type", "property")+accepted("accepted")+"  old → new"))
	for i, r := range visible {
		at, change := "–", "  "+read[r.Sequence].change
		switch {
		case r.Status == model.Superseded:
			change = t.Faint.Of(change)
		case r.Current:
			change = t.Accent.Of("● ") + t.Strong.Of(read[r.Sequence].change)
		}
		if r.Status == model.Delivered {
			at = table.time(r.StatusAt)
		}
		lines = append(lines, t.Row(table.start(r.Entry)+accepted(t.Faint.Of(at))+change, n.cursor.Top+i == n.cursor.At, n.room.Width))
	}
	r, delivery := n.rows[n.cursor.At], ""
	if record := read[r.Sequence].record; record != nil {
		delivery = text.Delivery(record, n.view.Snapshot, n.zone)
	}
	sent := t.Faint.Of("sent at " + text.Time(r.At, n.zone))
	if done := text.LastAction(n.view.Snapshot, r.Sequence, n.zone); done != "" {
		sent += t.Faint.Of("; ") + t.Info.Of(done)
	}
	return append(widget.Fill(lines, widget.Size{Width: n.room.Width, Height: n.height() + 2}),
		t.Rule(t.Heading.Of("Event "+model.Number(r.Sequence)), t.Accent.Of("● ")+t.Faint.Of("a current value or stay"), n.room.Width),
		" "+read[r.Sequence].change,
		" "+sent,
		" "+t.status[r.Status].Of(delivery))
}

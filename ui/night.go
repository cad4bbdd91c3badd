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
	scene
	property int64
	night    model.Night
	cluster  bool
	only     int // index into nightTypes

	history loader[bool, []state.Step]
	fetcher fetcher
	rows    []state.Step // those of the chosen type
	list    widget.List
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

func (n *nightScreen) height() int { return max(n.room.Height-6, 1) }

func (n *nightScreen) sync(latest scene) tea.Cmd {
	n.scene = latest
	v, night, properties := n.view, n.night, []int64{n.property}
	if n.cluster {
		properties = v.Catalog().ClusterOf(n.property)
	}
	loading := n.history.load(n.ctx, n.cluster, n.propertyRevision(properties...), func(context.Context) ([]state.Step, error) {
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
	n.list.Sync(widget.Rows{Len: len(n.rows), ID: func(row int) int64 { return n.rows[row].Sequence }}, n.height())
	return tea.Batch(loading, n.readVisible(), n.fetcher.sync(latest, query.Scope{Properties: properties, Range: model.Everything}, 0))
}

func (n *nightScreen) visible() []state.Step {
	first, end := n.list.Visible()
	return n.rows[first:end]
}

func (n *nightScreen) readVisible() tea.Cmd {
	steps, reader, night := slices.Clone(n.visible()), n.view.Reader(), n.night
	var subject string
	for _, step := range steps {
		subject += fmt.Sprintln(step.Sequence, step.Before, step.Status)
	}
	return n.touches.load(n.ctx, subject, revision{}, func(ctx context.Context) (map[int64]touched, error) {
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

// neighbour goes by time, and the list has the newest first.
func (n *nightScreen) neighbour(_ int64, step int) (int64, bool) { return n.list.Step(-step) }

func (n *nightScreen) open() tea.Msg {
	n.list.Move(0)
	return inOrder{envelopeModeMsg{changesMode}, openEnvelope(n.list.Selected(), n.neighbour)}
}

func (n *nightScreen) exportRows() tea.Msg {
	all := make([]model.Range, len(n.rows))
	for i, r := range n.rows {
		all[i] = model.Range{From: r.Sequence, To: r.Sequence}
	}
	return n.export(n.view.Snapshot.Only(model.RangesOf(all...)))
}

func (n *nightScreen) nextType() {
	n.only = (n.only + 1) % len(nightTypes)
	n.list.Select(0)
}

func (n *nightScreen) actions() []action {
	var actions []action
	if seq := n.list.Selected(); seq != 0 {
		actions = append(moves(n.height(), n.list.Move),
			action{key: keys.open, do: n.open}, n.ticketAction(keys.copy, seq), action{key: keys.export, do: n.exportRows})
	}
	word := "whole cluster"
	if n.cluster {
		word = "this property"
	}
	return append(actions,
		handle(keys.kind, n.nextType),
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
	note := n.caveat(&n.fetcher)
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
		advice := append(text.Coverage(n.view.Snapshot, n.zone), "",
			"Press c to look at the whole cluster, t for another type, or esc to go back.")
		return append(lines, t.Notice(n.room, "None of the events held touched this night.", advice...)...)
	}
	visible, read := n.visible(), n.touches.value
	entries := make([]index.Entry, len(visible))
	for i, r := range visible {
		entries[i] = r.Entry
	}
	table := n.newTable(entries)
	if !n.cluster {
		table.property = 0
	}
	accepted := func(s string) string {
		if n.room.Narrow() {
			return ""
		}
		return text.Fit(s, table.clock) + "  "
	}
	lines = append(lines, " "+t.Faint.Of(table.columns("seq", "sent "+n.zoneName(), "status", "type", "property")+
		accepted("accepted")+"  old → new"))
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
		lines = append(lines, t.Row(table.start(r.Entry)+accepted(t.Faint.Of(at))+change, n.list.Top+i == n.list.At, n.room.Width))
	}
	r, delivery := n.rows[n.list.At], ""
	if record := read[r.Sequence].record; record != nil {
		delivery = text.Delivery(record, n.view.Snapshot, n.zone)
	}
	sent := t.Faint.Of("sent at " + text.Time(r.At, n.zone))
	if done := text.LastAction(n.view.Snapshot, r.Sequence, n.zone); done != "" {
		sent += t.Faint.Of("; ") + t.Info.Of(done)
	}
	return append(widget.Fill(lines, widget.Size{Width: n.room.Width, Height: n.height() + 2}),
		t.Rule(t.Heading.Of("Event "+model.Sequence(r.Sequence)), t.Accent.Of("● ")+t.Faint.Of("a current value or stay"), n.room.Width),
		" "+read[r.Sequence].change,
		" "+sent,
		" "+t.status[r.Status].Of(delivery))
}

package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	place
	at      model.Stamp // where the history ends, or 0 for the present
	pane    bool        // it is part of the calendar, and takes no keys
	cluster bool
	only    int // index into nightTypes

	history loader[nightSubject, []state.Step]
	fetcher fetcher
	rows    []state.Step // those of the chosen type
	list    widget.List
	// A busy night has thousands of events, so only those in view are read.
	touches loader[string, map[int64]touched]
}

type nightSubject struct {
	place
	at      model.Stamp
	cluster bool
}

// touched is what only its envelopes tell of a step.
type touched struct {
	record *model.Record
	night  model.Night
	change string
}

// nightTypes is what the type key steps through; OtherType stands for all.
var nightTypes = []model.Type{model.OtherType, model.Rates, model.Booking, model.Availability, model.Restrictions}

func (n *nightScreen) height() int {
	if n.pane || n.previewed {
		return max(n.room.Height-2, 1)
	}
	return max(n.room.Height-6, 1)
}

func (n *nightScreen) name() string         { return n.night.Time().Format("2 Jan") }
func (n *nightScreen) selectedEvent() int64 { return n.list.Selected() }

func (n *nightScreen) preview() previewSubject {
	return previewSubject{seq: n.list.Selected(), at: n.at}
}
func (n *nightScreen) click(_, row int) tea.Msg { return clickRow(&n.list, row-2) }

func (n *nightScreen) visibleEvents() (entries []index.Entry) {
	for _, step := range n.visible() {
		entries = append(entries, step.Entry)
	}
	return entries
}

func (n *nightScreen) sync(latest scene) tea.Cmd {
	n.scene = latest
	v, subject, properties := n.view, nightSubject{n.place, n.at, n.cluster}, []int64{n.property}
	if n.cluster {
		properties = v.Catalog().ClusterOf(n.property)
	}
	loading := n.history.load(n.ctx, subject, n.propertyRevision(properties...), func(context.Context) ([]state.Step, error) {
		return state.NightHistory(v.Snapshot, properties, subject.night, subject.at), nil
	})
	n.rows = n.rows[:0]
	for _, row := range n.history.value {
		if n.history.ready && (n.only == 0 || row.Type == nightTypes[n.only]) {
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
	if n.pane {
		return tea.Batch(loading, n.readVisible())
	}
	return tea.Batch(loading, n.readVisible(), n.fetcher.sync(latest, query.Scope{Properties: properties, Range: model.Everything}, 0))
}

func (n *nightScreen) visible() []state.Step {
	first, end := n.list.Visible()
	return n.rows[first:end]
}

func (n *nightScreen) readVisible() tea.Cmd {
	steps, reader, night := slices.Clone(n.visible()), n.view.Reader(), n.night
	subject := night.String()
	for _, step := range steps {
		subject += fmt.Sprintln(step.Sequence, step.Before, step.Status)
	}
	return n.touches.load(n.ctx, subject, revision{}, func(ctx context.Context) (map[int64]touched, error) {
		touches, err := state.NightChanges(ctx, reader, steps, night)
		read := map[int64]touched{}
		for _, touch := range touches {
			if touch.Record != nil {
				read[touch.Sequence] = touched{touch.Record, night, text.NightChange(touch)}
			}
		}
		return read, err
	})
}

// neighbour goes by time, and the list has the newest first.
func (n *nightScreen) neighbour(_ int64, step int) (int64, bool) { return n.list.Step(-step) }

func (n *nightScreen) open() tea.Msg {
	n.list.Move(0)
	return openEnvelope(n.list.Selected(), n.neighbour)
}

func (n *nightScreen) exportRows() tea.Msg {
	all := make([]int64, len(n.rows))
	for i, r := range n.rows {
		all[i] = r.Sequence
	}
	return n.export(n.view.Snapshot.Only(setOf(all)), false)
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
	var current []int64
	for _, step := range n.rows {
		if step.Current {
			current = append(current, step.Sequence)
		}
	}
	return append(actions,
		handle(keys.kind, n.nextType),
		handle(relabel(keys.cluster, word), func() { n.cluster = !n.cluster }),
		n.applyNightAction(current, n.at))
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
	if n.pane {
		return t.Rule(t.Heading.Of("History")+t.Faint.Of(" "+model.Count(len(n.rows), "event")), n.currentNote(), n.room.Width)
	}
	title := t.Heading.Of(n.night.Time().Format("Mon 2 Jan 2006"))
	if n.at != 0 { // which has no breadcrumb to name the property
		title = n.propertyName(n.property) + "  " + title
	}
	if n.cluster {
		title += t.Strong.Of("  cluster of " + model.Number(len(n.view.Catalog().ClusterOf(n.property))))
	}
	noun := "event"
	if n.only != 0 {
		noun = nightTypes[n.only].Short() + " event"
	}
	note := n.caveat(&n.fetcher)
	if note == "" {
		note = t.Strong.Of(model.Count(n.stays(), "known stay")) + t.Faint.Of(" · "+model.Count(len(n.rows), noun))
	}
	return n.headingAt(n.at, title, note)
}

func (n *nightScreen) currentNote() string {
	return n.theme.Accent.Of("● ") + n.theme.Faint.Of("gives the night a value or a stay")
}

// touch is what is read of a step. What was read for another night is of no use.
func (n *nightScreen) touch(step state.Step) touched {
	if read := n.touches.value[step.Sequence]; read.night == n.night {
		return read
	}
	return touched{}
}

func (n *nightScreen) draw() []string {
	t, lines := n.theme, []string{n.title()}
	switch {
	case n.pane && len(n.rows) == 0:
		return lines
	case !n.pane && (n.touches.err != nil || !n.history.ready):
		return append(lines, t.pending(n.room, n.touches.err)...)
	case len(n.rows) == 0:
		advice := append(text.Coverage(n.view.Snapshot, n.zone), "",
			"Press c to look at the whole cluster, t for another type, or esc to go back.")
		return append(lines, t.Notice(n.room, "None of the events held touched this night.", advice...)...)
	}
	table := stepTable{n.newTable(n.visibleEvents()), n.at}
	if !n.cluster {
		table.property = 0
	}
	lines = append(lines, table.header("  old → new"))
	for i, step := range n.visible() {
		lines = append(lines, t.Row(table.start(step.Entry)+n.story(step), !n.pane && n.list.Top+i == n.list.At, n.room.Width))
	}
	if n.pane || n.previewed {
		return lines
	}
	return append(widget.Fill(lines, widget.Size{Width: n.room.Width, Height: n.height() + 2}), n.detail(table)...)
}

// story is what a step did. What came of it later is told only of the present.
func (n *nightScreen) story(step state.Step) string {
	t, read := n.theme, n.touch(step)
	switch since := n.since(step.Entry); {
	case step.Current:
		return t.Accent.Of("● ") + t.Strong.Of(read.change)
	case n.at != 0:
	case since != "" && read.record != nil:
		guest := text.Guest(&read.record.Event)
		return "  " + guest + " " + since + t.Faint.Of(strings.TrimPrefix(read.change, guest))
	case step.Status == model.Superseded:
		return "  " + t.Faint.Of(read.change)
	}
	return "  " + read.change
}

func (n *nightScreen) detail(table stepTable) []string {
	t, step := n.theme, n.rows[n.list.At]
	read, waiting, delivery := n.touch(step), table.waiting(step.Entry), ""
	if read.record != nil {
		delivery = text.DeliveryThen(read.record, waiting, n.view.Snapshot, n.zone)
	}
	sent := t.Faint.Of("sent at " + text.Time(step.At, n.zone))
	if done := text.LastAction(n.view.Snapshot, step.Sequence, n.zone); done != "" && n.at == 0 {
		sent += t.Faint.Of("; ") + t.Info.Of(done)
	}
	return []string{
		t.Rule(t.Heading.Of("Event "+model.Sequence(step.Sequence)), n.currentNote(), n.room.Width),
		" " + read.change, " " + sent, " " + t.status[statusThen(step.Status, waiting, n.at)].Of(delivery),
	}
}

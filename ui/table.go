package ui

import (
	"cmp"
	"context"
	"maps"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
	"loomwatch/ui/text"
)

// About ten screens of rows are kept; older ones are read again when needed.
const keptSummaries = 4096

// summary is what a row shows that only its envelope can tell.
type summary struct{ text, short, kind, status string }

func (s summary) fitted(narrow bool) string {
	if narrow {
		return cmp.Or(s.short, s.text)
	}
	return s.text
}

// summaries caches the summaries of the rows in view.
type summaries struct {
	known   map[int64]summary
	loading bool
}

// load reads the summaries that the entries lack.
func (cache *summaries) load(s scene, entries []index.Entry) tea.Cmd {
	var missing []int64
	for _, e := range entries {
		if _, ok := cache.known[e.Sequence]; !ok {
			missing = append(missing, e.Sequence)
		}
	}
	if len(missing) == 0 || cache.loading {
		return nil
	}
	cache.loading = true
	return func() tea.Msg {
		loaded := loadSummaries(s.ctx, s.view.Reader(), missing)
		return resultMsg(func() tea.Msg {
			cache.loading = false
			if cache.known == nil || len(cache.known) > keptSummaries {
				cache.known = map[int64]summary{}
			}
			maps.Copy(cache.known, loaded)
			return nil
		})
	}
}

func loadSummaries(ctx context.Context, reader index.Reader, sequences []int64) map[int64]summary {
	records, err := index.Fetch(ctx, reader, sequences...)
	loaded := make(map[int64]summary, len(sequences))
	for _, seq := range sequences {
		if r := records[seq]; r != nil {
			loaded[seq] = summary{text.Summary(r), text.ShortSummary(r), text.Type(&r.Event), text.Status(&r.Row)}
		} else if err != nil {
			loaded[seq] = summary{text: text.Safe(text.Error(err))}
		} else {
			loaded[seq] = summary{text: "no longer in the archive"}
		}
	}
	return loaded
}

// table lays out events as rows, with columns as wide as the visible ones need.
type table struct {
	scene
	narrow                          bool
	dated                           bool // some are not from today
	sequence, clock, kind, property int
}

const statusWidth = 12

var narrowTypes = map[model.Type]string{
	model.Availability: "avail", model.Restrictions: "restr", model.Inventory: "invent", model.PropertyChanged: "prop",
}

func (s scene) newTable(entries []index.Entry) table {
	t := table{scene: s, narrow: s.room.Narrow(), sequence: 5, kind: 12, property: 14}
	if t.narrow {
		t.kind, t.property = 7, 8
	}
	today := model.NightOf(s.now())
	for _, e := range entries {
		t.sequence = max(t.sequence, len(strconv.FormatInt(e.Sequence, 10)))
		t.dated = t.dated || model.NightOf(e.At.Time().In(s.zone)) != today
		t.property = max(t.property, min(text.Width(t.label(e)), s.room.Width/6))
	}
	t.clock = max(text.Width(t.time(model.StampOf(s.now()))), text.Width(t.timeHeader()))
	return t
}

func (t table) time(at model.Stamp) string {
	local := at.Time().In(t.zone)
	switch {
	case at == 0:
		return "?"
	case !t.dated:
		return local.Format("15:04:05")
	case at.Until(model.StampOf(t.view.Now)).Hours() > 300*24:
		return local.Format("02 Jan 2006")
	case t.narrow:
		return local.Format("02 Jan 15:04")
	}
	return local.Format("02 Jan 15:04:05")
}

func (t table) timeHeader() string { return "time " + t.zoneName() }

func (t table) label(e index.Entry) string {
	return text.Safe(t.view.Snapshot.Identities[e.Identity].Label())
}

// columns joins the cells that every list of events starts with.
func (t table) columns(sequence, clock, status, kind, property string) string {
	gap := "  "
	if t.narrow {
		gap = " "
	}
	return text.Right(sequence, t.sequence) + gap + text.Fit(clock, t.clock) + gap + text.Fit(status, statusWidth) + gap +
		text.Fit(kind, t.kind) + gap + text.Fit(property, t.property) + gap
}

func (t table) header() string {
	return " " + t.theme.Faint.Of(t.columns("seq", t.timeHeader(), "status", "type", "property")+"summary")
}

// start is a row up to its last column.
func (t table) start(e index.Entry) string {
	look, known := t.theme, t.summaries[e.Sequence]
	status, kind := look.statusLabel(e.Status), e.Type.Short()
	switch {
	case e.Status.Open() && !t.view.Snapshot.IsOpen(e):
		status = look.Faint.Of("? expired")
	case e.Status == model.OtherStatus && known.status != "":
		status = look.status[e.Status].Of("? " + known.status)
	}
	switch {
	case e.Type == model.OtherType && known.kind != "":
		kind = look.Accent.Of(known.kind)
	case t.narrow && len(kind) > t.kind:
		kind = narrowTypes[e.Type]
	}
	return t.columns(look.Faint.Of(strconv.FormatInt(e.Sequence, 10)), look.Faint.Of(t.time(e.At)), status, kind, t.label(e))
}

func (t table) row(e index.Entry) string {
	look, about := t.theme, t.summaries[e.Sequence].fitted(t.narrow)
	if e.Status.Open() && !t.view.Snapshot.IsOpen(e) {
		about = "last seen " + e.Status.String() + "  " + about
	}
	if e.Status == model.Superseded {
		about = look.Faint.Of(about)
	}
	if e.Odd != 0 {
		about = look.Accent.Of("odd ") + about
	}
	if standing := t.view.Evidence.Of(e.Sequence); e.Status.Undelivered() && standing != health.NoEvidence {
		about = look.Info.Of(text.Standing(standing)+" ") + about
	}
	return t.start(e) + about
}

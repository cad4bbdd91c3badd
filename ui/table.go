package ui

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"regexp"
	"slices"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/model/state"
	"loomwatch/ui/text"
)

// About ten screens of rows are kept; older ones are read again when needed.
const keptSummaries = 4096

// summary is what a row shows that only its envelope can tell.
type summary struct {
	text, short, kind, status string
	guest, stay               string // of a booking
}

func (s summary) fitted(narrow bool) string {
	if narrow {
		return cmp.Or(s.short, s.text)
	}
	return s.text
}

// summaries caches the summaries of the rows in view.
type summaries struct {
	known    map[int64]summary
	loading  bool
	outdated loader[string, map[int64]state.Since]
	later    fetcher // of the booking events after those in view
}

func (cache *summaries) load(s scene, entries []index.Entry) tea.Cmd {
	return tea.Batch(cache.loadMissing(s, entries), cache.loadOutdated(s, entries))
}

// loadOutdated finds the rows whose booking has since changed.
func (cache *summaries) loadOutdated(s scene, entries []index.Entry) tea.Cmd {
	var bookings []index.Entry
	var subject []byte
	for _, e := range entries {
		if e.Booking != 0 {
			bookings, subject = append(bookings, e), binary.AppendVarint(subject, e.Sequence)
		}
	}
	if len(bookings) == 0 {
		cache.later.stop()
		return nil
	}
	slices.SortFunc(bookings, func(a, b index.Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	fetching, unread := cache.fetchLater(s, bookings[0].Sequence)
	v, subject := s.view, binary.AppendVarint(subject, unread.Max())
	marking := cache.outdated.load(s.ctx, string(subject), s.propertyRevision(), func(ctx context.Context) (map[int64]state.Since, error) {
		return state.Outdated(ctx, v.Snapshot, v.Reader(), slices.Values(bookings), unread)
	})
	return tea.Batch(fetching, marking)
}

// fetchLater has the booking events after a sequence read ahead of other history. It also
// gives the sequences in which some may still be unread.
func (cache *summaries) fetchLater(s scene, after int64) (tea.Cmd, model.Ranges) {
	later := query.Scope{Types: []model.Type{model.Booking}, Range: model.Above(after)}
	unread := s.view.Unread.Within(later.Range)
	if len(unread) == 0 {
		cache.later.stop()
		return nil, nil
	}
	fetching := cache.later.sync(s, later, fetchAfter)
	if s.view.Connection.Online && cache.later.good() {
		unread = unread.Intersect(s.view.Connection.Holes) // the rest was read through the API's filter
	}
	return fetching, unread
}

// loadMissing reads the summaries that the entries lack.
func (cache *summaries) loadMissing(s scene, entries []index.Entry) tea.Cmd {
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
			loaded[seq] = summarize(r)
		} else if err != nil {
			loaded[seq] = summary{text: text.Safe(text.Error(err))}
		} else {
			loaded[seq] = summary{text: "no longer in the archive"}
		}
	}
	return loaded
}

func summarize(r *model.Record) summary {
	s := summary{text: text.Summary(r), short: text.ShortSummary(r), kind: text.Type(&r.Event), status: text.Status(&r.Row)}
	if r.Event.Type == model.Booking {
		s.guest, s.stay = text.Cut(text.Guest(&r.Event), 40), text.Stay(&r.Event)
	}
	if r.Event.Type == model.Booking && r.Odd() == 0 {
		s.text = text.BookingRow(r)
	}
	return s
}

// table lays out events as rows, with columns as wide as the visible ones need.
type table struct {
	scene
	found                           *regexp.Regexp // what a search looked for, or nil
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
		text.Fit(kind, t.kind) + gap + text.FitName(property, t.property) + gap
}

func (t table) header() string {
	return " " + t.theme.Faint.Of(t.columns("seq", t.timeHeader(), "status", "type", "property")+"summary")
}

func (t table) statusOf(e index.Entry) string {
	switch spelled := t.summaries[e.Sequence].status; {
	case e.Status.Open() && !t.view.Snapshot.IsOpen(e):
		return t.theme.Faint.Of("? expired")
	case e.Status == model.Delivered && t.view.Drift.Sequences.Contains(e.Sequence):
		return t.theme.Warn.Of(driftMark + " drifted")
	case e.Status == model.OtherStatus && spelled != "":
		return t.theme.status[e.Status].Of("? " + spelled)
	}
	return t.theme.statusLabel(e.Status)
}

func (t table) kindOf(e index.Entry) string {
	switch spelled := t.summaries[e.Sequence].kind; {
	case e.Type == model.OtherType && spelled != "":
		return t.theme.Accent.Of(spelled)
	case len(e.Type.Short()) > t.kind:
		return narrowTypes[e.Type]
	}
	return e.Type.Short()
}

// start is a row up to its last column.
func (t table) start(e index.Entry) string {
	faint := t.theme.Faint
	return t.columns(faint.Of(model.Sequence(e.Sequence)), faint.Of(t.time(e.At)), t.statusOf(e), t.kindOf(e), t.label(e))
}

// about is an event's summary. What has since become of a booking follows its guest,
// ahead of the stay that no longer holds.
func (s scene) about(e index.Entry) string {
	known := s.summaries[e.Sequence]
	if since := s.since(e); since != "" && known.guest != "" {
		return known.guest + "  " + since + "  " + s.theme.Faint.Of(known.stay)
	}
	return known.fitted(s.room.Narrow())
}

// since marks a booking's event that later ones have made misleading.
func (s scene) since(e index.Entry) string {
	return s.theme.Warn.Of(text.BookingSince(s.outdated[e.Sequence], e.At.Time()))
}

func (t table) row(e index.Entry) string {
	look, about := t.theme, t.about(e)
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
	return t.start(e) + look.MarkMatches(about, t.found)
}

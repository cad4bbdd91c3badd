package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/model/state"
)

// A summary is one line, however long the payload's strings are.
const longestSummary = 300

// Type is an event's short type name, or the unknown one as it was sent.
func Type(e *model.Event) string {
	if e.Type == model.OtherType {
		return Safe(cmp.Or(e.TypeName, "?"))
	}
	return e.Type.Short()
}

// Summary describes a payload in one line. Payload fields are known only second
// hand, so whatever is absent is left out.
func Summary(r *model.Record) string { return summary(r, window(&r.Event), r.Event.Tally()) }

// summarize is Decode and Summary, with one pass over the envelope.
func summarize(row model.Row) (model.Record, string) {
	event, tally := model.DecodeTallied(row.Envelope)
	r := model.Record{Row: row, Event: event}
	return r, summary(&r, window(&event), tally)
}

func summary(r *model.Record, window string, tally model.Tally) string {
	e := &r.Event
	var parts []string
	switch e.Type {
	case model.Booking:
		parts = bookingSummary(e)
	case model.Inventory:
		parts = []string{inventorySummary(e)}
	case model.PropertyChanged:
		parts = []string{cmp.Or(e.Name, fieldNames(e.Data))}
	case model.Ping:
		parts = []string{cmp.Or(e.PingMessage(), "test event")}
	case model.OtherType:
		parts = []string{window, fieldNames(e.Data)}
	default:
		parts = []string{window, tallied(e.Type, tally)}
	}
	mark := around("[odd: ", strings.Join(r.Odd().List(), "; "), "]")
	// The payload gives way to the mark.
	return Cut(join("  ", Cut(Safe(join("  ", parts...)), longestSummary-len(around("  ", mark, ""))), mark), longestSummary)
}

// ShortSummary is Summary for a narrow column: it has no count of nights, and a
// booking starts with its guest.
func ShortSummary(r *model.Record) string {
	e := &r.Event
	if e.Type == model.Booking && r.Odd() == 0 {
		state := ""
		if e.Cancelled {
			state = "cancelled"
		}
		return Cut(join("  ", Guest(e), state, Stay(e)), longestSummary)
	}
	return summary(r, Nights(e.Nights, e.At.Time()), e.Tally())
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		if part != "" && b.Len() > 0 {
			b.WriteString(separator)
		}
		b.WriteString(part)
	}
	return b.String()
}

func window(e *model.Event) string {
	if e.Nights.Count == 0 {
		return ""
	}
	return Nights(e.Nights, e.At.Time()) + " (" + model.Count(e.Nights.Count, "night") + ")"
}

func fieldNames(data model.Value) string {
	var names []string
	for _, m := range data.Object() {
		names = append(names, string(m.Name))
	}
	return strings.Join(names, ", ")
}

func bookingSummary(e *model.Event) []string {
	details := model.BookingDetailsOf(e.Data)
	var stay, id string
	if e.Nights.Count > 0 {
		stay = fmt.Sprintf("in %s, out %s (%s)", Night(e.Nights.First, e.At.Time()), Night(e.Nights.End(), e.At.Time()),
			model.Count(e.Nights.Count, "night"))
	}
	if e.BookingID != "" {
		id = "booking " + e.BookingID
	}
	return []string{stay, details.Status, id, details.GuestName}
}

// Guest is the name on a booking, or else its id.
func Guest(e *model.Event) string {
	return GuestOr(model.BookingDetailsOf(e.Data).GuestName, e)
}

func inventorySummary(e *model.Event) string {
	units, listed := e.Units()
	if !listed {
		return fieldNames(e.Data)
	}
	return join(", ", model.Count(units.All, "unit"), some(units.Inactive, 0, "inactive"), some(units.Deleted, 0, "deleted"))
}

// some says that n of all are so, or nothing if none are.
func some(n, all int, so string) string {
	switch n {
	case 0:
		return ""
	case all:
		return so
	}
	return fmt.Sprintf("%d %s", n, so)
}

// spread spells the lowest and highest value of a field, such as "3,100–4,500".
func spread(s model.Spread) string {
	switch {
	case !s.Found:
		return ""
	case s.Low == s.High:
		return amount(s.Low)
	}
	return amount(s.Low) + "–" + amount(s.High)
}

// around wraps a value in words, unless it is empty.
func around(before, value, after string) string {
	if value == "" {
		return ""
	}
	return before + value + after
}

func tallied(kind model.Type, t model.Tally) string {
	switch kind {
	case model.Availability:
		return join(", ", around("", spread(t.Free), around(" of ", spread(t.Units), "")+" free"), some(t.Blocked, t.Nights, "blocked"))
	case model.Rates:
		return around(currency(t.Context), spread(t.Price), "")
	default:
		return join(", ", some(t.OnStopSell, t.Nights, "stop-sell"),
			around("min ", spread(t.MinStay), ""), around("max ", spread(t.MaxStay), ""))
	}
}

// values spells one entry of dates[].
func values(kind model.Type, context, entry model.Value) string {
	return tallied(kind, model.TallyOf(context, entry))
}

// NightValue is what an event says about one night: free units, the price, or the
// minimum stay and stop-sell.
func NightValue(s state.NightValue) string {
	switch {
	case s.Record == nil:
		return "unknown"
	case !s.Event.Type.Windowed():
		return Summary(s.Record)
	case s.Event.Type == model.Restrictions && s.Entry != nil:
		return cmp.Or(values(s.Event.Type, s.Context, s.Entry), "none")
	}
	return cmp.Or(values(s.Event.Type, s.Context, s.Entry), "not given")
}

// Brief is NightValue, short enough for a calendar cell.
func Brief(s state.NightValue) string {
	if s.Record == nil {
		return "?"
	}
	return brief(s.Event.Type, s.Context, s.Entry)
}

// SourceBrief is Brief for an event of a grid.
func SourceBrief(source *state.Source, night model.Night) string {
	if source == nil {
		return "?"
	}
	return brief(source.Type, source.Context, source.DataOn(night))
}

// NoRestrictions is the value of a night that has none.
const NoRestrictions = "none"

func brief(kind model.Type, context, entry model.Value) string {
	if entry == nil {
		return "?"
	}
	t := model.TallyOf(context, entry)
	switch kind {
	case model.Availability:
		return cmp.Or(some(t.Blocked, 1, "blocked"), around("", spread(t.Free), " free"), "?")
	case model.Rates:
		return cmp.Or(tallied(kind, t), "?")
	default:
		return cmp.Or(some(t.OnStopSell, 1, "stop-sell"), around("min ", spread(t.MinStay), ""), NoRestrictions)
	}
}

// Bare is Brief without the unit that a value beside it has already given.
func Bare(s state.NightValue) string {
	switch t := model.TallyOf(s.Context, s.Entry); {
	case s.Record != nil && s.Event.Type == model.Rates:
		return cmp.Or(spread(t.Price), "?")
	case s.Record != nil && s.Event.Type == model.Availability:
		return cmp.Or(some(t.Blocked, 1, "blocked"), spread(t.Free), "?")
	}
	return Brief(s)
}

// Change spells one changed field.
func Change(c model.Change) string {
	return Safe(fmt.Sprintf("%s %s → %s", c.Field, cmp.Or(c.Old, "absent"), cmp.Or(c.New, "absent")))
}

// NightChange says what an event did to a night: old → new.
func NightChange(t state.NightChange) string {
	if t.Before.Record != nil && t.Event.Type == model.Booking {
		return Cut(Guest(&t.Event)+" "+BookingChange(t.Before.Record, t.Record), longestSummary)
	}
	if t.Event.Type == model.Booking {
		return BookingRow(t.Record)
	}
	now, changes := NightValue(t.NightValue), t.Changes()
	switch {
	case t.Before.Record == nil:
		return now
	case len(changes) == 0:
		return now + " (unchanged)"
	case NightValue(t.Before) != now:
		return NightValue(t.Before) + " → " + now
	}
	return Cut(now+around(": ", strings.Join(news(changes), ", "), ""), longestSummary)
}

// news spells the changes, but for bookkeeping and the fields that are told otherwise.
func news(changes []model.Change, told ...string) (fields []string) {
	for _, c := range changes {
		if !model.Bookkeeping(c.Field) && !slices.Contains(told, c.Field) {
			fields = append(fields, Change(c))
		}
	}
	return fields
}

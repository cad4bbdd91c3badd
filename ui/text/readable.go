package text

import (
	"cmp"
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/model/state"
)

// Readable shows an event for a person: a table of its nights, a booking's card, or else
// its fields, with what a verify has found instead, if any. Partial says that earlier events are unread.
func Readable(r *model.Record, c state.Difference, found *model.Verification, partial bool) Doc {
	var b docBuilder
	for _, d := range found.Of(r.Sequence) {
		if !d.Key.OfNight() {
			b.add(Drifted, DriftMark+" "+DriftBrief(d)+"\n")
		}
	}
	var before *model.Record
	if len(c.ByKey) > 0 {
		before = c.ByKey[0].Before.Record
	}
	switch {
	case c.Nights.Count > 0:
		b.nightTable(r, nightRuns(c, r.Sequence, found))
	case r.Event.Type == model.Booking:
		b.bookingCard(r, before)
	default:
		b.fields(r, before)
	}
	if odd := r.Odd().List(); len(odd) > 0 {
		b.add(Literal, "\nOdd: "+strings.Join(odd, "; ")+". The exact bytes have all of it.\n")
	}
	if partial {
		b.add(Faint, "\nSome earlier events are unread, so old values may be wrong.\n")
	}
	return b.doc()
}

// nightRun is neighbouring nights of which the table says the same.
type nightRun struct {
	nights                  model.Span
	now, yours, was, others string
}

func (r nightRun) saysTheSame(o nightRun) bool {
	r.nights = o.nights
	return r == o
}

// headlineFields are those that NightValue gives.
var headlineFields = []string{
	model.BasePrice, model.AvailableUnits, model.TotalUnits, model.IsBlocked, model.StopSell, model.MinNightsField, model.MaxNightsField,
}

func nightRuns(c state.Difference, sequence int64, found *model.Verification) (runs []nightRun) {
	for i, key := range c.ByKey {
		run := nightRun{now: NightValue(key.NightValue), was: NightValue(key.Before)}
		run.others = strings.Join(news(key.Changes(), headlineFields...), ", ")
		night := c.Nights.First + model.Night(i)
		for _, d := range found.On(sequence, night) {
			if d.Key.OfNight() {
				run.yours = join(", ", run.yours, Yours(d, key.Context))
			}
		}
		if n := len(runs); n > 0 && runs[n-1].saysTheSame(run) {
			runs[n-1].nights.Count++
			continue
		}
		run.nights = model.Span{First: night, Count: 1}
		runs = append(runs, run)
	}
	return runs
}

func (b *docBuilder) nightTable(r *model.Record, runs []nightRun) {
	near := r.Event.At.Time()
	label := func(run nightRun) string {
		if run.nights.Count == 1 {
			return run.nights.First.Time().Format("Mon ") + Nights(run.nights, near)
		}
		return Nights(run.nights, near)
	}
	nightWidth, nowWidth, yoursWidth, wasWidth, yoursTitle, last := 8, 5, 0, 11, "", ""
	for _, run := range runs {
		nightWidth, nowWidth, wasWidth = max(nightWidth, Width(label(run))+2), max(nowWidth, Width(run.now)+2), max(wasWidth, Width(run.was)+2)
		if run.yours != "" {
			yoursWidth, yoursTitle = max(yoursWidth, Width(run.yours)+4, 7), "yours"
		}
		if run.others != "" {
			last = "also changed"
		}
	}
	b.add(Faint, Pad("nights", nightWidth)+Pad("now", nowWidth)+Pad(yoursTitle, yoursWidth)+Pad("was", wasWidth)+last+"\n")
	for _, run := range runs {
		b.add(Name, Pad(label(run), nightWidth))
		nowClass, wasClass, was := New, Old, run.was
		switch run.was {
		case run.now:
			nowClass, wasClass, was = Plain, Faint, "the same"
		case NightValue(state.NightValue{}):
			nowClass, wasClass = Plain, Faint
		}
		b.add(nowClass, Pad(run.now, nowWidth))
		b.add(Drifted, Pad(around(DriftMark+" ", run.yours, ""), yoursWidth))
		b.add(wasClass, Pad(was, wasWidth))
		b.add(Faint, run.others+"\n")
	}
}

// An old value goes under the new one if together they are longer than longestPair.
const fieldWidth, longestPair = 22, 36

func (b *docBuilder) field(name, now, was string) {
	b.add(Faint, Pad(Safe(name), fieldWidth-1)+" ")
	if was == now {
		b.add(Plain, now+"\n")
		return
	}
	b.add(New, cmp.Or(now, "absent"))
	if Width(now+was) > longestPair {
		b.add(Faint, "\n"+Right("was ", fieldWidth))
	} else {
		b.add(Faint, "  was ")
	}
	b.add(Old, cmp.Or(was, "absent")+"\n")
}

func (b *docBuilder) bookingCard(r, before *model.Record) {
	card := func(e *model.Event) []string {
		details := model.BookingDetailsOf(e.Data)
		stay := stayNear(e.Nights, r.Event.At.Time()) // or a new year would look like new dates
		if stay != "" {
			stay += " (" + model.Count(e.Nights.Count, "night") + ")"
		}
		guest := Safe(join("  ", details.GuestName, details.GuestMobile))
		return []string{guest, stay, Property(e.Identity), Safe(details.Status), Safe(e.BookingID)}
	}
	now, was := card(&r.Event), card(&cmp.Or(before, r).Event)
	for i, name := range []string{"guest", "stay", "property", "status", "booking"} {
		if now[i]+was[i] != "" {
			b.field(name, now[i], was[i])
		}
	}
	told := []string{"id", model.BookingStatus, "guest.name", "guest.mobile"}
	if r.Event.Nights.Count > 0 {
		told = append(told, "check_in", "check_out")
	}
	b.add(Plain, "\n")
	b.fields(r, before, told...)
}

// fields lists a payload's values, with the old ones where they differ.
func (b *docBuilder) fields(r, before *model.Record, told ...string) {
	plain := func(value string) string { return Safe(strings.TrimSuffix(strings.TrimPrefix(value, `"`), `"`)) }
	all, old := model.Diff(nil, r.Event.Data), map[string]string{}
	for _, c := range model.Diff(cmp.Or(before, r).Event.Data, r.Event.Data) {
		old[c.Field] = c.Old
		if c.New == "" {
			all = append(all, c)
		}
	}
	if len(all) == 0 {
		b.add(Faint, "This event has no data.\n")
	}
	for _, c := range all {
		was, changed := old[c.Field]
		if !changed {
			was = c.New
		}
		if !slices.Contains(told, c.Field) && (changed || c.New != "null") {
			b.field(cmp.Or(c.Field, "data"), plain(c.New), plain(was))
		}
	}
}

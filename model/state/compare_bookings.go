package state

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
	"loomwatch/model/index"
)

// bookingCheck compares the rows of bookings.
type bookingCheck struct {
	*Comparison
	*tally
	key     *column
	columns []*column
	// knownOf is the known differences of each booking.
	knownOf map[string][]model.ValueKey
}

// keyField is the member of a booking's data that a key column stands for.
func (b *bookingCheck) keyField() string {
	if b.key.name == BookingColumn {
		return "id"
	}
	return ExternalIDColumn
}

func (c *Comparison) compareBookings(ctx context.Context, t *tally) error {
	b := &bookingCheck{Comparison: c, tally: t, knownOf: map[string][]model.ValueKey{}}
	for _, d := range c.Known {
		if d.Key.Booking != "" {
			b.knownOf[d.Key.Booking] = append(b.knownOf[d.Key.Booking], d.Key)
		}
	}
	if err := b.findColumns(ctx); err != nil {
		return err
	}
	rows, err := b.rowsByKey()
	if err != nil {
		return err
	}
	for _, booking := range liveOnesFirst(c.Grid.Bookings()) {
		data := booking.Newest.Context.Object()
		name := data.Get(b.keyField()).Text()
		row, present := rows[name]
		delete(rows, name)
		if !c.Asked.Events.Contains(booking.Newest.Sequence) || data == nil {
			continue
		}
		if !present {
			b.absent(booking, data, name != "")
		} else if err := b.compare(booking, data, row); err != nil {
			return err
		}
	}
	// Under a query, a row that matches no booking is most likely not what was asked about.
	for name := range rows {
		if c.Grid.Properties == nil {
			t.skip(UnknownBooking, max(len(b.columns), 1), name)
		}
	}
	return nil
}

// liveOnesFirst puts the newest first, and the cancelled last. Where an external id was used
// again, its one row is then taken for the booking that stands.
func liveOnesFirst(all []*Booking) []*Booking {
	var live, cancelled []*Booking
	for _, booking := range slices.Backward(all) {
		if booking.Newest.Cancelled {
			cancelled = append(cancelled, booking)
		} else {
			live = append(live, booking)
		}
	}
	return append(live, cancelled...)
}

func (b *bookingCheck) findColumns(ctx context.Context) error {
	t := b.Bookings
	key := t.Column(BookingColumn, ExternalIDColumn)
	if key < 0 {
		return fmt.Errorf("it needs the column booking_id or external_booking_id; it has %.200s", strings.Join(t.Columns, ", "))
	}
	b.key = newColumn(t, key)
	if err := b.Grid.Read(ctx, b.Reader, Reading{Bookings: true, Accepted: true}); err != nil {
		return err
	}
	for place, name := range t.Columns {
		if place == key {
			continue
		}
		b.columns = append(b.columns, newColumn(t, place))
		has := func(booking *Booking) bool { return booking.Newest.Context.Object().Path(name) != nil }
		known := func(field string) bool { return field == name || strings.ReplaceAll(field, ".", "_") == name }
		if name != PropertyColumn && name != AliasColumn && !slices.ContainsFunc(model.BookingFields, known) &&
			!slices.ContainsFunc(b.Grid.Bookings(), has) {
			return unknownColumn(name, b.fieldsSeen())
		}
	}
	return nil
}

func (b *bookingCheck) fieldsSeen() []string {
	fields := append([]string{PropertyColumn, AliasColumn}, model.BookingFields...)
	if all := b.Grid.Bookings(); len(all) > 0 {
		all[len(all)-1].Newest.Context.EachPath(func(path string) { fields = append(fields, path) })
	}
	return fields
}

func (b *bookingCheck) rowsByKey() (map[string]int, error) {
	rows := map[string]int{}
	for row := range b.Bookings.Len() {
		name := string(b.key.cell(row))
		if id, err := b.key.id(row); err == nil && b.key.name == BookingColumn {
			name = strconv.FormatInt(id, 10) // a spreadsheet may have written 55.00 or 1,055
		}
		if other, twice := rows[name]; twice {
			return nil, fmt.Errorf("%s and %s are both about booking %.40q; give one row for each",
				b.Bookings.place(other), b.Bookings.place(row), name)
		}
		if name == "" {
			b.skip(UnknownBooking, max(len(b.columns), 1), "none given")
		} else {
			rows[name] = row
		}
	}
	return rows, nil
}

// toCome reports whether a version of a booking has a night that was asked about.
func (b *bookingCheck) toCome(version *Source) bool {
	return version != nil && (b.Asked.PastToo || version.Count == 0 || version.Nights().Last() >= model.Tonight(b.Now))
}

// comingNightsOf is the nights from tonight to the end of the stay that the row itself gives.
func (b *bookingCheck) comingNightsOf(row int) model.Span {
	nights := model.Span{First: model.Tonight(b.Now)}
	for _, col := range b.columns {
		beyond, isDate := map[string]int{"check_in": 1, "check_out": 0}[col.name]
		if !isDate {
			continue
		}
		// A cell that is no date is for the comparison to name.
		if date, err := col.night(row); err == nil {
			nights.Count = max(nights.Count, int(date-nights.First)+beyond)
		}
	}
	return nights
}

// absent judges a booking that has no row. It is missed only if its stay is live and still to come.
func (b *bookingCheck) absent(booking *Booking, data model.Object, named bool) {
	newest, id := booking.Newest, data.Get("id").Text()
	key := model.ValueKey{Booking: id}
	switch {
	case newest.Cancelled || newest.Count == 0 || newest.Nights().Last() < model.Tonight(b.Now):
		for _, known := range b.knownOf[id] {
			b.forget(known)
		}
	case !named:
		b.skip(NotCovered, 1, "booking "+id)
	case !b.certain(newest.Sequence):
		b.skip(Uncertain, 1, "booking "+id)
	default:
		b.fail(b.tally, key, newest.Entry, nil, nil, noRow)
	}
}

// forget ends a known difference that no longer is one, without counting a value.
func (b *bookingCheck) forget(key model.ValueKey) {
	if b.known[key] != nil {
		b.Decided[key] = true
	}
}

func (b *bookingCheck) compare(booking *Booking, data model.Object, row int) error {
	newest, id := booking.Newest, data.Get("id").Text()
	held := b.comingNightsOf(row)
	switch {
	case !b.toCome(newest) && !b.toCome(booking.Accepted) && held.Count == 0:
		return nil
	case !b.certain(newest.Sequence):
		b.skip(Uncertain, max(len(b.columns), 1), "booking "+id)
		return nil
	case len(b.columns) == 0:
		b.pass(b.tally, model.ValueKey{Booking: id}, newest.Entry)
	}
	b.forget(model.ValueKey{Booking: id})
	matched, failures := []string{"id", b.keyField()}, len(b.mismatches)
	for _, col := range b.columns {
		key := model.ValueKey{Booking: id, Field: col.name}
		expected := b.bookingValue(col.name, newest.Header, data)
		same, err := b.holdsBookingValue(col, row, expected, newest.Header)
		switch {
		case err != nil:
			return err
		case expected == nil:
			b.skip(NotCovered, 1, "booking "+id)
		case same:
			b.pass(b.tally, key, newest.Entry)
			matched = append(matched, col.name)
		default:
			b.fail(b.tally, key, newest.Entry, expected, col, row)
		}
	}
	// A stay that has moved to earlier nights matters for as long as the row keeps the later ones.
	for _, m := range b.mismatches[failures:] {
		if held.Count > 0 && m.Nights.Count > 0 && held.Last() > m.Nights.Last() {
			m.Nights.Count = int(held.Last()-m.Nights.First) + 1
		}
	}
	if newest.Status.Undelivered() && len(b.mismatches) == failures && b.coversBooking(booking, matched) {
		b.Confirmed = append(b.Confirmed, model.Range{From: newest.Sequence, To: newest.Sequence})
	}
	return nil
}

// coversBooking reports whether the fields found right are all that its newest event changed.
func (b *bookingCheck) coversBooking(booking *Booking, matched []string) bool {
	s, moved := b.Grid.Snapshot, true
	var before model.Value
	if accepted := booking.Accepted; accepted != nil {
		before, moved = accepted.Context, s.PropertyOf(accepted.Header) != s.PropertyOf(booking.Newest.Header)
	}
	placed := slices.Contains(matched, PropertyColumn) || slices.Contains(matched, AliasColumn)
	changes := news(model.Diff(before, booking.Newest.Context))
	if !moved && len(changes) == 0 {
		return slices.Contains(matched, model.BookingStatus)
	}
	return (placed || !moved) && coversChanges(matched, changes)
}

// bookingValue is what an event gives a column, or nil.
func (c *Comparison) bookingValue(column string, h *index.Header, data model.Object) model.Value {
	property := c.Grid.properties[c.Grid.Snapshot.PropertyOf(h)]
	switch {
	case column == PropertyColumn && property.Property != 0:
		return strconv.AppendInt(nil, property.Property, 10)
	case column == AliasColumn && property.Alias != "":
		quoted, _ := jsontext.AppendQuote(nil, property.Alias)
		return quoted
	case column == PropertyColumn || column == AliasColumn:
		return nil
	}
	return data.Path(column)
}

// holdsBookingValue is holds, but takes any alias that the event's property has had.
func (c *Comparison) holdsBookingValue(col *column, row int, expected model.Value, h *index.Header) (bool, error) {
	switch {
	case expected == nil:
		return false, nil
	case col.name == AliasColumn && c.names().find(string(col.cell(row))) == c.Grid.Snapshot.PropertyOf(h):
		return true, nil
	}
	return col.holds(row, expected)
}

package text

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
	"loomwatch/model/state"
)

// differenceJSON is a difference as scripts get it. Null is what does not apply.
type differenceJSON struct {
	Kind       model.DifferenceKind `json:"kind"`
	PropertyID *int64               `json:"property_id"`
	Alias      *string              `json:"alias"`
	Night      *string              `json:"night"`
	BookingID  jsontext.Value       `json:"booking_id"`
	Field      *string              `json:"field"`
	Expected   jsontext.Value       `json:"expected"`
	Found      jsontext.Value       `json:"found"`
	Sequence   int64                `json:"sequence"`
	Status     string               `json:"status"`
	FoundIn    *int64               `json:"found_in"`
}

// VerifyJSON is what verify prints for scripts.
type VerifyJSON struct {
	Checked     int64            `json:"checked"`
	Unchecked   int64            `json:"unchecked"`
	Skipped     []skippedJSON    `json:"unchecked_reasons"`
	Patterns    []string         `json:"patterns"`
	Differences []differenceJSON `json:"differences"`
	Confirmed   model.Ranges     `json:"confirmed"`
}

type skippedJSON struct {
	Reason string   `json:"reason"`
	Values int64    `json:"values"`
	Names  []string `json:"names"`
}

var skipReasons = [state.NumUnchecked]struct{ name, words string }{
	state.NotCovered:      {"not_covered", "no event held gives them"},
	state.UnknownProperty: {"unknown_property", "no event names their property"},
	state.UnknownBooking:  {"unknown_booking", "no event held is about their booking"},
	state.NeverMentioned:  {"never_mentioned", "your rows have nothing of"},
	state.BeyondTheRows:   {"beyond_the_rows", "they lie beyond your rows"},
	state.Uncertain:       {"history_incomplete", "a later event could not be read"},
	state.Undecided:       {"undecided", "their events are too recent to have been applied for certain"},
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func valueOrNull(v jsontext.Value) jsontext.Value {
	if len(v) == 0 {
		return jsontext.Value("null")
	}
	return v
}

// NewVerifyJSON lays an outcome out.
func NewVerifyJSON(o *state.Outcome, zone *time.Location) VerifyJSON {
	out := VerifyJSON{Checked: o.Checked, Unchecked: o.Unchecked(), Patterns: Patterns(o.Patterns, zone), Confirmed: o.Confirmed}
	for why, s := range o.Skipped {
		if s.Values > 0 {
			out.Skipped = append(out.Skipped, skippedJSON{skipReasons[why].name, s.Values, s.Names})
		}
	}
	for _, d := range o.Differences {
		booking := appendNullable(nil, d.Key.Booking)
		if id, err := strconv.ParseInt(d.Key.Booking, 10, 64); err == nil && strconv.FormatInt(id, 10) == d.Key.Booking {
			booking = []byte(d.Key.Booking)
		}
		out.Differences = append(out.Differences, differenceJSON{
			Kind: d.Kind, PropertyID: orNull(d.PropertyID), Alias: orNull(d.Alias), Night: orNull(nightOf(&d)), BookingID: booking,
			Field: orNull(d.Key.Field), Expected: valueOrNull(d.Expected), Found: valueOrNull(d.Found),
			Sequence: d.Sequence, Status: d.Status.String(), FoundIn: orNull(d.FoundIn),
		})
	}
	return out
}

func nightOf(d *model.Difference) string {
	if !d.Key.OfNight() {
		return ""
	}
	return d.Key.Night.String()
}

// DifferencesCSV lists the right value beside each wrong one.
func DifferencesCSV(differences []model.Difference, bom bool) string {
	id := func(n int64) string {
		if n == 0 {
			return ""
		}
		return model.Sequence(n)
	}
	rows := make([][]string, len(differences))
	for i, d := range differences {
		rows[i] = []string{string(d.Kind), id(d.PropertyID), d.Alias, nightOf(&d), d.Key.Booking, d.Key.Field,
			model.Value(d.Expected).Text(), model.Value(d.Found).Text(), id(d.Sequence), d.Status.String(), id(d.FoundIn)}
	}
	return CSVHeader(bom, "kind", "property_id", "alias", "night", "booking_id", "field", "expected", "found", "sequence", "status",
		"found_in") + CSVLines(rows...)
}

// Patterns words what differences have in common. The sentences may quote the feed.
func Patterns(patterns []state.Pattern, zone *time.Location) (sentences []string) {
	for _, p := range patterns {
		subject := "All " + model.Number(p.Of)
		if p.Count < p.Of {
			subject = model.Number(p.Count) + " of " + model.Number(p.Of)
		}
		sentences = append(sentences, subject+" "+map[state.PatternKind]string{
			state.OneEvent:      "come from event " + model.Sequence(p.Example.Sequence) + ".",
			state.OnePeriod:     "come from events accepted in one period, from " + Time(p.From, zone) + " to " + Time(p.To, zone) + ".",
			state.OneType:       "come from " + p.Example.Type.Short() + " events.",
			state.OneProperty:   "are of " + propertyOf(&p.Example) + ".",
			state.LastNight:     "are the last night of their event's window.",
			state.LaterAccepted: "come from events before which a later event of the property was accepted.",
		}[p.Kind])
	}
	return sentences
}

func propertyOf(d *model.Difference) string {
	return cmp.Or(model.Identity{Property: d.PropertyID, Alias: d.Alias}.Label(), "no property")
}

// FieldValue spells one side of a difference.
func FieldValue(v jsontext.Value) string {
	if n, isNumber := model.Value(v).Number(); isNumber && v.Kind() == '0' && math.Abs(n) < 1e15 {
		return amount(n)
	}
	return Cut(Safe(cmp.Or(model.Value(v).Text(), "none")), 40)
}

// DifferenceSubject names the value that differs, without its property.
func DifferenceSubject(d *model.Difference) string {
	switch {
	case d.Key.Event != 0:
		return d.Type.Short() + " event"
	case d.Key.Booking != "":
		return Safe(join(" ", "booking "+d.Key.Booking, d.Key.Field))
	}
	return Safe(d.Key.Field)
}

// Difference tells one in a few words: what is there, what should be, and which events say so.
func Difference(d *model.Difference) string {
	event := "event " + model.Sequence(d.Sequence)
	switch {
	case d.Key.Event != 0:
		return event + " (" + d.Status.String() + ") was not processed"
	case d.Key.Field == "":
		return "no row, though " + event + " (" + d.Status.String() + ") has it"
	}
	yours := FieldValue(d.Found)
	if d.FoundIn != 0 {
		yours += " from event " + model.Sequence(d.FoundIn)
	}
	return fmt.Sprintf("should be %s by %s (%s); yours is %s", FieldValue(d.Expected), event, d.Status, yours)
}

// VerifyTotals is an outcome in one sentence.
func VerifyTotals(o *state.Outcome) string {
	found := "No difference"
	if len(o.Differences) > 0 {
		found = model.Count(len(o.Differences), "difference")
	}
	return fmt.Sprintf("%s among %s checked; %s unchecked.", found, model.Count(o.Checked, "value"), model.Number(o.Unchecked()))
}

// mostGroups keeps a summary to what a person will read.
const mostGroups = 40

// VerifyTable sums an outcome up by property and field, the nearest night first.
func VerifyTable(o *state.Outcome, zone *time.Location) string {
	var b strings.Builder
	b.WriteString(VerifyTotals(o) + "\n")
	for _, sentence := range Patterns(o.Patterns, zone) {
		b.WriteString(Safe(sentence) + "\n")
	}
	if groups := groupDifferences(o.Differences); len(groups) > 0 {
		b.WriteString("\n" + Exporter{Format: Table}.Rows(groups[0], groups[:min(len(groups), mostGroups)]))
		if len(groups) > mostGroups {
			fmt.Fprintf(&b, "and %s more rows.\n", model.Number(len(groups)-mostGroups))
		}
	}
	if lines := UncheckedLines(o); len(lines) > 0 {
		b.WriteString("\n" + strings.Join(lines, "\n") + "\n")
	}
	return b.String()
}

func groupDifferences(all []model.Difference) (rows [][]Column) {
	type group struct {
		property int64
		subject  string
		kind     model.DifferenceKind
	}
	var order []group
	first, counts := map[group]*model.Difference{}, map[group]int64{}
	for i := range all {
		d := &all[i]
		g := group{d.PropertyID, DifferenceSubject(d), d.Kind}
		if first[g] == nil {
			first[g], order = d, append(order, g)
		}
		counts[g]++
	}
	for _, g := range order {
		d, nearest := first[g], ""
		if d.Nights.Count > 0 {
			nearest = d.Nights.First.String()
		}
		rows = append(rows, []Column{
			{Name: "property", Text: propertyOf(d)}, {Name: "field", Text: g.subject}, {Name: "kind", Text: string(g.kind)},
			countColumn(counts[g]), {Name: "nearest", Text: nearest}, {Name: "there", Text: Difference(d)},
		})
	}
	return rows
}

// UncheckedLines says what was neither passed nor failed, a line for each reason.
func UncheckedLines(o *state.Outcome) (lines []string) {
	const mostNamed = 8
	for why, s := range o.Skipped {
		if s.Values == 0 {
			continue
		}
		names := strings.Join(s.Names[:min(len(s.Names), mostNamed)], ", ")
		if len(s.Names) > mostNamed {
			names += " and more"
		}
		separator := ": "
		if state.Unchecked(why) == state.NeverMentioned {
			separator = " "
		}
		lines = append(lines, Safe(fmt.Sprintf("%s unchecked, since %s.", model.Count(s.Values, "value"),
			skipReasons[why].words+around(separator, names, ""))))
	}
	if len(o.Idle) > 0 && o.Checked > 0 {
		lines = append(lines, "Nothing was compared of your "+strings.Join(o.Idle, " or ")+" source.")
	}
	return lines
}

// Repair tells what a re-send to a handler, or an apply to a store, mended: a sentence a line.
func Repair(r *model.Repair, handler bool) []string {
	example := func(d *model.Difference) string {
		return join(" ", Safe(propertyOf(d)), nightOf(d), DifferenceSubject(d), Difference(d))
	}
	lines := []string{fmt.Sprintf("Verified again: %s mended, %s still wrong%s.", model.Count(r.Mended, "value"), model.Number(r.Left),
		around(", ", some(r.Others, 0, "more found wrong"), ""))}
	if r.Unchecked > 0 {
		lines = append(lines, model.Count(r.Unchecked, "value")+" that differed before could not be checked again.")
	}
	if r.Others > 0 {
		lines = append(lines, "Those were not known before, and this run may have caused them: "+example(&r.Besides[0])+".")
	}
	switch {
	case r.Left > 0 && handler:
		lines = append(lines, "Your handler accepted the events and dropped them: "+example(&r.Remaining[0])+".",
			"Have it apply a request that has the header X-Loomwatch-Replay: 1, even if it has seen that event or a later one.",
			"Or mend the rows yourself: `loomwatch verify --format csv` lists the right values.")
	case r.Left > 0:
		lines = append(lines, "The store has the events, but your own rows did not follow: "+example(&r.Remaining[0])+".",
			"`loomwatch verify --format csv` lists the right values.")
	}
	return lines
}

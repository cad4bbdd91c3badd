package text

import (
	"loomwatch/model"
)

// DriftMark stands before a value on which the receiver and the feed differ.
const DriftMark = "≠"

// Yours spells what the receiver has in place of a night's value. context is that of the
// event that should have set it. Of a booking it names only the field, which keeps a
// guest's details out of redacted tickets.
func Yours(d *model.Difference, context model.Value) string {
	switch {
	case d.Key.Field == "":
		return "has no record of it"
	case d.Key.Booking != "":
		return "differs in " + Safe(d.Key.Field)
	case d.Key.Field == model.BasePrice && d.Found.Kind() == '0':
		return currency(context) + FieldValue(d.Found)
	case d.Key.Field == model.BasePrice || d.Key.Field == model.AvailableUnits:
		return FieldValue(d.Found)
	}
	return Safe(d.Key.Field) + " " + FieldValue(d.Found)
}

// YoursOn is Yours for each difference that was found in what an event gives a night.
func YoursOn(found *model.Verification, sequence int64, night model.Night, context model.Value) (yours []string) {
	for _, d := range found.On(sequence, night) {
		yours = append(yours, Yours(d, context))
	}
	return yours
}

// DriftBrief is a difference for a row that already names its property and its event.
func DriftBrief(d *model.Difference) string {
	switch {
	case d.Key.Event != 0:
		return "was not processed"
	case d.Key.Field == "":
		return join(": ", DifferenceSubject(d), "no row")
	}
	return DifferenceSubject(d) + " " + FieldValue(d.Expected) + ", yours " + FieldValue(d.Found)
}

// ticketDrift says what a verify found in place of an event's values on a night, or is "".
func ticketDrift(found *model.Verification, sequence int64, night model.Night, context model.Value) string {
	return around(". NOT IN YOUR APPLICATION when last verified: yours ", join(", ", YoursOn(found, sequence, night, context)...), "")
}

// eventDrift says which of an event's values a verify did not find, or is "".
func eventDrift(found *model.Verification, sequence int64) string {
	differences := found.Of(sequence)
	if len(differences) == 0 {
		return ""
	}
	first, count := differences[0], len(differences)
	example := Yours(first, nil)
	if first.Key.OfNight() {
		example = nightOf(first) + " " + DriftBrief(first)
	}
	return "NOT IN YOUR APPLICATION when last verified: " + model.Count(count, "value") + " (" + example + ")"
}

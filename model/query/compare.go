package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
)

// comparisonStart is a field and an operator, with any spaces around that.
var comparisonStart = newPattern(`^([A-Za-z][\w-]*) *(<=|>=|!=|==|=<|=>|<>|[=<>≤≥≠]) *`)

// operators gives each spelling's usual one.
var operators = map[string]string{"==": "=", "=<": "<=", "=>": ">=", "<>": "!=", "≤": "<=", "≥": ">=", "≠": "!="}

// shortNames are the fields that go by another name than their own.
var shortNames = map[string]string{"price": model.BasePrice, "free": model.AvailableUnits, "min-stay": model.MinNightsField}

var (
	// decimal is a number as it is printed: perhaps with a currency sign, and with commas.
	decimal    = newPattern(`^(?i:₹|rs\.?|inr)?(-?(?:\d+|` + groupedNumber + `)(?:\.\d+)?)$`)
	flagValues = map[string]float64{"true": 1, "yes": 1, "false": 0, "no": 0}
)

// operand is a value on either side of a comparison. A flag is the number 0 or 1.
type operand struct {
	text    string
	number  float64
	numeric bool
}

func typedOperand(text string) operand {
	if m := decimal().FindStringSubmatch(text); m != nil {
		n, err := strconv.ParseFloat(strings.ReplaceAll(m[1], ",", ""), 64)
		return operand{text, n, err == nil}
	}
	n, isFlag := flagValues[strings.ToLower(text)]
	return operand{fold(text), n, isFlag}
}

// compare orders a value of the feed against the operand. It is not ok for an absent
// one, nor for text against a number.
func (o operand) compare(v model.Value) (order int, ok bool) {
	switch {
	case v.Missing():
		return 0, false
	case !o.numeric:
		return strings.Compare(fold(v.Text()), o.text), true
	case v.Kind() == 't':
		return cmp.Compare(1, o.number), true
	case v.Kind() == 'f':
		return cmp.Compare(0, o.number), true
	}
	n, ok := v.Number()
	return cmp.Compare(n, o.number), ok
}

func satisfies(order int, operator string) bool {
	switch operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	}
	return order == 0
}

// typesWith lists the types whose dates[] are known to have the field.
func typesWith(field string) (types []model.Type) {
	for i, known := range model.NightFields {
		if slices.Contains(known, field) {
			types = append(types, model.WindowTypes[i])
		}
	}
	return types
}

func parseComparison(t term) (condition, error) {
	field := cmp.Or(shortNames[t.field], strings.ReplaceAll(t.field, "-", "_"))
	operands, err := t.operands(field)
	if err != nil {
		return condition{}, err
	}
	types := typesWith(field)
	if types == nil {
		types = model.WindowTypes[:] // Search checks that some event has it
	}
	holds := func(s subject) state.Truth {
		truth := state.Unknown
		for _, kind := range types {
			value := s.Data(kind).Field(field)
			for _, o := range operands {
				switch order, ok := o.compare(value); {
				case ok && satisfies(order, t.operator):
					return state.Yes
				case ok:
					truth = state.No
				}
			}
		}
		return truth
	}
	c := condition{field: field, reads: state.Reading{}.With(types...), about: types, holds: holds}
	c.meaning = readAs(t.typed, t.negated, fmt.Sprintf("%s %s %s", field, t.operator, spellOperands(operands)))
	if t.operator == "!=" {
		c.holds = func(s subject) state.Truth { return holds(s).Not() }
	}
	return c, nil
}

func spellOperands(operands []operand) string {
	spelled := make([]string, len(operands))
	for i, o := range operands {
		spelled[i] = phrase(o.text)
		if o.numeric {
			spelled[i] = strconv.FormatFloat(o.number, 'f', -1, 64)
		}
	}
	return strings.Join(spelled, " or ")
}

// operands reads what a comparison compares with. A comma means or, except in a number.
func (t term) operands(field string) (operands []operand, _ error) {
	texts, name := t.texts(), t.field+t.operator
	if whole := strings.Join(texts, ","); decimal().MatchString(whole) {
		texts = []string{whole}
	}
	equality := t.operator == "=" || t.operator == "!="
	switch {
	case len(texts) == 0:
		return nil, &Error{t.typed, "a value must follow " + t.operator, name + "1"}
	case len(texts) > 1 && !equality:
		return nil, &Error{t.typed, t.operator + " takes one value", name + texts[0]}
	}
	for _, text := range texts {
		o := typedOperand(text)
		if !o.numeric && typesWith(field) != nil && !model.HoldsText(field) {
			return nil, &Error{Term: t.typed, Message: fmt.Sprintf("%s is a number or a flag, and %q is neither", t.field, text)}
		}
		operands = append(operands, o)
	}
	return operands, nil
}

// comparedNames lists what can stand before an operator without any event having it.
func comparedNames() []string {
	return slices.Concat(slices.Sorted(maps.Keys(shortNames)), slices.Concat(model.NightFields[:]...))
}

// checkFields refuses a comparison with a field that is not known and that no event has.
func (f *Filter) checkFields(ctx context.Context, r index.Reader) error {
	for _, c := range f.query.conditions {
		if c.field == "" || typesWith(c.field) != nil {
			continue
		}
		seen, err := state.HasNightField(ctx, f.snapshot, r, c.field)
		if err != nil {
			return err
		}
		if seen {
			continue
		}
		typedName := comparisonStart().FindStringSubmatch(strings.TrimPrefix(c.typed, "-"))[1]
		name, alike := model.Nearest(typedName, comparedNames())
		message := fmt.Sprintf("no night has a field %q", typedName)
		if !alike {
			message += " (anything in quotes is searched as text)"
		}
		return &Error{c.typed, message, strings.Replace(c.typed, typedName, name, 1)}
	}
	return nil
}

package state

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
	"loomwatch/model/expect"
)

func columnOf(semicolons bool, cells ...string) *column {
	t := &Table{Columns: []string{"x"}, DecimalComma: semicolons}
	for _, cell := range cells {
		_ = t.Add([]byte(cell))
	}
	return newColumn(t, 0)
}

func TestACellHoldsAValueHoweverItIsSpelled(t *testing.T) {
	for value, c := range map[string]struct{ same, other []string }{
		`4500`: {[]string{"4500.00", "4,500", "₹4,500.00", "Rs. 4 500", "4.5e3", "４５００", "4500,00", "4.500,00"},
			[]string{"4500.01", "45", "", "4500x", "1"}},
		`"4500.50"`:        {[]string{"4500.5"}, []string{"4500"}},
		`"+919876543210"`:  {[]string{"+919876543210"}, []string{"919876543210", "9.19877E+11"}},
		`"007"`:            {[]string{"007"}, []string{"7"}},
		`9198765432101`:    {[]string{"9198765432101.0"}, []string{"9198765432102"}},
		`9007199254740993`: {[]string{"9007199254740993"}, []string{"9007199254740992"}},
		`0.3`:              {[]string{"0.30000000000000004"}, []string{"0.31"}},
		`0`:                {[]string{"0.00", "false"}, []string{"", "NULL"}},
		`true`:             {[]string{"1", "t", "TRUE", "Yes", "\x01"}, []string{"0", "", "2", "f"}},
		`false`:            {[]string{"0", "f", "FALSE", "\x00"}, []string{"1", ""}},
		`null`:             {[]string{"", "NULL", `\N`}, []string{"0", "none"}},
		`"cancelled"`:      {[]string{"Canceled", " CANCELLED "}, []string{"confirmed", ""}},
		`"Jos\u00e9"`:      {[]string{"José"}, []string{"Jose"}},
		`["cp","map"]`:     {[]string{`["cp", "map"]`}, []string{`["cp"]`, "cp,map", ""}},
		`"2027-03-13"`: {[]string{"2027-03-13 00:00:00", "2027-03-12T18:30:00Z", "2027-03-12 19:00:00-05",
			"2027-03-13 14:00:00+05:30", "13/03/2027", "3/13/27", "13-Mar-2027", "1804896000"},
			[]string{"2027-03-14", "2027-03-13T18:30:00Z", "46459"}},
		`"2027-03-13T10:00:00+05:30"`: {[]string{"2027-03-13T04:30:00Z", "2027-03-13 04:30:00", "2027-03-13 10:00:00"}, []string{"2027-03-13"}},
	} {
		for _, cell := range slices.Concat(c.same, c.other) {
			same, err := columnOf(false, cell).holds(0, model.Value(value))
			expect.Same(t, fmt.Sprintf("%q as %s", cell, value), []any{same, err}, []any{slices.Contains(c.same, cell), nil})
		}
	}
}

func TestWhatIsAmbiguousIsNamed(t *testing.T) {
	for cell, want := range map[string]string{
		"03/04": "ambiguous", "03/04/2027": "ambiguous", "13/03": "no year", "2027-03-13T22:00:00Z": "time zone",
		"46459": "not a date", "": "not a date",
	} {
		_, err := columnOf(false, cell).night(0)
		expect.Same(t, fmt.Sprintf("%q: %v", cell, err), err != nil && strings.Contains(err.Error(), want), true)
	}
	_, err := columnOf(true, "4.500").holds(0, model.Value("4500"))
	expect.Same(t, "4.500 beside semicolons", err != nil, true)
	expect.Same(t, "the column tells the order", expect.Must(columnOf(false, "03/04/2027", "13/04/2027").night(0)).String(), "2027-04-03")
}

func FuzzCell(f *testing.F) {
	f.Add("₹4,500.00", "4500", false)
	f.Add("4.500,00", "13/04/27", true)
	f.Add("2027-03-12 19:00:00-05", "2027-03-13", false)
	f.Fuzz(func(t *testing.T, cell, other string, semicolons bool) {
		c := columnOf(semicolons, cell, other)
		_, _ = c.night(0)
		if id, err := c.id(0); err == nil && id <= 0 {
			t.Errorf("%q is the id %d", cell, id)
		}
		quoted, _ := jsontext.AppendQuote(nil, other)
		for _, value := range []model.Value{quoted, model.Value("4500"), model.Value("true"), model.Value("null"), model.Value("[1]")} {
			_, _ = c.holds(0, value)
			if found := c.asJSON(0, value); found != nil && !found.IsValid() {
				t.Errorf("%q is reported as %s", cell, found)
			}
		}
		if same, err := c.holds(1, quoted); !same && err == nil && c.cell(1) != nil && utf8.ValidString(other) {
			t.Errorf("%q differs from itself", other)
		}
	})
}

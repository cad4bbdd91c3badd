package query

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"loomwatch/model"
	"loomwatch/model/index"
)

// world is a random feed, and answers terms from what it meant to write: it
// shares neither the decoder nor the index with the code under test.
type world struct {
	*rand.Rand
	events  []event
	texts   map[int64]string // each envelope, unescaped and folded
	atRisk  model.Ranges
	expired int64
}

var (
	typeNames   = []string{"availability.changed", "rates.changed", "restrictions.changed", "booking.changed", "booking.changed", "inventory.changed", "other"}
	statusNames = []string{"delivered", "pending", "delivering", "failed", "dead", "superseded", "unknown"}
	scraps      = []string{"a", "A", "e", "é", "É", "\u0301", "ß", "ss", "आ", "श", "😀", "/", `\`, `"`, "\n", "u", "00", "e9", "987", "654", " ", "-", "\u212a", "k"}
)

func pick[T any](w *world, from ...T) T { return from[w.IntN(len(from))] }

// day is around a leap day and two month ends.
func (w *world) day() time.Time { return time.Date(2028, 1, 28+w.IntN(40), 0, 0, 0, 0, time.UTC) }

func (w *world) scrap(n int) (text string) {
	for range n {
		text += pick(w, scraps...)
	}
	return text + pick(w, "", "", "", "", "987654", "987 654-00")
}

// escaped spells text in JSON, choosing at random among the legal ways.
func (w *world) escaped(text string) (spelled string) {
	for _, r := range text {
		switch {
		case r == '\n' || w.IntN(3) == 0:
			for _, unit := range utf16.Encode([]rune{r}) {
				spelled += fmt.Sprintf(pick(w, `\u%04x`, `\u%04X`), unit)
			}
		case r == '"' || r == '\\' || r == '/' && w.IntN(2) == 0:
			spelled += `\` + string(r)
		default:
			spelled += string(r)
		}
	}
	return spelled
}

func naiveFold(text string) string {
	return norm.NFC.String(strings.ReplaceAll(cases.Fold().String(norm.NFD.String(text)), "\u0301", ""))
}

func (w *world) add(seq int64) model.Record {
	from := w.day()
	e := event{
		seq: seq, property: 1 + w.Int64N(6), typ: pick(w, typeNames...), status: pick(w, statusNames...),
		at: now.Add(time.Duration(seq-1000)*time.Minute + time.Duration(w.IntN(200))*time.Second),
	}
	e.master = e.property - (e.property-1)%3
	e.alias = pick(w, "", fmt.Sprint("Villa-", e.property), fmt.Sprint("Old ", e.property))
	if w.IntN(30) == 0 {
		e.at = time.Time{}
	}
	if e.typ != "inventory.changed" {
		e.from, e.to = from.Format(time.DateOnly), from.AddDate(0, 0, 1+w.IntN(5)).Format(time.DateOnly)
	}
	if e.typ == "booking.changed" {
		e.booking = fmt.Sprint(50 + w.IntN(5))
		e.external = pick(w, "", "EXT-"+e.booking)
	}
	note := w.scrap(w.IntN(12))
	e.note = "NOTE"
	w.texts[seq] = naiveFold(strings.Replace(string(e.record().Envelope), "NOTE", note, 1))
	e.note = w.escaped(note)
	w.events = append(w.events, e)
	if w.IntN(4) == 0 {
		w.atRisk = w.atRisk.Plus(model.Range{From: seq, To: seq + 1})
	}
	return e.record()
}

type naiveTerm struct {
	text    string
	matches func(event) bool
}

func (w *world) any(match func(event) bool) bool { return slices.ContainsFunc(w.events, match) }

// value draws one value of a field, or free text for "".
func (w *world) value(field string) naiveTerm {
	n, seq := 1+w.Int64N(6), 1+w.Int64N(1000)
	switch field {
	case "property":
		alias := pick(w, fmt.Sprint("VILLA-", n), fmt.Sprint("old ", n))
		if w.IntN(2) == 0 {
			return naiveTerm{fmt.Sprint(n), func(e event) bool { return e.property == n }}
		}
		return naiveTerm{quote(alias), func(e event) bool {
			return e.property == n && w.any(func(o event) bool { return strings.EqualFold(o.alias, alias) })
		}}
	case "cluster":
		head := pick(w, int64(1), 4)
		return naiveTerm{fmt.Sprint(head), func(e event) bool { return e.master == head }}
	case "type":
		name := pick(w, typeNames...)
		return naiveTerm{pick(w, name, strings.ToUpper(strings.TrimSuffix(name, ".changed"))), func(e event) bool { return e.typ == name }}
	case "status":
		name := pick(w, append(statusNames[:len(statusNames):len(statusNames)], "any")...)
		return naiveTerm{name, func(e event) bool { return e.status == name || name == "any" }}
	case "night":
		first := w.day()
		last, layout := first.AddDate(0, 0, w.IntN(4)), pick(w, time.DateOnly, "2 Jan 2006", "Jan 2 2006")
		text := first.Format(layout)
		if !last.Equal(first) {
			text += ".." + last.Format(layout)
		}
		return naiveTerm{text, func(e event) bool {
			for d := first; !d.After(last); d = d.AddDate(0, 0, 1) {
				if night := d.Format(time.DateOnly); e.from <= night && (night < e.to || night == e.to && e.typ != "booking.changed") {
					return true
				}
			}
			return false
		}}
	case "since", "until":
		at := now.Add(-time.Duration(seq) * time.Minute)
		return naiveTerm{pick(w, fmt.Sprint(seq, "m"), at.UTC().Format(time.RFC3339)), func(e event) bool {
			return !e.at.IsZero() && (e.at.Equal(at) || e.at.After(at) == (field == "since"))
		}}
	case "seq":
		last := seq + w.Int64N(500)
		return pick(w,
			naiveTerm{fmt.Sprint(seq, "..", last), func(e event) bool { return e.seq >= seq && e.seq <= last }},
			naiveTerm{fmt.Sprint(seq, ".."), func(e event) bool { return e.seq >= seq }},
			naiveTerm{fmt.Sprint("..", seq), func(e event) bool { return e.seq <= seq }})
	case "booking":
		id := fmt.Sprint(49 + n)
		return pick(w, naiveTerm{id, func(e event) bool { return e.booking == id }}, naiveTerm{"ext-" + id, func(e event) bool {
			return e.booking == id && w.any(func(o event) bool { return o.external == "EXT-"+id })
		}})
	case "is":
		return pick(w,
			naiveTerm{"at-risk", func(e event) bool { return w.atRisk.Contains(e.seq) }},
			naiveTerm{"odd", func(e event) bool { return e.typ == "other" || e.at.IsZero() }},
			naiveTerm{"open", func(e event) bool {
				return e.seq > w.expired && slices.Contains([]string{"pending", "delivering", "failed"}, e.status)
			}})
	}
	return w.text(pick(w, scraps...) + pick(w, "", "", w.scrap(1)))
}

var naivePhone = regexp.MustCompile(`^\d([ -]*\d){5,}[ -]*$`)

func (w *world) text(typed string) naiveTerm {
	pattern := regexp.QuoteMeta(cmp.Or(naiveFold(typed), typed))
	if naivePhone.MatchString(naiveFold(typed)) {
		digits := strings.NewReplacer(" ", "", "-", "").Replace(naiveFold(typed))
		if len(digits) == 11 {
			digits = strings.TrimPrefix(digits, "0")
		}
		pattern = strings.Join(strings.Split(digits, ""), "[ -]*")
	}
	form := regexp.MustCompile(pattern)
	return naiveTerm{phrase(typed), func(e event) bool { return form.MatchString(w.texts[e.seq]) }}
}

func (w *world) term() naiveTerm {
	// Terms about values have a reference of their own, beside the monitor.
	byHeader := slices.DeleteFunc(fieldNames(), func(name string) bool { return name == fieldGuest })
	field := pick(w, append(byHeader, "", "", "", "")...)
	t := w.value(field)
	if one, other := t, w.value(field); w.IntN(3) == 0 {
		t = naiveTerm{one.text + "," + other.text, func(e event) bool { return one.matches(e) || other.matches(e) }}
	}
	if field != "" {
		t.text = field + ":" + t.text
	}
	return w.maybeNegated(t)
}

func (w *world) maybeNegated(t naiveTerm) naiveTerm {
	if w.IntN(4) > 0 {
		return t
	}
	return naiveTerm{"-" + t.text, func(e event) bool { return !t.matches(e) }}
}

func (w *world) answer(terms []naiveTerm) (text string, matches []event) {
	statusNamed := false
	for _, t := range terms {
		text += t.text + " "
		statusNamed = statusNamed || strings.HasPrefix(t.text, "status:")
	}
	for _, e := range w.events {
		if (statusNamed || e.status != "superseded") && !slices.ContainsFunc(terms, func(t naiveTerm) bool { return !t.matches(e) }) {
			matches = append(matches, e)
		}
	}
	slices.SortFunc(matches, func(a, b event) int { return int(a.seq - b.seq) })
	return text, matches
}

// Each search gets the one before it, while text is typed and deleted, terms
// come and go, and events arrive in any order and change their status.
func TestAgreesWithTheNaiveReference(t *testing.T) {
	for seed := range uint64(12) {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 1)), texts: map[int64]string{}, expired: 300}
		a, unread := newArchive(), w.Perm(1000)
		arrive := func(n int) {
			var records []model.Record
			for _, seq := range unread[:n] {
				records = append(records, w.add(int64(seq+1)))
			}
			unread = unread[n:]
			a.put(records...)
			a.Expired = w.expired
		}
		arrive(pick(w, 5, 150, 700))
		var previous *Result
		var terms []naiveTerm
		var typed []string
		for range 120 {
			switch w.IntN(7) {
			case 0:
				arrive(2)
			case 1:
				e := &w.events[w.IntN(len(w.events))]
				e.status = pick(w, statusNames...)
				a.put(e.record())
			case 2:
				typed = append(typed[:min(len(typed), 2)], pick(w, w.scrap(0), pick(w, scraps...)))
			case 3:
				typed = typed[:w.IntN(len(typed)+1)]
			default:
				terms = append(terms[:w.IntN(min(len(terms), 2)+1)], w.term())
			}
			all := slices.Clone(terms)
			if text := strings.Join(typed, ""); text != "" {
				all = append(all, w.maybeNegated(w.text(text)))
			}
			previous = check(t, w, a, all, previous)
		}
	}
}

func check(t *testing.T, w *world, a *archive, terms []naiveTerm, previous *Result) *Result {
	t.Helper()
	text, matches := w.answer(terms)
	var want []int64
	for _, e := range matches {
		want = append(want, e.seq)
	}
	f := a.bind(t, text, w.atRisk...)
	result, err := f.Search(t.Context(), a, previous, func(s index.Selection) {
		if got := sequences(s); len(got) > len(want) || !slices.Equal(got, want[len(want)-len(got):]) {
			t.Errorf("%q: the partial result %v is not the end of %v", text, got, want)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := sequences(result.Selection); !slices.Equal(got, want) {
		t.Fatalf("%q:\n got %v\nwant %v", text, got, want)
	}
	scope := f.Scope()
	for _, e := range matches {
		if !scope.Range.Contains(e.seq) || scope.Properties != nil && !slices.Contains(scope.Properties, e.property) ||
			scope.Types != nil && !slices.Contains(scope.Types, model.ParseType(e.typ)) {
			t.Fatalf("%q: the scope %v leaves out %+v", text, scope, e)
		}
	}
	return result
}

func TestContainsFoldedAtEveryOffset(t *testing.T) {
	for _, needle := range []string{"q", "qz", "q@z[", strings.Repeat("ab", 25) + "c"} {
		for size := range 100 {
			for at := range size + 1 {
				text := strings.Repeat("`", at) + strings.ToUpper(needle) + strings.Repeat("{", size-at)
				if !containsFolded([]byte(text), needle) || containsFolded([]byte(text[:at+len(needle)-1]), needle) {
					t.Fatalf("%q in %q", needle, text)
				}
			}
		}
	}
	if containsFolded([]byte(strings.Repeat("q`z{", 20)), "q@z[") {
		t.Error("punctuation was folded like letters")
	}
}

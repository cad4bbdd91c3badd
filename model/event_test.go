package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
	"loomwatch/model/storytest"
)

const documented = `{
    "id": "01J6Y0R2M4P7Q9S1T3V5W7X9Y1",
    "type": "rates.changed",
    "version": "2026-09",
    "sequence": 1043,
    "occurred_at": "2026-10-01T15:04:11+05:30",
    "integration": {"id": 12, "slug": "acme-pms"},
    "property": {"doorloom_id": 902, "external_id": "VILLA\/9", "master_property_id": 901},
    "window": {"from": "2026-10-12", "to": "2026-10-13"},
    "data": {"gst": 1.50, "dates": [{"date": "2026-10-13", "price": 2}, {"date": "2026-10-12", "price": 1}], "id": 9007199254740993}
  }`

// amended is the documented envelope with members added, which override its own.
func amended(members string) []byte {
	return []byte(strings.TrimSuffix(documented, "}") + "," + members + "}")
}

func TestADocumentedEnvelopeIsUnderstood(t *testing.T) {
	e := model.Decode([]byte(documented))
	expect.Same(t, "event", e, model.Event{
		ID: "01J6Y0R2M4P7Q9S1T3V5W7X9Y1", Type: model.Rates, TypeName: "rates.changed", Version: model.Version, Sequence: 1043,
		At: model.StampOf(time.Date(2026, 10, 1, 9, 34, 11, 0, time.UTC)), Integration: model.Integration{ID: 12, Slug: "acme-pms"},
		Identity: model.Identity{Property: 902, Alias: "VILLA/9", Master: 901}, Nights: model.Span{First: storytest.NightOf("2026-10-12"), Count: 2}, Data: e.Data,
	})
	nightly := expect.Must(e.Nightly())
	expect.Same(t, "first night", string(nightly.Dates[0]), `{"date": "2026-10-12", "price": 1}`)
	expect.Same(t, "numbers as spelled", string(nightly.Context), `{"gst":1.50,"id":9007199254740993}`)
}

func TestCheckOutIsNotANight(t *testing.T) {
	e := model.Decode(amended(`"type":"booking.changed","data":{"id":"Ab","external_booking_id":"X-1","check_in":"2028-02-28","check_out":"2028-03-01"}`))
	expect.Same(t, "stay", e.Nights, storytest.NightsOf("2028-02-28", "2028-02-29"))
	key := index.BookingKey("Ab")
	expect.Same(t, "names", index.BookingAliases(&e), []index.BookingAlias{{Name: index.BookingName("x-1"), Booking: key}, {Name: index.BookingName("AB"), Booking: key}})
}

func TestOddEnvelopesAreMarked(t *testing.T) {
	const booking = `"type":"booking.changed","data":`
	for members, want := range map[string]model.Oddities{
		`"added":{"later":[1]}`:                0,
		`"data":[]`:                            0,
		`"sequence":"1043"`:                    0,
		`"type":"ping","property":null`:        0,
		`"type":"review.posted"`:               model.OddType,
		`"type":7`:                             model.OddType,
		`"version":"2027-01"`:                  model.OddVersion,
		`"occurred_at":"yesterday"`:            model.OddTime,
		`"occurred_at":"9999-01-01T00:00:00Z"`: model.OddTime,
		`"property":null`:                      model.OddProperty,
		`"property":[902]`:                     model.OddProperty,
		`"window":null`:                        model.OddWindow,
		`"window":{"from":"2027-02-29","to":"2027-03-01"}`: model.OddWindow,
		`"window":{"from":"2026-10-13","to":"2026-10-12"}`: model.OddWindow,
		`"window":{"from":"0001-01-01","to":"9999-12-31"}`: model.OddWindow,
		`"data":["…"]`:          model.OddData,
		`"data":null`:           model.OddData,
		booking + `{"id":null}`: model.OddBooking,
		booking + `{"id":[1]}`:  model.OddBooking,
		booking + `{"id":1,"check_in":"2026-10-12","check_out":"2026-10-12"}`: model.OddStay,
	} {
		expect.Same(t, members, model.Decode(amended(members)).Odd.List(), want.List())
	}
	for _, envelope := range []string{``, `null`, `"text"`, `[]`, `{"id":`, `{} {}`} {
		expect.Same(t, envelope, model.Decode([]byte(envelope)).Odd, model.OddEnvelope)
	}
}

func TestACutEmojiDoesNotBlockTheFeed(t *testing.T) {
	for _, alias := range []string{`Villa \ud83d`, "Villa \xf0"} {
		e := model.Decode(amended(`"property":{"doorloom_id":902,"external_id":"` + alias + `"}`))
		expect.Same(t, alias, e.Identity, model.Identity{Property: 902, Alias: "Villa \ufffd"})
	}
}

func TestDatesMustMatchTheWindowNightForNight(t *testing.T) {
	const first, second = `{"date":"2026-10-12"}`, `{"date":"2026-10-13"}`
	for dates, want := range map[string]string{
		first:                            "1 of the window's 2 nights",
		first + "," + first:              "2026-10-12 twice",
		first + `,{"date":"2026-10-14"}`: "outside the window",
		first + "," + second + ",7":      "no valid date",
	} {
		e := model.Decode(amended(`"data":{"dates":[` + dates + `]}`))
		if _, err := e.Nightly(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", dates, err, want)
		}
	}
	e := model.Decode(amended(`"data":{"dates":[` + first + `],"dates":[` + first + "," + second + `]}`))
	expect.Same(t, "the last dates[] wins", len(expect.Must(e.Nightly()).Dates), 2)
}

// sameInOnePass checks DecodeNightly and DecodeTallied against two passes.
func sameInOnePass(t *testing.T, envelope []byte) {
	t.Helper()
	e, nightly, err := model.DecodeNightly(envelope)
	expect.Same(t, "event", e, model.Decode(envelope))
	_, tally := model.DecodeTallied(envelope)
	expect.Same(t, "tally", tally, e.Tally())
	if e.Type.Windowed() {
		want, wantErr := e.Nightly()
		expect.Same(t, "nights", nightly, want)
		expect.Same(t, "mismatch", fmt.Sprint(err), fmt.Sprint(wantErr))
	}
}

func TestOnePassFindsTheSameNightsInAnyOrderOfMembers(t *testing.T) {
	members := []string{
		`"id":"x"`, `"type":"booking.changed"`, `"type":"rates.changed"`,
		`"window":null`, `"window":{"from":"2026-10-12","to":"2026-10-12"}`, `"window":{"from":"2026-10-12","to":"2026-10-13"}`,
		`"data":[]`, `"data":null`, `"data":{"dates":[{"date":"2026-10-12"}],"n":1}`, `"data":{"dates":[{"date":7}]}`,
	}
	for _, first := range members {
		for _, second := range members {
			for _, third := range members {
				sameInOnePass(t, amended(first+","+second+","+third))
			}
		}
	}
}

func TestOnlyACancelledBookingIsCancelled(t *testing.T) {
	for status, want := range map[string]bool{"cancelled": true, "CANCELED": true, "confirmed": false, "cancellation_requested": false} {
		e := model.Decode([]byte(`{"type":"booking.changed","data":{"status":"` + status + `"}}`))
		expect.Same(t, status, e.Cancelled, want)
	}
}

func TestANightLastsUntilNoonInIndia(t *testing.T) {
	noon := time.Date(2028, 3, 1, 12, 0, 0, 0, model.Kolkata).UTC()
	expect.Same(t, "before noon", model.Tonight(noon.Add(-time.Second)), storytest.NightOf("2028-02-29"))
	expect.Same(t, "at noon", model.Tonight(noon), storytest.NightOf("2028-03-01"))
	expect.Same(t, "the leap month ends then", storytest.NightOf("2028-02-10").Month().PassesAt(), model.StampOf(noon))
}

func TestDiffNamesChangedFieldsHoweverTheyWereEscaped(t *testing.T) {
	expect.Same(t, "changes",
		model.Diff(model.Value(`{"a":"x\/y","plans":[{"p":1.0}],"gone":true}`), model.Value(`{"a":"x/y","plans":[{"p":2.50}],"new":null}`)),
		[]model.Change{{Field: "plans[0].p", Old: "1.0", New: "2.50"}, {Field: "new", Old: "", New: "null"}, {Field: "gone", Old: "true", New: ""}})
}

func TestSequencesAreReadAsTheyAreShown(t *testing.T) {
	for text, want := range map[string]bool{"48101": true, " 48,101\r\n": true, "4,8101": false, "-1": false, "": false, "9223372036854775808": false} {
		n, ok := model.ParseSequence(text)
		expect.Same(t, text, ok && n == 48101, want)
		expect.Same(t, text, ok, want)
	}
}

func TestATallyTakesOnlyTheNightsThatCount(t *testing.T) {
	e := model.Decode(amended(`"data":{"dates":[{"date":"2026-10-12","base_price":1}],"currency":"INR","dates":[` +
		`{"base_price":"4500.50","date":"2026-10-13"},{"date":"2026-10-13","base_price":2},{"date":"2026-10-14","base_price":3},` +
		`{"date":"2026-10-12","base_price":4,"base_price":3100}]}`))
	prices := model.Spread{Low: 3100, High: 4500.5, Found: true}
	expect.Same(t, "tally", e.Tally(), model.Tally{Nights: 2, Price: prices, Context: model.Value(`{"currency":"INR"}`)})
}

func TestAnObjectCutToSomePathsStillHasThem(t *testing.T) {
	whole := model.Value(`{"Base_Price":1,"base":2,"meal":{"plan":"CP"},"source":"x"}`).Object()
	expect.Same(t, "kept", string(whole.AppendWith(nil, []string{"base_price", "meal_plan"})), `{"Base_Price":1,"meal":{"plan":"CP"}}`)
}

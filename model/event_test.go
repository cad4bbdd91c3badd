package model

import (
	"strings"
	"testing"
	"time"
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
	e := Decode([]byte(documented))
	same(t, "event", e, Event{
		ID: "01J6Y0R2M4P7Q9S1T3V5W7X9Y1", Type: Rates, TypeName: "rates.changed", Version: Version, Sequence: 1043,
		At: StampOf(time.Date(2026, 10, 1, 9, 34, 11, 0, time.UTC)), Integration: Integration{12, "acme-pms"},
		Identity: Identity{Property: 902, Alias: "VILLA/9", Master: 901}, Nights: Span{night("2026-10-12"), 2}, Data: e.Data,
	})
	nightly := must(e.Nightly())
	same(t, "first night", string(nightly.Dates[0]), `{"date": "2026-10-12", "price": 1}`)
	same(t, "numbers as spelled", string(nightly.Context), `{"gst":1.50,"id":9007199254740993}`)
}

func TestCheckOutIsNotANight(t *testing.T) {
	e := Decode(amended(`"type":"booking.changed","data":{"id":"Ab","external_booking_id":"X-1","check_in":"2028-02-28","check_out":"2028-03-01"}`))
	same(t, "stay", e.Nights, nights("2028-02-28", "2028-02-29"))
	key := BookingKey("Ab")
	same(t, "names", e.BookingAliases(), []BookingAlias{{BookingName("x-1"), key}, {BookingName("AB"), key}})
}

func TestOddEnvelopesAreMarked(t *testing.T) {
	const booking = `"type":"booking.changed","data":`
	for members, want := range map[string]Oddities{
		`"added":{"later":[1]}`:                0,
		`"data":[]`:                            0,
		`"sequence":"1043"`:                    0,
		`"type":"ping","property":null`:        0,
		`"type":"review.posted"`:               OddType,
		`"type":7`:                             OddType,
		`"version":"2027-01"`:                  OddVersion,
		`"occurred_at":"yesterday"`:            OddTime,
		`"occurred_at":"9999-01-01T00:00:00Z"`: OddTime,
		`"property":null`:                      OddProperty,
		`"property":[902]`:                     OddProperty,
		`"window":null`:                        OddWindow,
		`"window":{"from":"2027-02-29","to":"2027-03-01"}`: OddWindow,
		`"window":{"from":"2026-10-13","to":"2026-10-12"}`: OddWindow,
		`"window":{"from":"0001-01-01","to":"9999-12-31"}`: OddWindow,
		`"data":["…"]`:          OddData,
		`"data":null`:           OddData,
		booking + `{"id":null}`: OddBooking,
		booking + `{"id":[1]}`:  OddBooking,
		booking + `{"id":1,"check_in":"2026-10-12","check_out":"2026-10-12"}`: OddStay,
	} {
		same(t, members, Decode(amended(members)).Odd.List(), want.List())
	}
	for _, envelope := range []string{``, `null`, `"text"`, `[]`, `{"id":`, `{} {}`} {
		same(t, envelope, Decode([]byte(envelope)).Odd, OddEnvelope)
	}
}

func TestACutEmojiDoesNotBlockTheFeed(t *testing.T) {
	for _, alias := range []string{`Villa \ud83d`, "Villa \xf0"} {
		e := Decode(amended(`"property":{"doorloom_id":902,"external_id":"` + alias + `"}`))
		same(t, alias, e.Identity, Identity{Property: 902, Alias: "Villa \ufffd"})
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
		e := Decode(amended(`"data":{"dates":[` + dates + `]}`))
		if _, err := e.Nightly(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", dates, err, want)
		}
	}
	e := Decode(amended(`"data":{"dates":[` + first + `],"dates":[` + first + "," + second + `]}`))
	same(t, "the last dates[] wins", len(must(e.Nightly()).Dates), 2)
}

func TestOnlyACancelledBookingIsCancelled(t *testing.T) {
	for status, want := range map[string]bool{"cancelled": true, "CANCELED": true, "confirmed": false, "cancellation_requested": false} {
		e := Decode([]byte(`{"type":"booking.changed","data":{"status":"` + status + `"}}`))
		same(t, status, e.Cancelled, want)
	}
}

func TestANightLastsUntilNoonInIndia(t *testing.T) {
	noon := time.Date(2028, 3, 1, 12, 0, 0, 0, Kolkata).UTC()
	same(t, "before noon", Tonight(noon.Add(-time.Second)), night("2028-02-29"))
	same(t, "at noon", Tonight(noon), night("2028-03-01"))
	same(t, "the leap month ends then", night("2028-02-10").Month().PassesAt(), StampOf(noon))
}

func TestDiffNamesChangedFieldsHoweverTheyWereEscaped(t *testing.T) {
	same(t, "changes",
		Diff(Value(`{"a":"x\/y","plans":[{"p":1.0}],"gone":true}`), Value(`{"a":"x/y","plans":[{"p":2.50}],"new":null}`)),
		[]Change{{"plans[0].p", "1.0", "2.50"}, {"new", "", "null"}, {"gone", "true", ""}})
}

func TestSequencesAreReadAsTheyAreShown(t *testing.T) {
	for text, want := range map[string]bool{"48101": true, " 48,101\r\n": true, "4,8101": false, "-1": false, "": false, "9223372036854775808": false} {
		n, ok := ParseSequence(text)
		same(t, text, ok && n == 48101, want)
		same(t, text, ok, want)
	}
}

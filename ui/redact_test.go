package ui

import (
	"strings"
	"testing"
)

const ashasBooking = `{"id":"e1","type":"booking.changed","version":"2026-09","sequence":1,"occurred_at":"2000-01-01T05:00:00+05:30",` +
	`"integration":{"id":12},"property":{"doorloom_id":902,"external_id":"VILLA-9"},` +
	`"data":{"id":55,"status":"confirmed","check_in":"2000-01-13","check_out":"2000-01-15","guest":{"name":"Asha Rao"}}}`

func TestAGuestsDetailsLeaveTheScreenOnlyByChoice(t *testing.T) {
	story(t, setting{saved: ashasBooking}, func(u *user) {
		check := func(what, got string, redacted bool) {
			u.Helper()
			if strings.Contains(got, "Asha") == redacted || strings.Contains(got, "redacted") != redacted {
				u.Errorf("%s: %s", what, got)
			}
		}
		copyBoth := func(key string) {
			u.Helper()
			for _, choice := range []string{"r", "y"} {
				u.types(key)
				u.sees(`may have a guest's details`)
				u.types(choice)
				check("copy with "+key+choice, u.clipboard(), choice == "r")
			}
		}
		u.types("2")
		u.sees(`confirmed`)
		copyBoth("y")
		u.types("e")
		u.sees(`details are included`)
		u.types("tab")
		u.sees(`details are masked`)
		u.types("enter")
		u.sees(`Saved events.jsonl`)
		check("export", u.file("events.jsonl"), true)

		u.types("enter")
		u.sees(`guest +Asha Rao`)
		copyBoth("y")
		copyBoth("Y")
		u.types("w", "tab", "enter")
		u.sees(`Saved event-1.json`)
		check("save", u.file("event-1.json"), true)
		u.types("w", "2", "enter")
		u.sees(`Saved event-1.json2`)
		check("save", u.file("event-1.json2"), false)

		u.types("3", "/v9", "enter", "/13 jan", "enter")
		u.sees(`Asha Rao`)
		copyBoth("y")
	})
}

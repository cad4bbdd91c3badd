package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func redact(envelope string) Record {
	return Row{Sequence: 7, Envelope: []byte(envelope)}.Decode().Redacted()
}

const bookingStart = `"id":"e7","type":"booking.changed","version":"2026-09","sequence":7,"integration":{"id":12,"slug":"hills"},`

func TestRedactionKeepsOnlyWhatIsKnownToBeImpersonal(t *testing.T) {
	for data, want := range map[string]string{
		`{"id":55, "status":"confirmed","check_in":"2026-10-13","pricing":{"total":4500.50,"payer":"Asha"}}`: `{"id":55,"status":"confirmed","check_in":"2026-10-13","pricing":{"total":4500.50,"payer":"[redacted]"}}`,

		`{"guest":{"id":9,"name":"Asha","mobile":9820012345,"vip":true},"notes":null}`: `{"guest":{"id":"[redacted]","name":"[redacted]","mobile":"[redacted]","vip":true},"notes":null}`,
		`{"new":["Asha",{"status":"Asha"},[]]}`:                                        `{"new":["[redacted]",{"status":"[redacted]"},[]]}`,
		`{"status":{"by":"Asha"},"id":["Asha"],"pricing":"Asha pays"}`:                 `{"status":{"by":"[redacted]"},"id":["[redacted]"],"pricing":"[redacted]"}`,
		`{"party":{"asha@example.com":true,"Asha":true}}`:                              `{"party":{"[redacted] 1":true,"[redacted] 2":true}}`,
		`"Asha"`:                   `"[redacted]"`,
		`{"a":"Asha"},"data":[]`:   `{"a":"[redacted]"},"data":[]`,
		`[],"requested_by":"Asha"`: `[],"requested_by":"[redacted]"`,
	} {
		envelope := `{` + bookingStart + `"data":` + data + `}`
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(envelope)))
		r := redact(envelope)
		if want = `{"loomwatch_redacted":{"original_sha256":"` + sum + `"},` + bookingStart + `"data":` + want + `}`; string(r.Envelope) != want {
			t.Errorf("got  %s\nwant %s", r.Envelope, want)
		}
		if r.Event.OriginalSHA256 != sum {
			t.Errorf("the original's hash reads as %q", r.Event.OriginalSHA256)
		}
	}
}

func TestOnlyTypesKnownToNameNoGuestStayAsTheyAre(t *testing.T) {
	for _, envelope := range []string{
		`{"type":"booking.cancelled","data":{"name":"Asha"}}`, `{"data":"Asha"}`, `"Asha"`, `["Asha"]`,
		`{"type":"property.changed","data":{"owner":{"name":"Asha"}}}`, `{"type":"ping","data":{"message":"from Asha"}}`,
	} {
		if r := redact(envelope); strings.Contains(string(r.Envelope), "Asha") || r.Event.OriginalSHA256 == "" {
			t.Errorf("%s became %s", envelope, r.Envelope)
		}
	}
	for _, envelope := range []string{`{"type":"rates.changed", "data":{"currency":"INR"}}`, `null`, ``} {
		if r := redact(envelope); string(r.Envelope) != envelope {
			t.Errorf("%s became %s", envelope, r.Envelope)
		}
	}
}

func FuzzRedacted(f *testing.F) {
	f.Add(`{"id":55,"guest":{"name":"Asha"},"x":[1,{"A b":null}],"check_in":"2026-10-13","check_out":"2026-10-15"}`)
	f.Fuzz(func(t *testing.T, data string) {
		envelope := `{` + bookingStart + `"data":{"extra":` + data + `,"more":{"x":"CANARY"}}}`
		if !json.Valid([]byte(data)) || !json.Valid([]byte(envelope)) {
			t.Skip()
		}
		once := redact(envelope)
		if !json.Valid(once.Envelope) || strings.Contains(string(once.Envelope), `"CANARY"`) || once.Event.Sequence != 7 {
			t.Fatalf("%s became %s", envelope, once.Envelope)
		}
		if twice := once.Redacted(); string(twice.Envelope) != string(once.Envelope) {
			t.Fatalf("%s became %s", once.Envelope, twice.Envelope)
		}
	})
}

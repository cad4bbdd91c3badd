package sim

import (
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"time"
)

type clock struct{ now time.Time }

func (c *clock) pass(d time.Duration) { c.now = c.now.Add(d) }

// start returns a server on a clock that only the test moves.
func start(cfg Config) (*Server, *clock) {
	c := &clock{time.Date(2026, 10, 1, 9, 34, 11, 0, time.UTC)}
	cfg.Now = func() time.Time { return c.now }
	return New(cfg), c
}

type response struct {
	status int
	header http.Header

	Success bool
	Code    string
	Errors  map[string][]string
	Data    []struct {
		Sequence    int64
		Status      string
		DeliveredAt *string `json:"delivered_at"`
		Event       json.RawMessage
	}
	Cursor struct {
		After     int64 `json:"after_sequence"`
		Next      int64 `json:"next_after_sequence"`
		HasMore   bool  `json:"has_more"`
		Latest    int64 `json:"latest_sequence"`
		Retention int   `json:"retention_days"`
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fetch(t testing.TB, client *http.Client, url, key string) (*http.Response, []byte, error) {
	req := must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))
	req.Header.Set("Authorization", "Bearer "+key)
	resp, err := client.Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	return resp, body, err
}

const eventsURL = "http://sim.invalid/api/integrations/v1/events"

func get(t testing.TB, s *Server, query string) response {
	t.Helper()
	return getWithKey(t, s, query, "key")
}

func getWithKey(t testing.TB, s *Server, query, key string) response {
	t.Helper()
	resp, body, err := fetch(t, &http.Client{Transport: s.Transport()}, eventsURL+"?"+query, key)
	if err != nil {
		t.Fatal(err)
	}
	r := response{status: resp.StatusCode, header: resp.Header}
	if err := json.Unmarshal(body, &r); err != nil {
		t.Fatalf("%v in %.200s", err, body)
	}
	return r
}

// event is a row read back from its bytes, as a client would read it.
type event struct {
	row Row

	ID         string
	Type       string
	Sequence   int64
	OccurredAt time.Time `json:"occurred_at"`
	Property   *struct {
		ID     int64  `json:"doorloom_id"`
		Alias  string `json:"external_id"`
		Master int64  `json:"master_property_id"`
	}
	Window *struct{ From, To string }
	Data   payload
}

type payload struct {
	Dates []struct {
		Date      string
		Available int `json:"available_units"`
		Total     int `json:"total_units"`
	}
	ID       int64
	Revision int
	Status   string
	CheckIn  string `json:"check_in"`
	CheckOut string `json:"check_out"`
}

func decode(t testing.TB, rows []Row) []event {
	t.Helper()
	events := make([]event, len(rows))
	for i, row := range rows {
		events[i].row = row
		// A ping's data is an array, which is the one expected mismatch.
		err := json.Unmarshal(row.Envelope, &events[i])
		if err != nil && (row.Type != "ping" || !json.Valid(row.Envelope)) {
			t.Fatalf("%v in %s", err, row.Envelope)
		}
	}
	return events
}

// key is one thing that an event speaks about.
type key struct {
	typ, night        string
	property, booking int64
}

func (e event) keys() []key {
	switch {
	case e.Property == nil:
		return nil
	case e.Window == nil:
		return []key{{typ: e.Type, property: e.Property.ID, booking: e.Data.ID}}
	}
	var keys []key
	for _, d := range e.Data.Dates {
		keys = append(keys, key{typ: e.Type, property: e.Property.ID, night: d.Date})
	}
	return keys
}

func (e event) covers(old event) bool {
	return e.Type == old.Type && e.Property != nil && e.Property.ID == old.Property.ID && e.Data.ID == old.Data.ID &&
		(e.Window == nil || e.Window.From <= old.Window.From && old.Window.To <= e.Window.To)
}

// stale returns the failed and dead events that are the newest for some key.
func stale(events []event) (found []event) {
	seen := map[key]bool{}
	for i := len(events) - 1; i >= 0; i-- {
		e, newest := events[i], false
		for _, k := range e.keys() {
			newest = newest || !seen[k]
			seen[k] = true
		}
		if newest && (e.row.Status == "failed" || e.row.Status == "dead") {
			found = append(found, e)
		}
	}
	return found
}

func countStatuses(rows []Row) map[string]int {
	counts := map[string]int{}
	for _, r := range rows {
		counts[r.Status]++
	}
	return counts
}

package monitor

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"loomwatch/feed/apply/webhook"
	"loomwatch/feed/sim"
	"loomwatch/model"
)

// habit is how a webhook handler decides what to apply. It answers 200 either way.
type habit int

const (
	rightly                habit = iota // apply-if-newer for each key
	oneSequencePerProperty              // drops whatever is older than the property's newest
	dropsRepeatedIDs                    // notes an id before it does the work, and so also when that fails
	numHabits
)

// application is a modelled receiver. It is reached in process, so it works on a fake clock.
type application struct {
	habit habit

	mu       sync.Mutex
	values   map[string]int64 // the sequence that set each key
	newest   map[int64]int64  // by property
	ids      map[string]bool
	received map[int64]bool // from Doorloom
	posted   []int64        // by loomwatch
	refuses  func(seq int64) bool
}

func newApplication(h habit) *application {
	return &application{habit: h, values: map[string]int64{}, newest: map[int64]int64{}, ids: map[string]bool{}, received: map[int64]bool{}}
}

// keysOf spells an event's keys as a store does, from one night on.
func keysOf(e model.Event, from model.Night) (keys []string) {
	switch {
	case e.Type == model.Booking:
		keys = append(keys, e.BookingID)
	case e.Type.Windowed():
		for n := max(e.Nights.First, from); n < e.Nights.End(); n++ {
			keys = append(keys, fmt.Sprintf("%d%s%s", e.Property, e.TypeName, n))
		}
	case e.Type != model.Ping:
		keys = append(keys, fmt.Sprintf("%d%s", e.Property, e.TypeName))
	}
	return keys
}

func (a *application) take(e model.Event) (applied bool) {
	if a.habit == oneSequencePerProperty && e.Sequence <= a.newest[e.Property] || a.habit == dropsRepeatedIDs && a.ids[e.ID] {
		return false
	}
	a.newest[e.Property], a.ids[e.ID] = max(a.newest[e.Property], e.Sequence), true
	for _, key := range keysOf(e, math.MinInt32) {
		if a.habit != rightly || e.Sequence > a.values[key] {
			a.values[key] = e.Sequence
		}
	}
	return true
}

// takeDeliveries plays Doorloom's attempts that the application has not had yet.
func (a *application) takeDeliveries(rows []sim.Row) {
	a.mu.Lock()
	defer a.mu.Unlock()
	slices.SortStableFunc(rows, func(x, y sim.Row) int { return cmp.Compare(x.DeliveredAt, y.DeliveredAt) })
	for _, row := range rows {
		switch e := model.Decode(row.Envelope); {
		case row.Status == "delivered" && !a.received[row.Sequence]:
			a.received[row.Sequence] = true
			a.take(e)
		case row.Status == "failed" || row.Status == "dead":
			a.ids[e.ID] = true
		}
	}
}

func (a *application) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	e, reply := model.Decode(body), httptest.NewRecorder()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.posted = append(a.posted, e.Sequence)
	switch {
	case a.refuses != nil && a.refuses(e.Sequence):
		reply.WriteHeader(http.StatusInternalServerError)
	case a.take(e):
		_, _ = reply.WriteString(`{"result":"applied"}`)
	default:
		_, _ = reply.WriteString(`{"result":"duplicate"}`)
	}
	return reply.Result(), err
}

// got gives the sequences posted since the last call.
func (a *application) got() (posted []int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	posted, a.posted = a.posted, nil
	return posted
}

// reach prepares a target whose requests, if it is a handler, go to the application.
func (d *desk) reach(url string, app *application) *Target {
	d.Helper()
	t, err := d.Target(url)
	d.ok(err)
	if t.Webhook() {
		t.Target = webhook.New(t.Spec(), webhook.Options{Cursors: cursors{d.Monitor}, Transport: app, RetryWait: time.Millisecond})
	}
	return t
}

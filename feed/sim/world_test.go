package sim

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestHistoryIsExactSettledAndHealed(t *testing.T) {
	check := func(cfg Config, rows []Row) {
		t.Helper()
		counts := countStatuses(rows)
		if len(rows) != cfg.Events || counts["delivered"]+counts["dead"]+counts["superseded"] != cfg.Events {
			t.Fatalf("%+v: %d rows, %v", cfg, len(rows), counts)
		}
		if cfg.Events >= 100 && cfg.Span != time.Second && (counts["dead"] == 0 || counts["superseded"] == 0) {
			t.Errorf("%+v: no outage in %v", cfg, counts)
		}
		if found := stale(decode(t, rows)); len(found) > 0 {
			t.Errorf("%+v: event %d is stale", cfg, found[0].Sequence)
		}
	}
	check(Config{Events: 5000}, sampleRows())
	for seed := range uint64(3) {
		for _, events := range []int{0, 1, 7, 100, 250} {
			for _, span := range []time.Duration{time.Second, 10 * time.Minute, 0, 99 * oneDay} {
				cfg := Config{Seed: seed, Events: events, Span: span, Properties: 1 + 20*int(seed), Expired: 1000}
				s, _ := start(cfg)
				check(cfg, s.Rows())
				if s.Floor() != 1001 || s.Head() != 1000+int64(events) {
					t.Errorf("%+v: holds %d to %d", cfg, s.Floor(), s.Head())
				}
			}
		}
	}
}

func TestTheFeedDoesNotDependOnWhoWatches(t *testing.T) {
	cfg := Demo(3)
	cfg.Events, cfg.Latency, cfg.RetentionDays, cfg.Span = 2000, 0, 1, oneDay
	watched, fine := start(cfg)
	for range 300 {
		fine.pass(time.Second)
		get(t, watched, "limit=1")
	}
	alone, coarse := start(cfg)
	coarse.pass(300 * time.Second)
	if !reflect.DeepEqual(watched.Rows(), alone.Rows()) {
		t.Error("the same seed and time gave different rows")
	}
	cfg.Seed++
	if other, _ := start(cfg); bytes.Equal(other.Rows()[999].Envelope, alone.Rows()[1000-alone.Floor()].Envelope) {
		t.Error("another seed gave the same event")
	}
}

func TestRetentionDropsTheOldestSilently(t *testing.T) {
	s, clock := start(Config{Events: 900})
	before := decode(t, s.Rows())
	clock.pass(15 * oneDay)
	kept := slices.IndexFunc(before, func(e event) bool { return clock.now.Sub(e.OccurredAt) <= 30*oneDay })
	page := get(t, s, "after_sequence=5&include_superseded=1")
	if kept < 300 || s.Floor() != before[kept].Sequence || !bytes.Equal(page.Data[0].Event, before[kept].row.Envelope) {
		t.Errorf("floor %d, first row %d, want %d", s.Floor(), page.Data[0].Sequence, kept+1)
	}

	clock.pass(16 * oneDay)
	if page := get(t, s, ""); len(page.Data) > 0 || page.Cursor.Latest != 900 || s.Floor() != 901 {
		t.Errorf("all expired: floor %d, cursor %+v", s.Floor(), page.Cursor)
	}
	s.Emit(1)
	if page := get(t, s, ""); len(page.Data) != 1 || page.Data[0].Sequence != 901 {
		t.Errorf("after a new event: %d rows", len(page.Data))
	}
}

func TestHealthyDeliveryIsQuickAndKeepsTheRate(t *testing.T) {
	s, clock := start(Config{Seed: 2, Rate: 10})
	clock.pass(200 * time.Second)
	s.SetRate(0)
	clock.pass(20 * time.Second)
	retried := 0
	for _, e := range decode(t, s.Rows()) {
		if e.row.Status == "superseded" {
			continue
		}
		if delay := must(time.Parse(time.RFC3339, e.row.DeliveredAt)).Sub(e.OccurredAt); delay >= 10*time.Second {
			retried++
		} else if delay < 0 || delay > 4*time.Second {
			t.Errorf("event %d took %v", e.Sequence, delay)
		}
	}
	if s.Head() < 1900 || s.Head() > 2100 || retried == 0 || retried > 30 {
		t.Errorf("%d events, %d of them retried", s.Head(), retried)
	}
}

func TestAnUndeliveredEventIsSupersededExactlyWhenCovered(t *testing.T) {
	s, clock := start(Config{Seed: 4, Properties: 6, Rate: 2, Script: []Phase{{Endpoint: Refusing}}})
	clock.pass(5 * time.Minute)
	events := decode(t, s.Rows())
	for i, old := range events {
		covered := slices.ContainsFunc(events[i+1:], func(e event) bool { return e.covers(old) })
		if covered != (old.row.Status == "superseded") {
			t.Fatalf("event %d is %s, and covered is %v", old.Sequence, old.row.Status, covered)
		}
	}
}

func TestEndpoints(t *testing.T) {
	all := func(Row) bool { return true }
	for endpoint, c := range map[Endpoint]struct {
		hit            func(Row) bool
		soon, late, up string
	}{
		Refusing:    {all, "failed", "dead", "dead"},
		QueueStuck:  {all, "pending", "pending", "delivered"},
		OneProperty: {func(r Row) bool { return r.Property == 902 }, "failed", "dead", "dead"},
		OneType:     {func(r Row) bool { return r.Type == "rates.changed" }, "failed", "dead", "dead"},
	} {
		s, clock := start(Config{Seed: 5})
		expect := func(wait time.Duration, status string) {
			t.Helper()
			clock.pass(wait)
			for _, r := range s.Rows() {
				want := "delivered"
				if c.hit(r) {
					want = status
				}
				if r.Status != want && r.Status != "superseded" || (r.DeliveredAt != "") != (r.Status == "delivered") {
					t.Fatalf("endpoint %d: event %d is %s, want %s", endpoint, r.Sequence, r.Status, want)
				}
			}
		}
		s.SetEndpoint(endpoint)
		s.Emit(100)
		expect(29*time.Minute, c.soon)
		expect(2*time.Minute, c.late)
		s.SetEndpoint(Healthy)
		expect(time.Hour, c.up)
		if s.Head() != 100 {
			t.Errorf("endpoint %d: head is %d", endpoint, s.Head())
		}
	}
}

func TestDemoTimeline(t *testing.T) {
	for seed := range uint64(5) {
		cfg := Demo(seed)
		cfg.Events = 0
		s, clock := start(cfg)
		began := clock.now
		for loop := range 2 {
			at := func(second int) []Row {
				clock.now = began.Add(time.Duration(120*loop+second) * time.Second)
				return s.Rows()
			}
			calm := at(9)
			outage := at(37)[len(calm):]
			recovered := at(52)
			counts := countStatuses(outage)
			if counts["failed"] < 20 || counts["superseded"] == 0 || counts["dead"] > 30 || !slices.ContainsFunc(outage, func(r Row) bool {
				return r.Status == "dead" && r.Property == 902 && r.Type == "rates.changed"
			}) {
				t.Errorf("seed %d: the outage shows %v", seed, counts)
			}
			if n := len(stale(decode(t, calm))) + len(stale(decode(t, recovered))); n > 0 {
				t.Errorf("seed %d: %d events are stale outside the outage", seed, n)
			}
			if counts := countStatuses(recovered[:len(calm)+len(outage)]); counts["pending"]+counts["delivering"]+counts["failed"] > 0 {
				t.Errorf("seed %d: the backlog has not drained: %v", seed, counts)
			}
		}
	}
}

func TestScenarios(t *testing.T) {
	for _, name := range Scenarios() {
		s, clock := start(must(Scenario(name, Config{Events: 10})))
		clock.pass(20 * time.Second)
		if live := s.Head() - 10; (live == 0) != (name == "quiet") || (live > 1000) != (name == "burst") {
			t.Errorf("%s made %d events in 20 s", name, live)
		}
	}
	if _, err := Scenario("sunny", Config{}); err == nil {
		t.Error("an unknown scenario was accepted")
	}
}

func TestAPinnedStatusStays(t *testing.T) {
	s, clock := start(Config{Events: 1})
	s.Emit(1)
	s.SetStatus(1, "failed")
	s.SetStatus(2, `on "hold"`)
	s.SetStatus(3, "dead")
	clock.pass(time.Hour)
	rows := get(t, s, "").Data
	if len(rows) != 2 || rows[0].Status != "failed" || rows[0].DeliveredAt != nil || rows[1].Status != `on "hold"` {
		t.Errorf("got %+v", rows)
	}
}

func TestResetRestartsSequencesWithOtherIDs(t *testing.T) {
	s, _ := start(Config{Seed: 1, Events: 5, Expired: 40})
	old := decode(t, s.Rows())
	s.Reset(1, 5)
	if fresh := decode(t, s.Rows()); s.Head() != 5 || fresh[0].Sequence != 1 || fresh[0].ID == old[0].ID {
		t.Errorf("head %d, first event %s", s.Head(), fresh[0].row.Envelope)
	}
}

func TestEventsReachAsFarAsTheHorizon(t *testing.T) {
	for _, horizon := range []int{MinHorizon, 365} {
		s, c := start(Config{Events: 5000, Span: time.Hour, Horizon: horizon})
		last := ""
		for _, e := range decode(t, s.Rows()) {
			if e.Window != nil {
				last = max(last, e.Window.To)
			}
		}
		if want := c.now.AddDate(0, 0, horizon-1).Format(time.DateOnly); last != want {
			t.Errorf("with a horizon of %d the last night is %s, not %s", horizon, last, want)
		}
	}
}

package sim

import (
	"testing"
	"time"
)

func TestProductionCountsIts429s(t *testing.T) {
	for name, c := range map[string]struct {
		production    Production
		window        time.Duration
		others        int // spent by others, 30 seconds in
		sent, refused int
	}{
		"evenly, with just enough": {Production{PerMinute: 25}, time.Minute, 35, 50, 0},
		"evenly, three short":      {Production{PerMinute: 25}, time.Minute, 38, 50, 3},
		"a burst comes first":      {Production{PerMinute: 35, Burst: true}, time.Minute, 60, 70, 0},
		"an hour's window":         {Production{PerMinute: 35, Burst: true}, time.Hour, 0, 70, 10},
	} {
		now := time.Date(2026, 10, 1, 9, 0, 0, 0, time.UTC)
		s := New(Config{RateLimit: 60, Now: func() time.Time { return now }})
		s.SetRateWindow(c.window)
		s.SetProduction(c.production)
		now = now.Add(30 * time.Second)
		s.Spend(c.others)
		now = now.Add(89 * time.Second)
		if sent, refused := s.ProductionRequests(); sent != c.sent || refused != c.refused {
			t.Errorf("%s: %d of %d refused, want %d of %d", name, refused, sent, c.refused, c.sent)
		}
	}
}

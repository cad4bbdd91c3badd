package sim

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

func BenchmarkHistory(b *testing.B) {
	const events = 100_000
	for b.Loop() {
		start(Config{Events: events, Properties: 500})
	}
	b.ReportMetric(float64(b.N)*events/b.Elapsed().Seconds(), "events/s")
}

func BenchmarkLive(b *testing.B) {
	for _, name := range []string{"healthy", "refusing"} {
		b.Run(name, func(b *testing.B) {
			s, clock := start(must(Scenario(name, Config{Rate: 5000, Properties: 500})))
			for b.Loop() {
				clock.pass(time.Second)
				s.Head()
			}
			b.ReportMetric(float64(s.Head())/b.Elapsed().Seconds(), "events/s")
		})
	}
}

func BenchmarkPage(b *testing.B) {
	s, _ := start(Config{Events: 200_000, Properties: 500})
	for name, filter := range map[string]string{"all": "include_superseded=1", "filtered": "property_id=902&types[]=rates.changed"} {
		b.Run(name, func(b *testing.B) {
			req := must(http.NewRequest(http.MethodGet, eventsURL, nil))
			req.Header.Set("Authorization", "Bearer key")
			b.ReportAllocs()
			for after := 0; b.Loop(); after = (after + 200) % 150_000 {
				req.URL.RawQuery = fmt.Sprintf("limit=200&after_sequence=%d&%s", after, filter)
				resp := must(s.Transport().RoundTrip(req))
				b.SetBytes(resp.ContentLength)
				_ = resp.Body.Close()
			}
		})
	}
}

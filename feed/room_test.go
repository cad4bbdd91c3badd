package feed

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
)

func TestLargeRepliesAreReadOneAtATime(t *testing.T) {
	const latency, largePages = time.Second, 12
	padding := strings.Repeat(" ", sharedRoom)
	story(t, sim.Config{Events: 20_000, Latency: latency}, func(r *rig) {
		var served atomic.Int64
		r.rewrite(func(req *http.Request, body string) (int, string) {
			after, _ := strconv.Atoi(req.URL.Query().Get("after_sequence"))
			if after >= 10_000 && after < 10_000+largePages*model.PageSize {
				served.Add(1)
				return 200, body + padding
			}
			return 200, body
		})
		began := time.Now()
		must(r, r.sync())
		r.matchesServer()
		// Only those that were out when the first one came are asked for twice.
		if again := served.Load() - largePages; again < 1 || again > maxInFlight {
			r.Errorf("%d large pages were dropped", again)
		}
		// All 100 pages would take as many round trips if they went on one at a time.
		if trips := time.Since(began) / latency; trips < largePages || trips > 70 {
			r.Errorf("it took %d round trips", trips)
		}
	})
}

func TestLargeRepliesDoNotPileUpUnconfirmed(t *testing.T) {
	p := newPlan(true)
	for held := range 2 {
		if p.requests.tooMuchUnconfirmed() {
			t.Errorf("%d replies are too much", held)
		}
		p.hold(reply{size: mostUnconfirmedBytes / 2}, time.Now())
	}
	if !p.requests.tooMuchUnconfirmed() {
		t.Error("more pages would be asked for")
	}
}

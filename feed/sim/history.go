package sim

import (
	"math"
	"time"
)

// writeHistory runs the ordinary simulation over the past, paced so that exactly
// cfg.Events events fit before now.
func (w *world) writeHistory(now instant) {
	total := w.cfg.Events
	left := func() int { return total - len(w.ledger.entries) }
	// Stopping a little early lets the last deliveries finish in their own time.
	end := now.add(-min(5*time.Second, w.cfg.Span/2))

	w.now = now.add(-w.cfg.Span)
	w.strayFailures = true
	w.play(pastScript(total, w.cfg.Span))
	for published, remapped := 1, false; left() > 0; {
		w.advance(w.nextPastAction(end, float64(published)/float64(published+left())))
		if !remapped && left() <= total/2 {
			w.remapAliases()
			remapped = true
		}
		published = w.publishAction(max(left(), 0))
	}
	w.advance(now)

	for _, d := range w.agenda {
		if d.open() {
			w.setStatus(d, delivered)
		}
	}
}

// pastScript places the outages early enough that their redeliveries are sure
// to fit in the history too.
func pastScript(events int, span time.Duration) []Phase {
	// At this length a drill's retries run at their real pace.
	outage := Phase{For: min(retrySpan*5/4, span/20), Endpoint: Refusing, Drill: true}
	healthy := Phase{For: span / 20 * 7}
	switch {
	case events < 100 || span < 10*time.Minute:
		return nil
	case events < 5000:
		return []Phase{healthy, outage, {}}
	default:
		return []Phase{healthy, outage, healthy, outage, {}}
	}
}

// nextPastAction uses up about the given share of the activity that remains
// before end. Measuring from what remains corrects its own errors.
func (w *world) nextPastAction(end instant, share float64) instant {
	// Activity swings around its mean once a day, peaking mid-afternoon in India.
	const (
		swing   = 0.6
		peakUTC = 9*time.Hour + 30*time.Minute
		radians = 2 * math.Pi / float64(oneDay)
	)
	angle := func(t instant) float64 { return float64(t.add(-peakUTC)%instant(oneDay)) * radians }
	sin, cos := math.Sincos(angle(w.now))
	remaining := float64(end-w.now) + swing/radians*(math.Sin(angle(end))-sin)
	wait := remaining * share * (0.5 + w.rng.Float64()) / (1 + swing*cos)
	return min(w.now.add(time.Duration(max(wait, 0))), end)
}

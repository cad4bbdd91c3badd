package store

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/feed/sim"
	"loomwatch/model"
)

func simulatedFeed(config sim.Config) *Feed {
	f := UnreadFeed()
	for _, row := range sim.New(config).Rows() {
		f.Published[row.Sequence] = model.Row{Sequence: row.Sequence, Status: model.ParseStatus(row.Status), Envelope: row.Envelope}
		f.Snap.Head = row.Sequence
	}
	f.Read(model.Everything)
	return f
}

const benchEvents = 200_000

// BenchmarkNewStore applies simulated events that are already at hand.
func BenchmarkNewStore(b *testing.B) {
	fillNewStores(b, simulatedFeed(sim.Config{Seed: 1, Properties: 500, Events: benchEvents}))
}

// BenchmarkScattered is the hard case for batching: weeks spread evenly over 500
// properties and a year, so that there are over half a million rows to write.
func BenchmarkScattered(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	events := make([]Event, benchEvents)
	for i := range events {
		events[i] = Event{
			Typ:     []string{"rates", "availability", "restrictions"}[random.IntN(3)],
			Subject: 1 + random.Int64N(500), First: random.IntN(365), Nights: 7, Note: strings.Repeat("x", 60),
		}
	}
	fillNewStores(b, NewFeed(events...))
}

func fillNewStores(b *testing.B, f *Feed) {
	for _, e := range engines {
		b.Run(e.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				target := open(b, e.url(b))
				runtime.GC()
				b.StartTimer()
				_, err := target.Apply(b.Context(), f, apply.Job{})
				Must(b, err)
			}
			b.ReportMetric(float64(benchEvents*b.N)/b.Elapsed().Seconds(), "events/s")
		})
	}
}

// BenchmarkNothingToDo is the cost of each turn of a follower.
func BenchmarkNothingToDo(b *testing.B) {
	f := simulatedFeed(sim.Config{Seed: 1, Events: 1000})
	for _, e := range engines {
		b.Run(e.name, func(b *testing.B) {
			target := open(b, e.url(b))
			_, err := target.Apply(b.Context(), f, apply.Job{})
			for err == nil && b.Loop() {
				_, err = target.Apply(b.Context(), f, apply.Job{})
			}
			Must(b, err)
		})
	}
}

package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/model"
)

// reference applies one event at a time to a map.
type reference struct {
	sequences map[string]int64
	lines     map[string]string
}

func newReference() reference { return reference{map[string]int64{}, map[string]string{}} }

func (ref reference) take(e Event, seq int64, n *tally) {
	rows := map[string]string{}
	switch {
	case e.Status == model.Superseded:
		n.superseded++
		return
	case e.Version != "":
		n.aside++
		ref.lines[fmt.Sprint(seq)] = fmt.Sprint("unapplied|", seq)
		return
	case e.Typ == "ping":
		n.pings++
		return
	case e.Typ == "booking":
		rows[fmt.Sprint("booking|", e.Subject)] = fmt.Sprintf("902|%d|%s", seq, e.Data(seq))
	case e.Nights == 0:
		rows[fmt.Sprintf("%d|%s.changed", e.Subject, e.Typ)] = fmt.Sprintf("%d|%s", seq, e.Data(seq))
	}
	for day := e.First; day < e.First+e.Nights; day++ {
		rows[fmt.Sprintf("%d|%s.changed|%s", e.Subject, e.Typ, Date(day))] = fmt.Sprintf("%d|%s|%s", seq, e.Entry(seq, day), e.Context(seq))
	}
	property := fmt.Sprint("alias|", e.Subject)
	if e.Typ == "booking" {
		property = "alias|902"
	}
	if seq > ref.sequences[property] {
		ref.sequences[property], ref.lines[property] = seq, fmt.Sprintf("%s|%s|%d", property, e.Alias, seq)
	}
	count := &n.stale
	for key, rest := range rows {
		if seq > ref.sequences[key] {
			ref.sequences[key], ref.lines[key], count = seq, key+"|"+rest, &n.applied
		}
	}
	*count++
}

func (ref reference) contents() []string { return slices.Sorted(maps.Values(ref.lines)) }

func contentsAfter(events []Event) []string {
	ref := newReference()
	for i, e := range events {
		ref.take(e, int64(i+1), &tally{})
	}
	return ref.contents()
}

var anyEvent = rapid.Custom(func(t *rapid.T) Event {
	e := Event{
		Typ: rapid.SampledFrom([]string{"rates", "rates", "availability", "restrictions", "inventory", "property", "booking", "ping"}).Draw(t, "type"),
		Status: rapid.SampledFrom([]model.Status{model.Delivered, model.Pending, model.Failed, model.Dead, model.OtherStatus, model.Superseded}).
			Draw(t, "status"),
		Subject: rapid.Int64Range(1, 2).Draw(t, "subject"),
		Alias:   rapid.SampledFrom([]string{"", "VILLA-9", "villa-9"}).Draw(t, "alias"),
	}
	if model.ParseType(e.Typ + ".changed").Windowed() {
		e.First, e.Nights = rapid.IntRange(1, 20).Draw(t, "first"), rapid.IntRange(1, 11).Draw(t, "nights")
	}
	if rapid.IntRange(0, 9).Draw(t, "version") == 5 {
		e.Version = "2031-01"
	}
	return e
})

func (l *lab) empty() {
	for _, t := range append(slices.Clone(coreTables), aliasesTable) {
		l.exec("DELETE FROM " + t.name)
	}
}

// smallBatches makes a target commit after every step.
func smallBatches(t *Store) *Store {
	t.batchBytes = 1
	return t
}

func TestAnyOrderAndRepetitionMatchTheReference(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		l.apply(NewFeed(), apply.Job{})
		rapid.Check(l.T, func(t *rapid.T) {
			l.empty()
			events := rapid.SliceOfN(anyEvent, 10, 40).Draw(t, "events")
			f, ref := NewFeed(events...), newReference()
			runs := rapid.SliceOfN(rapid.SliceOfN(rapid.Int64Range(1, int64(len(events))), 1, 15), 0, 4).Draw(t, "queries")
			for _, chosen := range append(runs, nil) {
				job, taken := apply.Job{DryRun: true}, f.Snapshot().Only(f.Snapshot().Held)
				if chosen != nil {
					job.Only = f.Only(chosen...)
					taken = *job.Only
				}
				var want tally
				for e := range taken.Entries() {
					ref.take(events[e.Sequence-1], e.Sequence, &want)
				}
				Same(t, "dry run", tallyOf(l.apply(f, job)), want)
				job.DryRun = false
				r := l.apply(f, job)
				Same(t, "real run", tallyOf(r), want)
				Same(t, "contents", l.contents(), ref.contents())
				held, err := l.target.Holds(l.Context(), f, taken)
				Must(t, err)
				Same(t, "accepted and not held", r.Accepted.Minus(held), nil)
				Same(t, "accepted", r.Accepted.Len(), want.applied+want.stale+want.pings)
			}
			Same(t, "end state", l.contents(), contentsAfter(events))
			Same(t, "cursor", l.position().Cursor, int64(len(events)))
		})
	})
}

func TestAnInterruptedRunLeavesExactlyWhatItsCursorSays(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		smallBatches(l.target)
		l.apply(NewFeed(), apply.Job{})
		rapid.Check(l.T, func(t *rapid.T) {
			l.empty()
			events := rapid.SliceOfN(anyEvent, 10, 30).Draw(t, "events")
			f := UnreadFeed(events...)
			for _, at := range rapid.SliceOfN(rapid.Int64Range(1, 25), 1, 3).Draw(t, "cancel at") {
				ctx, cancel := context.WithCancel(l.Context())
				_, err := l.target.Apply(ctx, f, apply.Job{Progress: func(p apply.Progress) {
					if p.Done >= at {
						go cancel()
					}
				}})
				cancel()
				if !errors.Is(err, context.Canceled) {
					Must(t, err)
				}
				// Waits out a commit that the server got just before the cancellation.
				if l.engine != "sqlite" {
					l.query("SELECT sequence FROM loomwatch_cursor FOR UPDATE")
				}
				Same(t, "contents", l.contents(), contentsAfter(events[:l.position().Cursor]))
			}
			l.apply(f, apply.Job{})
			Same(t, "end state", l.contents(), contentsAfter(events))
		})
	})
}

func TestAppliersAtOnceDoNoHarm(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		events := rapid.SliceOfN(anyEvent, 150, 150).Example(1)
		var results [4]model.ApplyResult
		errs := make(chan error)
		for i := range results {
			target := smallBatches(l.another())
			go func() {
				var err error
				results[i], err = target.Apply(l.Context(), UnreadFeed(events...), apply.Job{})
				errs <- err
			}()
		}
		Must(l, errors.Join(<-errs, <-errs, <-errs, <-errs))
		Same(l, "contents", l.contents(), contentsAfter(events))
		Same(l, "cursor", l.position().Cursor, 150)

		var alone tally
		ref := newReference()
		for i, e := range events {
			ref.take(e, int64(i+1), &alone)
		}
		Same(l, "applied once", results[0].Applied+results[1].Applied+results[2].Applied+results[3].Applied, alone.applied)
	})
}

package store

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/model"
	"loomwatch/model/index"
)

func TestEachNightTakesItsNewestEvent(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(Rates(902, 12, 3), Rates(902, 13, 1).As(model.Dead), Rates(902, 14, 1).As(model.Superseded), Event{Typ: "ping"})
		var last apply.Progress
		r := l.apply(f, apply.Job{Progress: func(p apply.Progress) { last = p }})
		Same(l, "counts", tallyOf(r), tally{applied: 2, superseded: 1, pings: 1})
		Same(l, "accepted", r.Accepted, Set(1, 2, 4))
		Same(l, "cursors", []*int64{r.CursorBefore, r.CursorAfter}, []*int64{nil, new(int64(4))})
		Same(l, "progress", last, apply.Progress{Done: 4, Total: 4})
		l.expect("SELECT night, sequence FROM loomwatch_nights", "2026-10-12|1", "2026-10-13|2", "2026-10-14|1")
		l.expect("SELECT integration_id, sequence, event_id FROM loomwatch_cursor", "12|4|ev4")
		Same(l, "again", tallyOf(l.apply(f, apply.Job{})), tally{})
	})
}

func TestTheDatabaseItselfKeepsANewerRow(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(Rates(902, 12, 1))
		l.apply(f, apply.Job{})
		l.exec("UPDATE loomwatch_nights SET sequence = 99, data = 'theirs'")
		l.apply(f.Add(Rates(902, 12, 1)), apply.Job{})
		l.expect("SELECT sequence, data FROM loomwatch_nights", "99|theirs")
	})
}

func TestAQueryLeavesTheCursorAndRecordsTheIntegration(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(Rates(902, 12, 2), Rates(902, 13, 1), Rates(902, 12, 1), Rates(903, 12, 1))
		l.apply(f, apply.Job{Only: f.Only(2, 3)})
		Same(l, "position", l.position(), apply.Position{Exists: true, Integration: 12})
		held, err := l.target.Holds(l.Context(), f, *f.Only(1, 2, 3, 4))
		Must(l, err)
		Same(l, "held", held, Set(1, 2, 3))
		Same(l, "catching up", tallyOf(l.apply(f, apply.Job{})), tally{applied: 1, stale: 3})
	})
}

func TestReadersAndDryRunsCreateNothing(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(Rates(902, 12, 1)).Skip(3, true).Add(Rates(902, 12, 1), Event{Envelope: "[]"})
		r := l.apply(f, apply.Job{DryRun: true, AcceptGap: true})
		Same(l, "counts", tallyOf(r), tally{applied: 2, aside: 1})
		Same(l, "gaps", r.Gaps, Set(2, 3, 4))
		Same(l, "accepted", r.Accepted.Len(), 0)
		Same(l, "position", l.position(), apply.Position{})
		held, err := l.target.Holds(l.Context(), f, *f.Only(1))
		Must(l, err)
		Same(l, "held", held, nil)
		if l.engine == "sqlite" {
			_, err := os.Stat(l.url)
			FailsWith(l, err, os.ErrNotExist)
		} else if _, err := l.db.Exec("SELECT 1 FROM loomwatch_nights"); err == nil {
			l.Fatal("a table was made")
		}
	})
}

func TestAGapStopsTheRunUntilItIsAccepted(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(Rates(902, 12, 1)).Skip(3, true).Add(Rates(902, 13, 1))
		f.Change(func(s *index.Snapshot) { s.Pruned = Set(2) })
		r, err := l.target.Apply(l.Context(), f, apply.Job{})
		gap, _ := errors.AsType[*apply.GapError](err)
		Same(l, "error", []any{gap.Range, gap.Served.Len()}, []any{model.Range{From: 2, To: 4}, int64(0)})
		Same(l, "result", []int64{r.Applied, *r.CursorAfter, r.StoppedAt.From}, []int64{1, 1, 2})
		Same(l, "retryable", apply.Retryable(err), false)

		Same(l, "gaps", l.apply(f, apply.Job{AcceptGap: true}).Gaps, Set(2, 3, 4))
		l.apply(f.Skip(1, true), apply.Job{AcceptGap: true})
		l.apply(f.Skip(1, true), apply.Job{AcceptGap: true})
		Same(l, "position", l.position(), apply.Position{Exists: true, Integration: 12, Cursor: 7, Gaps: Set(2, 3, 4, 6, 7)})
		l.expect("SELECT * FROM loomwatch_gaps", "2|4", "6|7")
	})
}

func TestAnUnreadHoleIsNeverAGap(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(Rates(902, 12, 1)).Skip(1, false).Add(Rates(902, 13, 1))
		_, err := l.target.Apply(l.Context(), f, apply.Job{AcceptGap: true})
		unread, _ := errors.AsType[*apply.UnreadError](err)
		Same(l, "error", unread, &apply.UnreadError{Sequence: 2})
		Same(l, "retryable", apply.Retryable(err), true)
		Same(l, "position", l.position(), apply.Position{Exists: true, Integration: 12, Cursor: 1, EventID: "ev1"})
	})
}

func TestAfterIsAFloorForEveryLaterRun(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(Rates(902, 12, 1), Event{Envelope: "null"}, Rates(902, 13, 1))
		for _, job := range []apply.Job{{After: new(int64(4))}, {After: new(int64(-1))}, {After: new(int64(1)), Only: f.Only(1)}} {
			_, err := l.target.Apply(l.Context(), f, job)
			FailsWith(l, err, apply.ErrUsage)
		}
		Same(l, "skipped", l.apply(f, apply.Job{After: new(int64(2))}).Gaps, Set(1, 2))
		l.apply(f, apply.Job{After: new(int64(1))})
		Same(l, "position", l.position(), apply.Position{Exists: true, Integration: 12, Cursor: 3, EventID: "ev3", Floor: 2, Gaps: Set(1, 2)})
		l.target = l.another()
		Same(l, "query", tallyOf(l.apply(f, apply.Job{Only: f.Only(1, 2)})), tally{stale: 2})
		l.expect("SELECT night FROM loomwatch_nights", "2026-10-13")
		l.expect("SELECT sequence FROM loomwatch_unapplied")
	})
}

func TestAnotherBaseURLNeedsAnEventInCommon(t *testing.T) {
	six := slices.Repeat([]Event{Rates(902, 12, 1)}, 6)
	at := func(url string, f *Feed) *Feed { return f.Change(func(s *index.Snapshot) { s.BaseURL = url }) }
	afterAGap := func(url string) *Feed {
		f := UnreadFeed(six...).Change(func(s *index.Snapshot) { s.Expired = 4 })
		f.Read(model.Above(4))
		return at(url, f)
	}
	onEveryStore(t, func(l *lab) {
		l.apply(NewFeed(six[:2]...), apply.Job{})
		l.exec("DROP TABLE loomwatch_origin") // as in a store of the first release
		for _, url := range []string{"https://old.example/v1", "https://new.example/v1"} {
			l.target = l.another()
			l.apply(at(url, NewFeed(six[:2]...)), apply.Job{})
			l.expect("SELECT base_url FROM loomwatch_origin", url)
		}
		before := l.everything()
		staging := afterAGap("https://new.example/staging/v1")
		for _, job := range []apply.Job{{AcceptGap: true}, {Only: staging.Only(6)}} {
			_, err := l.another().Apply(l.Context(), staging, job)
			FailsWith(l, err, apply.ErrIntegration)
		}
		Same(l, "store", l.everything(), before)
		Same(l, "its own feed", l.apply(afterAGap("https://new.example/v1"), apply.Job{AcceptGap: true}).Applied, 2)
	})
}

func TestAnotherFeedIsRefusedUntouched(t *testing.T) {
	three := slices.Repeat([]Event{Rates(902, 12, 1)}, 3)
	reborn := UnreadFeed()
	reborn.Era = "new"
	reborn.Publish(slices.Concat(three, three)...)
	stranger := UnreadFeed().Change(func(s *index.Snapshot) { s.Integration.ID = 13 }).Add(three...)
	behind := NewFeed(three[0]).Change(func(s *index.Snapshot) { s.PolledAt = Polled.Add(-1e9) })
	onEveryStore(t, func(l *lab) {
		f := NewFeed(three...)
		for _, filled := range []apply.Job{{Only: f.Only(3)}, {}} {
			l.apply(f, filled)
			before := l.everything()
			for other, kind := range map[*Feed]error{stranger: apply.ErrIntegration, reborn: apply.ErrReset, NewFeed(three[0]): apply.ErrAhead, behind: apply.ErrAhead} {
				for _, job := range []apply.Job{{}, {DryRun: true}, {Only: other.Only(1)}, {After: new(int64(1))}} {
					_, err := l.another().Apply(l.Context(), other, job)
					FailsWith(l, err, kind)
					Same(l, "retryable", apply.Retryable(err), errors.Is(kind, apply.ErrAhead))
				}
				_, err := l.another().Holds(l.Context(), other, *other.Only(1))
				FailsWith(l, err, kind)
			}
			Same(l, "store", l.everything(), before)
		}
		saved := NewFeed(three[0]).Change(func(s *index.Snapshot) { s.FromFiles = true })
		Same(l, "an old file", tallyOf(l.apply(saved, apply.Job{})), tally{stale: 1})

		l.exec("UPDATE loomwatch_cursor SET schema_version = 2")
		l.exec("ALTER TABLE loomwatch_cursor DROP COLUMN polled_at")
		_, err := l.target.Apply(l.Context(), f.Add(three...), apply.Job{})
		FailsWith(l, err, apply.ErrSchema)
		l.expect("SELECT sequence FROM loomwatch_nights", "3")
	})
}

func TestAFollowerToleratesAFasterOne(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		slow := NewFeed(Rates(902, 12, 1))
		l.apply(slow, apply.Job{})
		_, err := l.another().Apply(l.Context(), NewFeed(Rates(902, 12, 1), Rates(902, 12, 1)), apply.Job{})
		Must(l, err)
		Same(l, "cursor", *l.apply(slow, apply.Job{}).CursorAfter, 2)
	})
}

func TestUnusableEventsAreSetAsideWhole(t *testing.T) {
	edited := func(e Event, seq int64, from, to string) Event {
		return Event{Envelope: strings.Replace(UnreadFeed().Render(e, seq), from, to, 1)}
	}
	booking := Event{Typ: "booking", Subject: 55}
	f := NewFeed(
		Event{Typ: "review\\u0000", Subject: 902, Note: "\xff"},
		Event{Typ: "inventory", Subject: 902, Version: "2031-01"},
		edited(Rates(902, 12, 2), 3, `"to":"2026-10-13"`, `"to":"2026-10-14"`),
		edited(booking, 4, `"id":55`, `"id":null`),
		edited(booking, 5, `"id":55`, `"id":"BK-55"`),
		edited(booking, 6, `"id":55`, `"id":18446744073709551615`),
		edited(booking, 7, `"id":55`, `"id":"055"`),
		edited(booking, 1, "", ""),
		Event{Envelope: "x"},
		edited(booking, 10, `"id":55`, `"id":"55"`),
		edited(Event{Typ: "booking", Subject: 56}, 11, `{"doorloom_id":902}`, "null"),
	)
	f.Published[9] = model.Row{Sequence: 9} // a row with no event at all
	onEveryStore(t, func(l *lab) {
		r := l.apply(f, apply.Job{})
		Same(l, "counts", tallyOf(r), tally{applied: 2, aside: 9})
		var want []string
		for i, reason := range []string{"unknown type", "2031-01", "2 of the window's 3", "no id", "BK-55", "64-bit", "055", "sequence", "not a JSON object"} {
			if !strings.Contains(r.Reasons[i].Reason, reason) {
				l.Errorf("event %d: %q does not say %q", i+1, r.Reasons[i].Reason, reason)
			}
			want = append(want, fmt.Sprintf("%d|%s|%s", i+1, r.Reasons[i].Reason, f.Published[int64(i+1)].Envelope))
		}
		l.expect("SELECT sequence, reason, envelope FROM loomwatch_unapplied", want...)
		l.expect("SELECT booking_id, property_id FROM loomwatch_bookings", "55|902", "56|")
		Same(l, "position", l.position(), apply.Position{Exists: true, Integration: 12, Cursor: 11, EventID: "ev11", Unapplied: 9})
	})
}

func TestANightInYearZeroDoesNotBlockTheStore(t *testing.T) {
	ancient := strings.ReplaceAll(UnreadFeed().Render(Rates(902, 12, 2), 1), "2026-10-1", "0000-10-1")
	f := NewFeed(Event{Envelope: ancient}, Rates(902, 12, 2))
	onEveryStore(t, func(l *lab) {
		Same(l, "counts", tallyOf(l.apply(f, apply.Job{})), tally{applied: 1, aside: 1})
	})
}

func TestALaterReleaseRecoversWhatItUnderstands(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		odd := Rates(902, 12, 2)
		odd.Version = "2031-01"
		f := NewFeed(odd, Rates(902, 13, 1), odd)
		l.apply(f, apply.Job{})
		// As if the release that set it aside had been older than this one.
		l.exec("DELETE FROM loomwatch_unapplied WHERE sequence = 1")
		_, err := l.db.Exec("INSERT INTO loomwatch_unapplied VALUES (1, 'unknown type', "+l.target.param(1)+")",
			[]byte(f.Render(Rates(902, 12, 2), 1)))
		Must(l, err)

		l.target = l.another()
		Same(l, "dry run", l.apply(f, apply.Job{DryRun: true}).Recovered, 1)
		Same(l, "real run", l.apply(f, apply.Job{}).Recovered, 1)
		l.expect("SELECT night, sequence FROM loomwatch_nights", "2026-10-12|1", "2026-10-13|2")
		l.expect("SELECT sequence FROM loomwatch_unapplied", "3")
	})
}

func TestAwkwardPayloadsAreOrdinaryData(t *testing.T) {
	const note = `🏝 \u0000 \ud83c ' \\ \" ? $1 \/ 18446744073709551615`
	events := []Event{
		{Typ: "rates", Subject: math.MaxInt64, First: 12, Nights: 1, Note: note},
		{Typ: "booking", Subject: math.MaxInt64, Note: note},
		{Typ: "property", Subject: 902, Note: strings.Repeat("'🏝", model.MaxEnvelope/5-200)},
		{Typ: "inventory", Subject: 902, Note: "cut \xf0\x9f"},
	}
	f := UnreadFeed()
	f.Era = `\u0000🏝`
	f.Add(events...)
	events[3].Note = "cut \uFFFD"
	onEveryStore(t, func(l *lab) {
		l.apply(f, apply.Job{})
		if !slices.Equal(l.contents(), contentsAfter(events)) {
			l.Fatalf("got %.200q", l.contents())
		}
		Same(l, "again", tallyOf(l.apply(f, apply.Job{Only: f.Only(1, 2, 4)})), tally{stale: 3})
	})
}

func TestAFailedBatchMovesNothing(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(Rates(902, 12, 1))
		l.apply(f, apply.Job{})
		before := l.everything()
		l.exec("ALTER TABLE loomwatch_unapplied RENAME TO away")
		r, err := l.target.Apply(l.Context(), f.Add(Rates(902, 12, 1), Event{Envelope: "1"}), apply.Job{})
		Same(l, "result", []any{err != nil, tallyOf(r), *r.CursorAfter}, []any{true, tally{}, int64(1)})
		l.exec("ALTER TABLE away RENAME TO loomwatch_unapplied")
		Same(l, "store", l.everything(), before)
		Same(l, "next run", tallyOf(l.apply(f, apply.Job{})), tally{applied: 1, aside: 1})
	})
}

func TestTheManualsQueriesRun(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/apply.md")
	Must(t, err)
	onEveryStore(t, func(l *lab) {
		prices := Rates(902, 12, 3)
		prices.Alias = "VILLA-9"
		l.apply(NewFeed(prices), apply.Job{})
		query := regexp.MustCompile("(?is)-- [^\n]*" + strings.Replace(l.engine, "pgbouncer", "postgres", 1) + "[^\n]*\n(.*?);").FindSubmatch(manual)
		price := l.query(string(query[1]))
		Same(l, "price", strings.Replace(strings.Join(price, ""), "1.50", "1.5", 1), "1.5|INR")
	})
}

package target

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loomwatch/model"
	"loomwatch/model/index"
)

func TestEachNightTakesItsNewestEvent(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := newFeed(rates(902, 12, 3), rates(902, 13, 1).as(model.Dead), rates(902, 14, 1).as(model.Superseded), event{typ: "ping"})
		var last Progress
		r := l.apply(f, Job{Progress: func(p Progress) { last = p }})
		same(l, "counts", tallyOf(r), tally{applied: 2, superseded: 1, pings: 1})
		same(l, "accepted", r.Accepted, set(1, 2, 4))
		same(l, "cursors", []*int64{r.CursorBefore, r.CursorAfter}, []*int64{nil, new(int64(4))})
		same(l, "progress", last, Progress{4, 4})
		l.expect("SELECT night, sequence FROM loomwatch_nights", "2026-10-12|1", "2026-10-13|2", "2026-10-14|1")
		l.expect("SELECT integration_id, sequence, event_id FROM loomwatch_cursor", "12|4|ev4")
		same(l, "again", tallyOf(l.apply(f, Job{})), tally{})
	})
}

func TestTheDatabaseItselfKeepsANewerRow(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := newFeed(rates(902, 12, 1))
		l.apply(f, Job{})
		l.exec("UPDATE loomwatch_nights SET sequence = 99, data = 'theirs'")
		l.apply(f.add(rates(902, 12, 1)), Job{})
		l.expect("SELECT sequence, data FROM loomwatch_nights", "99|theirs")
	})
}

func TestAQueryLeavesTheCursorAndRecordsTheIntegration(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := newFeed(rates(902, 12, 2), rates(902, 13, 1), rates(902, 12, 1), rates(903, 12, 1))
		l.apply(f, Job{Only: f.only(2, 3)})
		same(l, "position", l.position(), Position{Exists: true, Integration: 12})
		held, err := l.target.Holds(l.Context(), f, *f.only(1, 2, 3, 4))
		must(l, err)
		same(l, "held", held, set(1, 2, 3))
		same(l, "catching up", tallyOf(l.apply(f, Job{})), tally{applied: 1, stale: 3})
	})
}

func TestReadersAndDryRunsCreateNothing(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := newFeed(rates(902, 12, 1)).skip(3, true).add(rates(902, 12, 1), event{envelope: "[]"})
		r := l.apply(f, Job{DryRun: true, AcceptGap: true})
		same(l, "counts", tallyOf(r), tally{applied: 2, aside: 1})
		same(l, "gaps", r.Gaps, set(2, 3, 4))
		same(l, "accepted", r.Accepted.Len(), 0)
		same(l, "position", l.position(), Position{})
		held, err := l.target.Holds(l.Context(), f, *f.only(1))
		must(l, err)
		same(l, "held", held, nil)
		if l.engine == "sqlite" {
			_, err := os.Stat(l.url)
			failsWith(l, err, os.ErrNotExist)
		} else if _, err := l.db.Exec("SELECT 1 FROM loomwatch_nights"); err == nil {
			l.Fatal("a table was made")
		}
	})
}

func TestAGapStopsTheRunUntilItIsAccepted(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := newFeed(rates(902, 12, 1)).skip(3, true).add(rates(902, 13, 1))
		f.change(func(s *index.Snapshot) { s.Pruned = set(2) })
		r, err := l.target.Apply(l.Context(), f, Job{})
		gap, _ := errors.AsType[*GapError](err)
		same(l, "error", []any{gap.Range, gap.Served.Len()}, []any{model.Range{From: 2, To: 4}, int64(0)})
		same(l, "result", []int64{r.Applied, *r.CursorAfter, r.StoppedAt.From}, []int64{1, 1, 2})
		same(l, "retryable", Retryable(err), false)

		same(l, "gaps", l.apply(f, Job{AcceptGap: true}).Gaps, set(2, 3, 4))
		l.apply(f.skip(1, true), Job{AcceptGap: true})
		l.apply(f.skip(1, true), Job{AcceptGap: true})
		same(l, "position", l.position(), Position{Exists: true, Integration: 12, Cursor: 7, Gaps: set(2, 3, 4, 6, 7)})
		l.expect("SELECT * FROM loomwatch_gaps", "2|4", "6|7")
	})
}

func TestAnUnreadHoleIsNeverAGap(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := newFeed(rates(902, 12, 1)).skip(1, false).add(rates(902, 13, 1))
		_, err := l.target.Apply(l.Context(), f, Job{AcceptGap: true})
		unread, _ := errors.AsType[*UnreadError](err)
		same(l, "error", unread, &UnreadError{2})
		same(l, "retryable", Retryable(err), true)
		same(l, "position", l.position(), Position{Exists: true, Integration: 12, Cursor: 1, EventID: "ev1"})
	})
}

func TestAfterIsAFloorForEveryLaterRun(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := newFeed(rates(902, 12, 1), event{envelope: "null"}, rates(902, 13, 1))
		for _, job := range []Job{{After: new(int64(4))}, {After: new(int64(-1))}, {After: new(int64(1)), Only: f.only(1)}} {
			_, err := l.target.Apply(l.Context(), f, job)
			failsWith(l, err, ErrUsage)
		}
		same(l, "skipped", l.apply(f, Job{After: new(int64(2))}).Gaps, set(1, 2))
		l.apply(f, Job{After: new(int64(1))})
		same(l, "position", l.position(), Position{Exists: true, Integration: 12, Cursor: 3, EventID: "ev3", Floor: 2, Gaps: set(1, 2)})
		l.target = l.another()
		same(l, "query", tallyOf(l.apply(f, Job{Only: f.only(1, 2)})), tally{stale: 2})
		l.expect("SELECT night FROM loomwatch_nights", "2026-10-13")
		l.expect("SELECT sequence FROM loomwatch_unapplied")
	})
}

func TestAnotherFeedIsRefusedUntouched(t *testing.T) {
	three := slices.Repeat([]event{rates(902, 12, 1)}, 3)
	reborn := unreadFeed()
	reborn.era = "new"
	reborn.publish(slices.Concat(three, three)...)
	stranger := unreadFeed().change(func(s *index.Snapshot) { s.Integration.ID = 13 }).add(three...)
	behind := newFeed(three[0]).change(func(s *index.Snapshot) { s.PolledAt = polled.Add(-1e9) })
	onEveryStore(t, func(l *lab) {
		f := newFeed(three...)
		for _, filled := range []Job{{Only: f.only(3)}, {}} {
			l.apply(f, filled)
			before := l.everything()
			for other, kind := range map[*feed]error{stranger: ErrIntegration, reborn: ErrReset, newFeed(three[0]): ErrReset, behind: ErrAhead} {
				for _, job := range []Job{{}, {DryRun: true}, {Only: other.only(1)}, {After: new(int64(1))}} {
					_, err := l.another().Apply(l.Context(), other, job)
					failsWith(l, err, kind)
					same(l, "retryable", Retryable(err), errors.Is(kind, ErrAhead))
				}
				_, err := l.another().Holds(l.Context(), other, *other.only(1))
				failsWith(l, err, kind)
			}
			same(l, "store", l.everything(), before)
		}
		saved := newFeed(three[0]).change(func(s *index.Snapshot) { s.FromFiles = true })
		same(l, "an old file", tallyOf(l.apply(saved, Job{})), tally{stale: 1})

		l.exec("UPDATE loomwatch_cursor SET schema_version = 2")
		l.exec("ALTER TABLE loomwatch_cursor DROP COLUMN polled_at")
		_, err := l.target.Apply(l.Context(), f.add(three...), Job{})
		failsWith(l, err, ErrSchema)
		l.expect("SELECT sequence FROM loomwatch_nights", "3")
	})
}

func TestAFollowerToleratesAFasterOne(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		slow := newFeed(rates(902, 12, 1))
		l.apply(slow, Job{})
		_, err := l.another().Apply(l.Context(), newFeed(rates(902, 12, 1), rates(902, 12, 1)), Job{})
		must(l, err)
		same(l, "cursor", *l.apply(slow, Job{}).CursorAfter, 2)
	})
}

func TestUnusableEventsAreSetAsideWhole(t *testing.T) {
	edited := func(e event, seq int64, from, to string) event {
		return event{envelope: strings.Replace(unreadFeed().render(e, seq), from, to, 1)}
	}
	booking := event{typ: "booking", subject: 55}
	f := newFeed(
		event{typ: "review\\u0000", subject: 902, note: "\xff"},
		event{typ: "inventory", subject: 902, version: "2031-01"},
		edited(rates(902, 12, 2), 3, `"to":"2026-10-13"`, `"to":"2026-10-14"`),
		edited(booking, 4, `"id":55`, `"id":null`),
		edited(booking, 5, `"id":55`, `"id":"BK-55"`),
		edited(booking, 6, `"id":55`, `"id":18446744073709551615`),
		edited(booking, 7, `"id":55`, `"id":"055"`),
		edited(booking, 1, "", ""),
		event{envelope: "x"},
		edited(booking, 10, `"id":55`, `"id":"55"`),
		edited(event{typ: "booking", subject: 56}, 11, `{"doorloom_id":902}`, "null"),
	)
	f.rows[9] = model.Row{Sequence: 9} // a row with no event at all
	onEveryStore(t, func(l *lab) {
		r := l.apply(f, Job{})
		same(l, "counts", tallyOf(r), tally{applied: 2, aside: 9})
		var want []string
		for i, reason := range []string{"unknown type", "2031-01", "2 of the window's 3", "no id", "BK-55", "64-bit", "055", "sequence", "not a JSON object"} {
			if !strings.Contains(r.Reasons[i].Reason, reason) {
				l.Errorf("event %d: %q does not say %q", i+1, r.Reasons[i].Reason, reason)
			}
			want = append(want, fmt.Sprintf("%d|%s|%s", i+1, r.Reasons[i].Reason, f.rows[int64(i+1)].Envelope))
		}
		l.expect("SELECT sequence, reason, envelope FROM loomwatch_unapplied", want...)
		l.expect("SELECT booking_id, property_id FROM loomwatch_bookings", "55|902", "56|")
		same(l, "position", l.position(), Position{Exists: true, Integration: 12, Cursor: 11, EventID: "ev11", Unapplied: 9})
	})
}

func TestANightInYearZeroDoesNotBlockTheStore(t *testing.T) {
	ancient := strings.ReplaceAll(unreadFeed().render(rates(902, 12, 2), 1), "2026-10-1", "0000-10-1")
	f := newFeed(event{envelope: ancient}, rates(902, 12, 2))
	onEveryStore(t, func(l *lab) {
		same(l, "counts", tallyOf(l.apply(f, Job{})), tally{applied: 1, aside: 1})
	})
}

func TestALaterReleaseRecoversWhatItUnderstands(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		odd := rates(902, 12, 2)
		odd.version = "2031-01"
		f := newFeed(odd, rates(902, 13, 1), odd)
		l.apply(f, Job{})
		// As if the release that set it aside had been older than this one.
		l.exec("DELETE FROM loomwatch_unapplied WHERE sequence = 1")
		_, err := l.db.Exec("INSERT INTO loomwatch_unapplied VALUES (1, 'unknown type', "+l.target.to.(*store).param(1)+")",
			[]byte(f.render(rates(902, 12, 2), 1)))
		must(l, err)

		l.target = l.another()
		same(l, "dry run", l.apply(f, Job{DryRun: true}).Recovered, 1)
		same(l, "real run", l.apply(f, Job{}).Recovered, 1)
		l.expect("SELECT night, sequence FROM loomwatch_nights", "2026-10-12|1", "2026-10-13|2")
		l.expect("SELECT sequence FROM loomwatch_unapplied", "3")
	})
}

func TestAwkwardPayloadsAreOrdinaryData(t *testing.T) {
	const note = `🏝 \u0000 \ud83c ' \\ \" ? $1 \/ 18446744073709551615`
	events := []event{
		{typ: "rates", subject: math.MaxInt64, first: 12, nights: 1, note: note},
		{typ: "booking", subject: math.MaxInt64, note: note},
		{typ: "property", subject: 902, note: strings.Repeat("'🏝", model.MaxEnvelope/5-200)},
		{typ: "inventory", subject: 902, note: "cut \xf0\x9f"},
	}
	f := unreadFeed()
	f.era = `\u0000🏝`
	f.add(events...)
	events[3].note = "cut \uFFFD"
	onEveryStore(t, func(l *lab) {
		l.apply(f, Job{})
		if !slices.Equal(l.contents(), contentsAfter(events)) {
			l.Fatalf("got %.200q", l.contents())
		}
		same(l, "again", tallyOf(l.apply(f, Job{Only: f.only(1, 2, 4)})), tally{stale: 3})
	})
}

func TestAFailedBatchMovesNothing(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := newFeed(rates(902, 12, 1))
		l.apply(f, Job{})
		before := l.everything()
		l.exec("ALTER TABLE loomwatch_unapplied RENAME TO away")
		r, err := l.target.Apply(l.Context(), f.add(rates(902, 12, 1), event{envelope: "1"}), Job{})
		same(l, "result", []any{err != nil, tallyOf(r), *r.CursorAfter}, []any{true, tally{}, int64(1)})
		l.exec("ALTER TABLE away RENAME TO loomwatch_unapplied")
		same(l, "store", l.everything(), before)
		same(l, "next run", tallyOf(l.apply(f, Job{})), tally{applied: 1, aside: 1})
	})
}

func TestTheManualsQueriesRun(t *testing.T) {
	manual, err := os.ReadFile("../../docs/apply.md")
	must(t, err)
	onEveryStore(t, func(l *lab) {
		l.apply(newFeed(rates(902, 12, 3)), Job{})
		query := regexp.MustCompile("(?is)-- " + l.engine + "[^\n]*\n(.*?);").FindSubmatch(manual)
		price := l.query(string(query[1]))
		same(l, "price", strings.Replace(strings.Join(price, ""), "1.50", "1.5", 1), "1.5|INR")
	})
}

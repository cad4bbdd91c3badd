package store

import (
	"os"
	"slices"
	"strings"
	"testing"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/feed/database/dbtest"
	"loomwatch/model"
	"loomwatch/model/index"
)

// testdata/schema1.db was written by the first release, from the first six of these
// events. It must never be made again.
func TestAStoreOfTheFirstReleaseGoesOn(t *testing.T) {
	f := UnreadFeed().Change(func(s *index.Snapshot) { s.Integration = model.Integration{ID: 7, Slug: "hill-stays"} })
	f.Add(savedEvents(t, "../../../testdata/outage.jsonl")...)
	released, err := os.ReadFile("testdata/schema1.db")
	Must(t, err)
	l := newLab(t, "sqlite", sqliteURL(t))
	Must(t, os.WriteFile(l.url, released, 0o600))
	Same(t, "position", l.position(), apply.Position{Exists: true, Integration: 7, Cursor: 6, EventID: "EVT06"})

	r := l.apply(f, apply.Job{})
	Same(t, "counts", []any{tallyOf(r), r.Created, len(r.Warnings)}, []any{tally{applied: 1}, false, 0})
	l.expect(allAliases, "311|LOFT-2|311|7", "902|VILLA-9|902|6")
	l.expect("SELECT schema_version FROM loomwatch_cursor", "1")
	fresh := newLab(t, "sqlite", sqliteURL(t))
	fresh.apply(f, apply.Job{})
	Same(t, "as a new store", slices.Equal(l.contents(), fresh.contents()), true)
}

// The dumps in testdata are of stores that the first release filled from the simulator,
// on PostgreSQL 15 and MariaDB 10.11. They must never be made again. Events 1 to 20 had
// expired, it applied those up to 50, and schema1_events.jsonl goes on to 70.
const releasedGap, releasedCursor, releasedHead = 20, 50, 70

func TestAServerStoreOfTheFirstReleaseGoesOn(t *testing.T) {
	t.Parallel()
	dumps := map[string]string{"postgres": "schema1_postgres.sql", "mariadb": "schema1_mysql.sql", "mysql": "schema1_mysql.sql"}
	for _, e := range servers {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			l, fresh := newLab(t, e.name, e.url(t)), newLab(t, e.name, e.url(t))
			l.restore("testdata/" + dumps[e.name])
			then := releasedFeed(t, releasedCursor)
			fresh.apply(then, apply.Job{AcceptGap: true})
			Same(t, "position", l.position(), fresh.position())
			Same(t, "gaps", l.position().Gaps, model.Ranges{{From: 1, To: releasedGap}})

			r := l.apply(then, apply.Job{})
			Same(t, "with nothing new", []any{tallyOf(r), r.Created, len(r.Warnings)}, []any{tally{}, false, 0})
			Same(t, "as it was left", l.contents(), fresh.contents())

			now := releasedFeed(t, releasedHead)
			Same(t, "with new events", tallyOf(l.apply(now, apply.Job{})), tallyOf(fresh.apply(now, apply.Job{})))
			Same(t, "cursor", l.position().Cursor, releasedHead)
			Same(t, "as a new store", l.contents(), fresh.contents())
			l.expect("SELECT base_url FROM loomwatch_origin", now.Snapshot().BaseURL)
			l.expect("SELECT schema_version FROM loomwatch_cursor", "1")
		})
	}
}

// restore has connections of its own, since a dump changes its session's settings.
func (l *lab) restore(path string) {
	l.Helper()
	dump, err := os.ReadFile(path)
	Must(l, err)
	db := dbtest.Open(l, l.url)
	for statement := range strings.SplitSeq(strings.TrimSpace(string(dump)), ";\n") {
		_, err := db.Exec(statement)
		Must(l, err)
	}
}

func releasedFeed(t *testing.T, head int) *Feed {
	f := servedFrom("https://api.example/v1", UnreadFeed().Skip(releasedGap, true))
	return f.Add(savedEvents(t, "testdata/schema1_events.jsonl")[:head-releasedGap]...)
}

func savedEvents(t *testing.T, path string) (events []Event) {
	saved, err := os.ReadFile(path)
	Must(t, err)
	for line := range strings.Lines(string(saved)) {
		row := model.Value(line).Object()
		events = append(events, Event{Envelope: string(row.Get("event")), Status: model.ParseStatus(row.Get("status").Text())})
	}
	return events
}

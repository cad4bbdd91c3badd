package feed

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"loomwatch/feed/apply"
	"loomwatch/feed/apply/store"
	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/index"
)

// What must hold in TestChaos, and the applier.

func (s *series) remember() {
	for _, row := range s.Rows() {
		if s.truth[row.Sequence] == "" {
			s.truth[row.Sequence] = string(row.Envelope)
		}
	}
}

// origin is the feed that an event came from.
func (c *chaos) origin(row model.Row) *series {
	served := func(s *series) bool { return s.truth[row.Sequence] == string(row.Envelope) }
	if !slices.ContainsFunc(c.series, served) {
		for _, s := range c.series {
			s.remember()
		}
	}
	i := slices.IndexFunc(c.series, served)
	if i < 0 {
		c.Fatalf("no feed has served event %d", row.Sequence)
	}
	return c.series[i]
}

func (c *chaos) rows(a *archive.Archive) (all []model.Row) {
	for _, b := range a.Snapshot().Blocks {
		rows, err := a.Rows(b.Number)
		must(c, err)
		all = append(all, rows...)
	}
	return all
}

// checkWhatIsShown fails if a process shows an event that is not its key's.
func (c *chaos) checkWhatIsShown() {
	for i, p := range c.processes {
		a, _ := p.State()
		s := a.Snapshot()
		if s.Len() == 0 {
			continue
		}
		c.read[a.Path()] = c.read[a.Path()].Plus(s.Held...)
		rows, err := a.Rows(index.BlockOf(s.Cursor()))
		must(c, err)
		if from := c.origin(rows[0]).tenant; from != p.tenant {
			c.Fatalf("process %d shows the events of %s", i, from.key)
		}
	}
}

func (c *chaos) highestHead() (head int64) {
	for _, s := range c.series {
		head = max(head, s.Head())
	}
	return head
}

// looksLikeLag reports whether a process waits, and says so, because the feed ends
// below an archive that has none of its sequences. Only more events can settle that.
func (c *chaos) looksLikeLag(p *process) bool {
	retained := model.Range{From: p.server.Floor(), To: p.server.Head()}
	return strings.Contains(p.linkState().Detail, "waiting for it to catch up") &&
		slices.ContainsFunc(p.archives(), func(name string) bool {
			a, err := archive.Open(filepath.Join(string(c.dir), name))
			must(c, err)
			defer func() { must(c, a.Close()) }()
			return a.Snapshot().Cursor() > retained.To && len(a.Snapshot().Held.Within(retained)) == 0
		})
}

// checkArchives fails if an archive has lost anything or mixes feeds, or if a feed
// was given a second archive while it still served events of its first.
func (c *chaos) checkArchives() {
	c.stop()
	homes := map[*series]string{}
	for _, name := range c.processes[0].archives() {
		a, err := archive.Open(filepath.Join(string(c.dir), name))
		must(c, err)
		s := a.Snapshot()
		if lost := c.read[a.Path()].Minus(s.Held); len(lost) > 0 || len(s.Actions) != c.acks[a.Path()] {
			c.Errorf("%s has lost events %v, or has %d of %d actions", name, lost, len(s.Actions), c.acks[a.Path()])
		}
		if feed := c.feedOf(a); feed != nil && s.Cursor() >= feed.Floor() {
			if other := homes[feed]; other != "" {
				c.Errorf("one feed, which starts at %d, is in both %s and %s", feed.Floor(), other, name)
			}
			homes[feed] = name
		}
		must(c, a.Close())
	}
}

// feedOf is the feed of an archive's newest event. All its events must be that feed's,
// but for the one change that looks like a gap: a feed that has expired all that was held.
func (c *chaos) feedOf(a *archive.Archive) (feed *series) {
	var last model.Row
	for _, row := range c.rows(a) {
		from := c.origin(row)
		if feed != nil && from != feed && (from.tenant != feed.tenant || from.Floor() <= last.Sequence) {
			c.Fatalf("%s has events of two feeds, %d and %d, among %v", a.Path(), last.Sequence, row.Sequence, a.Snapshot().Held)
		}
		feed, last = from, row
	}
	return feed
}

// source is what monitor gives a target.
type source struct {
	*archive.Archive
	follower *Follower
}

func (s source) Await(ctx context.Context, seq int64) (*index.Snapshot, error) {
	err := s.follower.Read(ctx, Need{Range: model.Range{From: seq, To: seq}, Ascending: true})
	return s.Snapshot(), err
}

func (c *chaos) storeOf(a *archive.Archive) string {
	return filepath.Join(c.stores, filepath.Base(a.Path()))
}

func (c *chaos) apply(ctx context.Context, p *process) error {
	a, _ := p.State()
	if a.Path() == "" {
		return errors.New("no archive is known to be this key's")
	}
	spec, err := apply.Parse(c.storeOf(a))
	must(c, err)
	store := store.New(spec.Database)
	_, err = store.Apply(ctx, source{a, p.Follower}, apply.Job{AcceptGap: true})
	return errors.Join(err, store.Close())
}

// checkStore fails unless each key of the store holds the archive's newest event for it.
func (c *chaos) checkStore(p *process) {
	a, _ := p.State()
	s := a.Snapshot()
	want := map[string]int64{}
	for _, row := range c.rows(a) {
		if row.Status != model.Superseded {
			for _, key := range storeKeys(model.Decode(row.Envelope)) {
				want[key] = row.Sequence
			}
		}
	}
	// An event applied while open may be superseded by one that expires unread.
	got := c.stored(c.storeOf(a))
	for key, seq := range got {
		if e, _ := s.Find(seq); e.Header != nil && e.Status == model.Superseded && seq > want[key] && len(s.Gaps().Within(model.Above(seq))) > 0 {
			want[key] = seq
		}
	}
	if !maps.Equal(got, want) {
		c.Fatalf("the store has %d keys and should have %d, or some hold the wrong event; held %v", len(got), len(want), s.Held)
	}
}

func storeKeys(e model.Event) (keys []string) {
	switch {
	case e.Type == model.Booking:
		keys = append(keys, e.BookingID)
	case e.Type.Windowed():
		for n := e.Nights.First; n < e.Nights.End(); n++ {
			keys = append(keys, fmt.Sprint(e.Property, e.TypeName, n))
		}
	case e.Type != model.Ping:
		keys = append(keys, fmt.Sprint(e.Property, e.TypeName))
	}
	return keys
}

func (c *chaos) stored(store string) map[string]int64 {
	db, err := sql.Open("sqlite", store)
	must(c, err)
	defer func() { must(c, db.Close()) }()
	rows, err := db.Query(`SELECT property_id || type || night, sequence FROM loomwatch_nights
		UNION ALL SELECT CAST(booking_id AS TEXT), sequence FROM loomwatch_bookings
		UNION ALL SELECT property_id || type, sequence FROM loomwatch_properties`)
	must(c, err)
	got := map[string]int64{}
	for rows.Next() {
		var key string
		var seq int64
		must(c, rows.Scan(&key, &seq))
		got[key] = seq
	}
	must(c, rows.Err())
	return got
}

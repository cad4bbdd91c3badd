package feed

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/sim"
	"loomwatch/feed/target"
	"loomwatch/model"
)

var seeds = flag.Int("seeds", 40, "how many seeds TestChaos runs")

// chaos is a follower and an applier under random faults, and the truth that
// they must end up agreeing with.
type chaos struct {
	*rig
	random *rand.Rand
	keys   int

	truth map[int64]sim.Row // every event of the current feed, expired ones too
	read  model.Ranges      // what an archive of this feed was ever seen to hold
	store string
}

// TestChaos throws every HTTP failure, reordered replies, expiry, key rotation,
// resets and restarts at the follower, the archive and apply.
func TestChaos(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			config := sim.Config{
				Seed: seed, Key: testKey, Properties: 6, Events: random.IntN(900), Expired: int64(random.IntN(2) * random.IntN(500)),
				Rate: random.Float64(), RateLimit: []int{0, 60, 600}[random.IntN(3)],
				Latency: 20 * time.Millisecond, Jitter: 800 * time.Millisecond, FaultRate: 0.25 * random.Float64(),
			}
			story(t, config, func(r *rig) {
				c := &chaos{rig: r, random: random}
				c.newFeed()
				c.follow()
				for range 14 {
					c.disturb()
					time.Sleep(time.Duration(random.ExpFloat64() * float64(4*time.Second)))
				}
				c.settle()
				c.check()
			})
		})
	}
}

func (c *chaos) newFeed() {
	c.truth, c.read, c.store = map[int64]sim.Row{}, nil, filepath.Join(c.TempDir(), "store.db")
}

func (c *chaos) remember() {
	for _, row := range c.server.Rows() {
		c.truth[row.Sequence] = row
	}
}

func (c *chaos) disturb() {
	switch c.remember(); c.random.IntN(12) {
	case 0, 1:
		c.follow()
	case 2:
		c.server.Emit(c.random.IntN(500))
	case 3:
		c.server.Expire(min(c.server.Floor()+int64(c.random.IntN(300)), c.server.Head()))
	case 4:
		c.keys++
		c.server.RotateKey(fmt.Sprint("key-", c.keys))
		time.Sleep(time.Duration(c.random.IntN(8)) * time.Second)
		c.setKey(fmt.Sprint("key-", c.keys))
	case 5:
		c.server.SetEndpoint(sim.Endpoint(c.random.IntN(5)))
	case 6:
		c.server.Spend(c.random.IntN(70))
	case 7:
		c.server.Fail(sim.Fault(1+c.random.IntN(8)), 1+c.random.IntN(4))
	case 8:
		if c.random.IntN(3) == 0 {
			c.reset()
		}
	default:
		ctx, cancel := context.WithTimeout(c.Context(), time.Duration(c.random.IntN(5000))*time.Millisecond)
		defer cancel()
		_ = c.apply(ctx) // it may be cut short at any point; the last run must make up for that
	}
}

// reset starts the sequences again. Under a running follower the new feed is the
// shorter, as a restarted one is; during a stop it may grow to any length.
func (c *chaos) reset() {
	if cursor := int(c.snapshot().Cursor()); cursor > 400 && c.random.IntN(2) == 0 {
		c.server.Reset(c.random.Uint64(), 1+c.random.IntN(cursor/2))
	} else {
		c.stop()
		c.server.Reset(c.random.Uint64(), 1+c.random.IntN(900))
		c.follow()
	}
	c.newFeed()
	c.within(10*time.Minute, "the reset is noticed", func() bool {
		c.remember()
		a, link := c.State()
		rows, err := a.Rows(model.BlockOf(max(a.Snapshot().Cursor(), 1)))
		return err == nil && link.Verified && len(rows) > 0 && string(rows[0].Envelope) == string(c.truth[rows[0].Sequence].Envelope)
	})
}

// source is what monitor gives a target.
type source struct {
	*archive.Archive
	follower *Follower
}

func (s source) Await(ctx context.Context, seq int64) (*model.Snapshot, error) {
	err := s.follower.Read(ctx, Need{Range: model.Range{From: seq, To: seq}, Ascending: true})
	return s.Snapshot(), err
}

func (c *chaos) apply(ctx context.Context) error {
	spec, err := target.Parse(c.store)
	must(c, err)
	store := target.New(spec, target.Options{})
	a, _ := c.State()
	c.read = c.read.Plus(a.Snapshot().Held...)
	_, err = store.Apply(ctx, source{a, c.Follower}, target.Job{AcceptGap: true})
	return errors.Join(err, store.Close())
}

func (c *chaos) settle() {
	c.server.SetFaultRate(0)
	c.server.ClearFaults()
	c.server.SetRate(0)
	c.server.SetEndpoint(sim.QueueStuck)
	c.server.Emit(1)
	time.Sleep(20 * time.Second)
	c.within(15*time.Minute, "the archive equals the feed", func() bool {
		return c.differs() == "" && c.snapshot().Expired == c.server.Floor()-1
	})
	c.remember()
	must(c, c.apply(c.Context()))
}

func (c *chaos) check() {
	a, _ := c.State()
	s := a.Snapshot()
	expired := model.RangesOf(model.Range{From: 1, To: c.server.Floor() - 1})
	if want := expired.Minus(s.Held); s.Gaps().Len() != want.Len() || len(c.read.Minus(s.Held)) > 0 {
		c.Fatalf("gaps %v, want %v; lost %v", s.Gaps(), want, c.read.Minus(s.Held))
	}
	want := map[string]int64{}
	for _, b := range s.Blocks {
		rows, err := a.Rows(b.Number)
		must(c, err)
		for _, row := range rows {
			if string(row.Envelope) != string(c.truth[row.Sequence].Envelope) {
				c.Fatalf("event %d is not the feed's", row.Sequence)
			}
			if row.Status != model.Superseded {
				for _, key := range storeKeys(model.Decode(row.Envelope)) {
					want[key] = row.Sequence
				}
			}
		}
	}
	// An event applied while open may be superseded by one that expires unread.
	got := c.stored()
	for key, seq := range got {
		if e, _ := s.Find(seq); e.Header != nil && e.Status == model.Superseded && seq > want[key] && len(s.Gaps().Within(model.Above(seq))) > 0 {
			want[key] = seq
		}
	}
	if !maps.Equal(got, want) {
		c.Fatalf("the store has %d keys and should have %d, or some hold the wrong event", len(got), len(want))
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

func (c *chaos) stored() map[string]int64 {
	db, err := sql.Open("sqlite", c.store)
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

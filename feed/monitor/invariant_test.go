package monitor

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
)

var verdictSeeds = flag.Int("verdict-seeds", 24, "how many seeds TestOKIsEarned runs")

// An open event's age is known up to the last read of its status, which an OK
// verdict allows to be this old.
const statusLag = 30 * time.Second

// trial is a feed with random outages, a receiver, and someone who does random
// things about them. Its checks read Doorloom's rows and the receiver, never the index.
type trial struct {
	*desk
	random *rand.Rand
	offset time.Duration // of Doorloom's clock

	app   *application // the receiver, unless store is
	store string
	truth map[int64]sim.Row // every event, expired ones too
	read  model.Ranges      // what the archive has ever held
	acked model.Ranges
	calm  int // OK verdicts that the invariant was checked on
}

// TestOKIsEarned holds two things under outages, re-sends to any target, prunes and
// wrong clocks. While the verdict is OK and nothing is acknowledged, no overdue event
// leaves a wrong value on a coming night. And every alarm ends when it has cause to.
func TestOKIsEarned(t *testing.T) {
	for seed := range uint64(*verdictSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			tr := &trial{random: rand.New(rand.NewPCG(seed, 2)), truth: map[int64]sim.Row{}}
			tr.offset = pick(tr, 0, 0, 5*time.Minute, -5*time.Minute, 3*time.Hour, -26*time.Hour)
			feed := sim.Config{
				Seed: seed + 1, Properties: 1 + tr.random.IntN(4), Events: 1 + tr.random.IntN(60), Span: time.Hour,
				Now: func() time.Time { return time.Now().Add(tr.offset) },
			}
			story(t, feed, func(d *desk) {
				tr.desk = d
				if habit := habit(seed % 4); habit < numHabits {
					tr.app = newApplication(habit)
				} else {
					tr.store = filepath.Join(d.dir, "pms.db")
				}
				tr.session(Config{}, func(d *desk) { _, _ = d.Lookup(d.Context(), fmt.Sprint(tr.doorloom.Head())) }) // makes the archive
				for range 30 {
					tr.disturb()
					tr.pause()
					tr.look()
				}
				tr.endEveryAlarm()
			})
		})
	}
}

func pick[T any](tr *trial, choices ...T) T { return choices[tr.random.IntN(len(choices))] }

func (tr *trial) now() time.Time { return time.Now().Add(tr.offset) }

// observe notes Doorloom's rows, and gives the receiver what Doorloom has sent it.
func (tr *trial) observe() {
	rows := tr.doorloom.Rows()
	for _, row := range rows {
		tr.truth[row.Sequence] = row
	}
	if tr.app != nil {
		tr.app.takeDeliveries(rows)
	}
}

func (tr *trial) pause() {
	time.Sleep(pick(tr, time.Second, 20*time.Second, 100*time.Second, 4*time.Minute, 40*time.Minute, 40*time.Minute, 30*time.Hour))
	tr.observe()
}

// session runs one command's worth of work in a new monitor.
func (tr *trial) session(c Config, work func(*desk)) {
	c.Limits.Quiet = health.NeverQuiet
	d := tr.open(c)
	work(d)
	tr.read = tr.read.Plus(d.Snapshot().Held...)
	d.stop()
}

func (tr *trial) disturb() {
	switch tr.random.IntN(13) {
	case 0, 1:
		tr.doorloom.SetEndpoint(pick(tr, sim.Refusing, sim.QueueStuck, sim.OneProperty, sim.OneType))
		tr.doorloom.Emit(1 + tr.random.IntN(4))
	case 2, 3, 4:
		tr.doorloom.SetEndpoint(sim.Healthy)
		tr.doorloom.Emit(tr.random.IntN(80))
	case 5:
		tr.doorloom.Emit(tr.random.IntN(8))
	case 6:
		tr.doorloom.Expire(min(tr.doorloom.Floor()+int64(tr.random.IntN(80)), tr.doorloom.Head()-1))
	case 7:
		tr.offset += pick(tr, 0, 7*time.Minute)
		tr.doorloom.Emit(pick(tr, 0, 450))
		tr.observe()
		tr.session(Config{}, func(d *desk) { _, _ = d.Lookup(d.Context(), fmt.Sprint(tr.doorloom.Head())) }) // leaves history unread
		fallthrough
	case 8:
		tr.session(Config{Offline: true}, func(d *desk) {
			_, err := d.Prune(tr.now().Add(-pick(tr, 0, time.Minute, time.Hour)), false)
			d.same("a refusal", err != nil, len(d.Snapshot().Unread()) > 0)
		})
	case 9:
		tr.send(pick(tr, "http://127.0.0.1/dev", filepath.Join(tr.dir, "copy.db")), false)
	case 10, 11:
		tr.send(tr.receiver(), tr.random.IntN(4) > 0)
	case 12:
		tr.session(Config{}, func(d *desk) {
			d.ok(d.Sync(d.Context()))
			changed, err := d.Ack(d.View(), model.Ranges{model.Everything}, "", len(tr.acked) > 0)
			d.ok(err)
			if undone := len(tr.acked) > 0; undone {
				changed = nil
			}
			tr.acked = changed
		})
	}
}

func (tr *trial) receiver() string {
	if tr.app == nil {
		return tr.store
	}
	return "http://127.0.0.1/production"
}

// send applies some choice of events to a target.
func (tr *trial) send(url string, markedAsReceiver bool) {
	tr.observe()
	tr.session(Config{}, func(d *desk) {
		handler := newApplication(rightly)
		if url == tr.receiver() {
			handler = tr.app
		}
		target := d.reach(url, handler)
		target.Receiver = markedAsReceiver
		job := Job{AcceptGap: true}
		if text := pick(tr, "is:at-risk", "is:at-risk", "is:at-risk since:10m", "type:rates since:1h", "status:dead", ""); text != "" {
			job.Query = d.query(text)
		} else if target.Webhook() {
			job.After = new(tr.random.Int64N(tr.doorloom.Head() + 1))
		}
		_, err := d.Apply(d.Context(), target, job)
		d.ok(err)
	})
}

// look judges the feed as someone would, and checks the verdict against the truth.
func (tr *trial) look() {
	way := tr.random.IntN(5)
	tr.session(Config{Offline: way == 0, Follow: way == 1}, func(d *desk) {
		switch way {
		case 0:
		case 1:
			time.Sleep(12 * time.Second)
		case 2:
			_, err := d.QuickStatus(d.Context())
			d.ok(err)
		default:
			d.ok(d.Sync(d.Context()))
		}
		v := d.View()
		tr.observe()
		if v.Verdict.Level == health.OK && len(tr.acked) == 0 {
			tr.checkReceiver(v)
		}
		if way > 2 {
			tr.checkAlarmHasCause(v)
		}
	})
}

// newest maps each key to its newest event. Keys on nights that have passed are left out.
func (tr *trial) newest() map[string]sim.Row {
	newest := map[string]sim.Row{}
	for _, row := range tr.truth {
		for _, key := range keysOf(model.Decode(row.Envelope), model.Tonight(tr.now())) {
			if row.Status != "superseded" && row.Sequence > newest[key].Sequence {
				newest[key] = row
			}
		}
	}
	return newest
}

// holds gives the sequence that the receiver has for each key.
func (tr *trial) holds() map[string]int64 {
	if tr.app != nil {
		return tr.app.values
	}
	held := map[string]int64{}
	db, err := sql.Open("sqlite", "file:"+tr.store+"?mode=ro")
	tr.ok(err)
	defer func() { tr.ok(db.Close()) }()
	rows, err := db.Query(`SELECT property_id || type || night, sequence FROM loomwatch_nights
		UNION ALL SELECT CAST(booking_id AS TEXT), sequence FROM loomwatch_bookings
		UNION ALL SELECT property_id || type, sequence FROM loomwatch_properties`)
	if err != nil {
		return held // nothing has been applied
	}
	for rows.Next() {
		var key string
		var sequence int64
		tr.ok(rows.Scan(&key, &sequence))
		held[key] = sequence
	}
	tr.ok(rows.Err())
	return held
}

func (tr *trial) checkReceiver(v *View) {
	tr.calm++
	holds := tr.holds()
	for key, row := range tr.newest() {
		e := model.Decode(row.Envelope)
		passed := e.Type == model.Booking && e.Nights.Last() < model.Tonight(tr.now())
		overdue := row.Status != "delivered" && tr.now().Sub(e.At.Time()) > v.Limits.Warn+statusLag
		expiredUnread := row.Sequence < tr.doorloom.Floor() && !tr.read.Contains(row.Sequence)
		if overdue && !passed && !expiredUnread && holds[key] != row.Sequence {
			tr.Fatalf("%s event %d is the newest for %s, where the receiver has %d; the verdict is %+v",
				row.Status, row.Sequence, key, holds[key], v.Verdict)
		}
	}
}

// checkAlarmHasCause holds each event at risk, and a refusal, against the truth.
func (tr *trial) checkAlarmHasCause(v *View) {
	var newest []int64
	for _, row := range tr.newest() {
		newest = append(newest, row.Sequence)
	}
	for _, x := range v.Risk.AtRisk {
		// What became of an event after it expired, or of one that was never read, can't be known.
		unknowable := x.Expired || len(v.Gaps.Within(model.Above(x.Sequence))) > 0
		if tr.acked.Contains(x.Sequence) || !unknowable && (tr.truth[x.Sequence].Status == "delivered" || !slices.Contains(newest, x.Sequence)) {
			tr.Fatalf("event %d is clear, and still at risk: %+v", x.Sequence, v.Verdict)
		}
	}
	if !v.Verdict.Has(health.EndpointRefusing) {
		return
	}
	began := model.StampOf(v.Now.Add(-v.Outage.Age))
	for _, row := range tr.doorloom.Rows() {
		if model.ParseStamp(row.DeliveredAt) > began {
			tr.Fatalf("event %d was delivered at %s, during: %+v", row.Sequence, row.DeliveredAt, v.Verdict)
		}
	}
}

// endEveryAlarm mends the endpoint, and then supplies the evidence that the receiver allows.
func (tr *trial) endEveryAlarm() {
	tr.doorloom.SetEndpoint(sim.Healthy)
	tr.doorloom.Emit(3)
	time.Sleep(20 * time.Minute)
	tr.observe()
	tr.session(Config{}, func(d *desk) {
		target := d.reach(tr.receiver(), tr.app)
		target.Receiver = true
		_, err := d.Apply(d.Context(), target, Job{Query: d.query("is:at-risk")})
		d.ok(err)
		d.ok(d.Sync(d.Context()))
		v := d.View()
		d.same("worse than a warning", v.Verdict.Level > health.Warning, false)
		resent, err := d.Search(d.Context(), d.query("is:resent"), nil)
		d.ok(err)
		_, err = d.Ack(v, resent.Ranges().Plus(v.NewGaps...), "", false)
		d.ok(err)
		if v = d.View(); v.Verdict.Level != health.OK {
			d.Fatalf("the alarm goes on: %+v", v.Verdict)
		}
		for _, incident := range v.Incidents(0, v.AsOf) {
			d.same("an incident that lasts", incident.End == 0, false)
		}
	})
	tr.Logf("%d OK verdicts checked", tr.calm)
}

package monitor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/state"
)

var verifySeeds = flag.Int("verify-seeds", 4, "how many seeds each receiver of TestVerifyFindsExactlyTheWrongValues runs")

// bug is an ordinary way for a receiver to lose data while it answers 200.
type bug string

const (
	noBug           bug = "none"
	deadWorker      bug = "a dead queue worker"
	exclusiveWindow bug = "window.to read as exclusive"
	oneSequence     bug = "one sequence per property"
	scribbles       bug = "another program writes prices"
)

var verifiedFields = []string{"available_units", "is_blocked", "base_price", "min_nights", "stop_sell"}

type nightKey struct {
	property int64
	night    string
}

// pms is a receiver with a table of nights.
type pms struct {
	bug      bug
	rows     map[nightKey]map[string]string
	setBy    map[nightKey]map[string]int64
	newest   map[int64]int64
	taken    map[int64]bool
	sleeping bool
}

func newPMS(b bug) *pms {
	return &pms{bug: b, rows: map[nightKey]map[string]string{}, setBy: map[nightKey]map[string]int64{},
		newest: map[int64]int64{}, taken: map[int64]bool{}}
}

func (p *pms) take(row sim.Row) {
	var e struct {
		Data struct{ Dates []map[string]json.RawMessage }
	}
	if !bytes.Contains(row.Envelope, []byte(`"dates"`)) || json.Unmarshal(row.Envelope, &e) != nil {
		return
	}
	if p.sleeping || p.bug == oneSequence && row.Sequence < p.newest[row.Property] {
		return
	}
	p.newest[row.Property] = max(p.newest[row.Property], row.Sequence)
	if p.bug == exclusiveWindow {
		e.Data.Dates = e.Data.Dates[:len(e.Data.Dates)-1]
	}
	for _, entry := range e.Data.Dates {
		key := nightKey{row.Property, strings.Trim(string(entry["date"]), `"`)}
		if p.rows[key] == nil {
			p.rows[key], p.setBy[key] = map[string]string{}, map[string]int64{}
		}
		for _, field := range verifiedFields {
			if value, given := entry[field]; given && row.Sequence >= p.setBy[key][field] {
				p.rows[key][field], p.setBy[key][field] = string(value), row.Sequence
			}
		}
	}
}

// catchUp takes the events that Doorloom has delivered by then, in that order.
func (p *pms) catchUp(rows []sim.Row, by time.Time) {
	slices.SortStableFunc(rows, func(a, b sim.Row) int { return cmp.Compare(a.DeliveredAt, b.DeliveredAt) })
	for _, row := range rows {
		if row.Status == "delivered" && !p.taken[row.Sequence] && !model.ParseStamp(row.DeliveredAt).Time().After(by) {
			p.taken[row.Sequence] = true
			p.take(row)
		}
	}
}

// RoundTrip takes a re-send.
func (p *pms) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	e := model.Decode(body)
	p.take(sim.Row{Sequence: e.Sequence, Property: e.Property, Envelope: body})
	return httptest.NewRecorder().Result(), err
}

// csv spells its values as a database would: prices with decimals, and flags as digits.
func (p *pms) csv() string {
	lines := []string{"Property_ID,night," + strings.Join(verifiedFields, ",")}
	for key, row := range p.rows {
		line := fmt.Sprint(key.property, ",", key.night)
		for _, field := range verifiedFields {
			value := strings.NewReplacer("true", "1", "false", "0", "null", "").Replace(row[field])
			if field == "base_price" && value != "" {
				value += ".00"
			}
			line += "," + value
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// wrongValues compares the receiver with one that has had every event, as "property night field".
func (p *pms) wrongValues(rows []sim.Row) (wrong []string) {
	right, last := newPMS(noBug), map[int64]string{}
	for _, row := range rows {
		if row.Status != "superseded" {
			right.take(row)
		}
	}
	for key := range p.rows {
		last[key.property] = max(last[key.property], key.night)
	}
	for key, row := range right.rows {
		for field, value := range row {
			found, present := p.rows[key][field]
			absentRow := p.rows[key] == nil
			if key.night >= model.Tonight(time.Now()).String() && key.night <= last[key.property] &&
				(absentRow || found != value && (present || value != "null")) {
				wrong = append(wrong, fmt.Sprint(key.property, " ", key.night, " ", field))
			}
		}
	}
	slices.Sort(wrong)
	return wrong
}

// verifying opens a monitor whose receiver is the pms, as it is at each call of export.
func (d *desk) verifying(p *pms, c Config) (_ *desk, export func()) {
	export = func() { d.write("nights.csv", p.csv()) }
	export()
	c.Receiver, c.Limits.Quiet, c.Verify.Nights, c.HandlerTransport = true, health.NeverQuiet, "file:"+filepath.Join(d.dir, "nights.csv"), p
	return d.open(c), export
}

func (d *desk) verify(typed string) *Verified {
	d.Helper()
	result, err := d.Verify(d.Context(), d.query(typed))
	d.ok(err)
	return result
}

// untilAfternoon waits for a time at which tonight is also today in India.
func untilAfternoon() {
	for time.Now().In(model.Kolkata).Hour() != 14 {
		time.Sleep(time.Hour)
	}
}

// suffer takes a receiver through days of traffic, a pause of its own and a type's outage.
func (d *desk) suffer(p *pms, random *rand.Rand) {
	step := func(events int, wait time.Duration) {
		d.doorloom.Emit(events)
		time.Sleep(wait)
		p.catchUp(d.doorloom.Rows(), time.Now())
	}
	step(50, time.Hour)
	p.sleeping = p.bug == deadWorker
	step(40, time.Hour)
	p.sleeping = false
	d.doorloom.SetEndpoint(sim.OneType)
	step(60, 5*time.Minute)
	d.doorloom.SetEndpoint(sim.Healthy)
	step(30, time.Hour)
	untilAfternoon()
	step(0, 0)
	for _, key := range slices.SortedFunc(maps.Keys(p.rows),
		func(a, b nightKey) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		if p.bug == scribbles && p.rows[key]["base_price"] != "" && random.IntN(20) == 0 {
			p.rows[key]["base_price"] = "7"
		}
	}
}

func TestVerifyFindsExactlyTheWrongValues(t *testing.T) {
	for b, pattern := range map[bug]state.PatternKind{
		noBug: 0, deadWorker: state.OnePeriod, exclusiveWindow: state.LastNight, oneSequence: state.LaterAccepted, scribbles: state.OneType,
	} {
		for seed := range uint64(*verifySeeds) {
			t.Run(fmt.Sprint(b, " ", seed), func(t *testing.T) {
				story(t, sim.Config{Seed: seed + 1, Events: 500, Properties: 5, Span: 48 * time.Hour}, func(d *desk) {
					p := newPMS(b)
					d.suffer(p, rand.New(rand.NewPCG(seed, 4)))
					d, _ = d.verifying(p, Config{})
					result := d.verify("")
					var got []string
					drifted := 0
					for _, found := range result.Differences {
						got = append(got, fmt.Sprint(found.Key.Property, " ", found.Key.Night, " ", found.Key.Field))
						d.checkKind(p, found)
						if found.Kind != model.NotDelivered {
							drifted++
						}
					}
					slices.Sort(got)
					d.same("wrong values", got, p.wrongValues(d.doorloom.Rows()))
					d.same("any drift", drifted > 0, b != noBug)
					d.same("the verdict has it", d.View().Verdict.Has(health.Drifted), b != noBug)
					named := slices.ContainsFunc(result.Patterns, func(p state.Pattern) bool { return p.Kind == pattern })
					if drifted >= 3 && !named {
						d.Fatalf("%d differences have the patterns %+v", drifted, result.Patterns)
					}
				})
			})
		}
	}
}

func (d *desk) checkKind(p *pms, found model.Difference) {
	d.Helper()
	key := nightKey{found.Key.Property, found.Key.Night.String()}
	value := p.rows[key][found.Key.Field]
	want := model.NotApplied
	switch {
	case value == "7":
		want = model.Wrong
	case found.Status != model.Delivered:
		want = model.NotDelivered
	case p.setBy[key][found.Key.Field] == 0 && found.FoundIn == 0:
		want = model.Missing
	}
	if found.Kind != want || want == model.NotApplied && found.FoundIn < p.setBy[key][found.Key.Field] {
		d.Fatalf("want %s, from event %d: %+v", want, p.setBy[key][found.Key.Field], found)
	}
}

func TestACorrectReceiverNeverDiffersUnderLiveTraffic(t *testing.T) {
	story(t, sim.Config{Events: 400, Properties: 3, Span: time.Hour, Rate: 2}, func(d *desk) {
		p := newPMS(noBug)
		p.catchUp(d.doorloom.Rows(), time.Now())
		d, export := d.verifying(p, Config{})
		var undecided int64
		for range 25 {
			time.Sleep(37 * time.Second)
			p.catchUp(d.doorloom.Rows(), time.Now().Add(-time.Minute)) // its queue is a minute long
			export()
			result := d.verify("")
			for _, found := range result.Differences {
				d.same("the kind of a difference", found.Kind, model.NotDelivered)
			}
			undecided += result.Skipped[state.Undecided].Values
		}
		d.same("some were undecided", undecided > 0, true)
	})
}

var smallFeed = sim.Config{Events: 500, Properties: 5, Span: 48 * time.Hour}

func TestDriftLastsUntilItIsMendedAcknowledgedOrOver(t *testing.T) {
	story(t, smallFeed, func(d *desk) {
		p := newPMS(deadWorker)
		d.suffer(p, nil)
		d, export := d.verifying(p, Config{Targets: []string{production}})
		d.verify("")
		v := d.View()
		drift := v.Drift

		other := drift.Properties[0]
		d.verify(fmt.Sprint("property:", other))
		d.same("after a verify of one property", len(d.View().Drift.Differences), len(drift.Differences))

		_, err := d.Ack(v, drift.Sequences, "", false)
		d.ok(err)
		time.Sleep(time.Minute)
		d.verify("")
		d.same("acknowledged", d.View().Verdict.Has(health.Drifted), false)
		_, err = d.Ack(d.View(), drift.Sequences, "", true)
		d.ok(err)

		// A re-send that is still in the receiver's queue ends nothing.
		target, err := d.Target(production)
		d.ok(err)
		before := d.View()
		sent := d.send(target, Job{Query: d.query("is:drifted")})
		d.same("differences while the re-send is recent", len(d.verify("").Differences), len(drift.Differences))
		d.same("after the re-send", d.View().Drift.Sequences, drift.Sequences)
		time.AfterFunc(20*time.Second, export)
		repair, err := d.ProveRepair(d.Context(), before, sent.Accepted)
		d.ok(err)
		d.same("mended and left", []int{repair.Mended, repair.Left}, []int{len(drift.Differences), 0})
		d.same("after the repair", d.View().Verdict.Has(health.Drifted), false)

		d.same("once the nights have passed", len(health.JudgeDrift(v.Differences, time.Now().AddDate(2, 0, 0)).Differences), 0)
	})
}

func TestARepairCountsWhatAnotherVerifySawMendedFirst(t *testing.T) {
	story(t, smallFeed, func(d *desk) {
		p := newPMS(deadWorker)
		d.suffer(p, nil)
		d, export := d.verifying(p, Config{Targets: []string{production}})
		d.verify("")
		target, err := d.Target(production)
		d.ok(err)
		before := d.View()
		sent := d.send(target, Job{Query: d.query("is:drifted")})
		export()
		d.verify("")
		repair, err := d.ProveRepair(d.Context(), before, sent.Accepted)
		d.ok(err)
		d.same("mended and unchecked", []int{repair.Mended, repair.Unchecked}, []int{len(before.Drift.Differences), 0})
	})
}

func TestAHandlerThatDropsAReSendIsFoundOut(t *testing.T) {
	story(t, smallFeed, func(d *desk) {
		p := newPMS(oneSequence)
		d.suffer(p, nil)
		d, _ = d.verifying(p, Config{Targets: []string{production}})
		d.verify("")
		target, err := d.Target(production)
		d.ok(err)
		before, began := d.View(), time.Now()
		repair, err := d.ProveRepair(d.Context(), before, d.send(target, Job{Query: d.query("is:drifted")}).Accepted)
		d.ok(err)
		d.same("mended and left", []int{repair.Mended, repair.Left}, []int{0, len(before.Drift.Differences)})
		d.same("waited the warning age", time.Since(began).Truncate(time.Minute), 2*time.Minute)
	})
}

func TestASourceThatKeepsFailingIsNeverOK(t *testing.T) {
	story(t, smallFeed, func(d *desk) {
		p := newPMS(noBug)
		p.catchUp(d.doorloom.Rows(), time.Now())
		d, export := d.verifying(p, Config{Follow: true, Verify: VerifyConfig{Every: time.Hour}})
		d.says(d.until(time.Minute, "a verify", func(v *View) bool { return v.Snapshot.Verification != nil }), "last verified")
		d.write("nights.csv", "property_id,night,base_price\n")
		d.until(time.Hour+time.Minute, "a failure", verdict(health.Unknown, health.VerifyFailed))
		export()
		d.until(time.Minute, "calm", healthy)
	})
}

func TestAnOfflineViewerDoesNotVerifyOnASchedule(t *testing.T) {
	story(t, smallFeed, func(d *desk) {
		d = d.follow(Config{})
		unreadable := VerifyConfig{Nights: "file:" + filepath.Join(d.dir, "absent.csv"), Every: time.Second}
		d.open(Config{Offline: true, Follow: true, Receiver: true, Verify: unreadable})
		d.stays(time.Minute, "unverified", func(v *View) bool { return v.Snapshot.Verification == nil })
	})
}

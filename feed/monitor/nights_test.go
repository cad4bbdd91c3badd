package monitor

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/state"
	"loomwatch/ui/text"
)

var nightSeeds = flag.Int("night-seeds", 6, "how many seeds TestNightsAgreeWithANaiveReference runs")

// plainEvent is an envelope as encoding/json reads it, with its row.
type plainEvent struct {
	Sequence   int64
	Type       string
	OccurredAt time.Time `json:"occurred_at"`
	Property   struct {
		ID     int64 `json:"doorloom_id"`
		Master int64 `json:"master_property_id"`
	}
	Data struct {
		Dates    []json.RawMessage
		ID       int64
		Status   string
		CheckIn  string `json:"check_in"`
		CheckOut string `json:"check_out"`
		Guest    struct{ Name string }
	}
	row sim.Row
}

type plainEntry struct {
	Date     string
	Price    *float64 `json:"base_price"`
	Free     *int     `json:"available_units"`
	Total    *int     `json:"total_units"`
	Blocked  bool     `json:"is_blocked"`
	StopSell *bool    `json:"stop_sell"`
}

func entryOf(raw json.RawMessage) (e plainEntry) {
	_ = json.Unmarshal(raw, &e) // nil leaves everything unknown
	return e
}

func (e plainEvent) stay() (nights []string) {
	for day, _ := time.Parse(time.DateOnly, e.Data.CheckIn); day.Format(time.DateOnly) < e.Data.CheckOut; day = day.AddDate(0, 0, 1) {
		nights = append(nights, day.Format(time.DateOnly))
	}
	return nights
}

func (e plainEvent) taken() []string {
	if e.Data.Status == "cancelled" {
		return nil
	}
	return e.stay()
}

// plainNight is a line of the nights command's JSON.
type plainNight struct {
	Property                          int64 `json:"property_id"`
	Night                             string
	Availability, Rates, Restrictions *plainValue
	Stays                             []int64
	Former                            []int64       `json:"former_stays"`
	Undelivered                       []plainChange `json:"undelivered_bookings"`

	guests []string
	clash  bool
}

// plainChange is a booking's newest event, which was not accepted.
type plainChange struct {
	ID, Sequence int64
	Status       string
	Accepted     *plainValue
}

type plainValue struct {
	Sequence int64
	Status   string
	Data     json.RawMessage
	Accepted *plainValue
}

func (v *plainValue) entry() plainEntry {
	if v == nil {
		return plainEntry{}
	}
	return entryOf(v.Data)
}

// naiveNights replays every event in order. The zero time is the present.
func naiveNights(events []plainEvent, at time.Time) map[string]*plainNight {
	nights := map[string]*plainNight{}
	night := func(property int64, date string) *plainNight {
		key := fmt.Sprint(property, " ", date)
		if nights[key] == nil {
			nights[key] = &plainNight{Property: property, Night: date, Stays: []int64{}, Former: []int64{}, Undelivered: []plainChange{}}
		}
		return nights[key]
	}
	bookings, masters := map[int64]plainEvent{}, map[int64]int64{}
	received, statuses := map[int64]plainEvent{}, map[int64]string{}
	for _, e := range events {
		if at.IsZero() && e.row.Status == "superseded" || !at.IsZero() && e.OccurredAt.After(at) {
			continue
		}
		deliveredAt, _ := time.Parse(time.RFC3339, e.row.DeliveredAt)
		accepted, status := e.row.Status == "delivered" && (at.IsZero() || !deliveredAt.After(at)), e.row.Status
		if !at.IsZero() && !accepted {
			status = ""
		}
		masters[e.Property.ID] = e.Property.Master
		if e.Type == "booking.changed" {
			bookings[e.Data.ID], statuses[e.Data.ID] = e, status
			if accepted {
				received[e.Data.ID] = e
			}
		}
		for _, raw := range e.Data.Dates {
			n := night(e.Property.ID, entryOf(raw).Date)
			cell := map[string]**plainValue{"availability.changed": &n.Availability, "rates.changed": &n.Rates, "restrictions.changed": &n.Restrictions}[e.Type]
			next := &plainValue{Sequence: e.Sequence, Status: status, Data: raw}
			if accepted {
				next.Accepted = &plainValue{Sequence: e.Sequence, Data: raw}
			} else if *cell != nil {
				next.Accepted = (*cell).Accepted
			}
			*cell = next
		}
	}
	for _, e := range events {
		if e.Type != "booking.changed" || bookings[e.Data.ID].Sequence != e.Sequence {
			continue
		}
		var touched []*plainNight
		for _, date := range e.taken() {
			n := night(e.Property.ID, date)
			n.Stays, n.guests, touched = append(n.Stays, e.Data.ID), append(n.guests, e.Data.Guest.Name), append(touched, n)
		}
		old, reached := received[e.Data.ID]
		if old.Sequence == e.Sequence {
			continue
		}
		for _, date := range old.taken() {
			if n := night(old.Property.ID, date); !slices.Contains(touched, n) {
				n.Former, touched = append(n.Former, e.Data.ID), append(touched, n)
			}
		}
		change := plainChange{ID: e.Data.ID, Sequence: e.Sequence, Status: statuses[e.Data.ID]}
		if reached {
			change.Accepted = &plainValue{Sequence: old.Sequence}
		}
		for _, n := range touched {
			n.Undelivered = append(n.Undelivered, change)
		}
	}
	for _, n := range nights {
		head := nights[fmt.Sprint(masters[n.Property], " ", n.Night)]
		if head != nil && head != n && len(head.Stays) > 0 && len(n.Stays) > 0 {
			head.clash, n.clash = true, true
		}
	}
	return nights
}

// naiveTerms says, for each term, whether a night meets it, and whether that is known.
var naiveTerms = map[string]func(*plainNight) (holds, known bool){
	"price<6,000": func(n *plainNight) (bool, bool) {
		price := n.Rates.entry().Price
		return price != nil && *price < 6000, price != nil
	},
	"free != 1": func(n *plainNight) (bool, bool) {
		free := n.Availability.entry().Free
		return free != nil && *free != 1, free != nil
	},
	"stop_sell=false": func(n *plainNight) (bool, bool) {
		stop := n.Restrictions.entry().StopSell
		return stop != nil && !*stop, stop != nil
	},
	"is:closed": func(n *plainNight) (bool, bool) {
		units, stop := n.Availability.entry(), n.Restrictions.entry().StopSell
		closed := units.Blocked || units.Free != nil && *units.Free == 0 || stop != nil && *stop
		return closed, closed || units.Free != nil && stop != nil
	},
	"is:double-booked": func(n *plainNight) (bool, bool) {
		total := n.Availability.entry().Total
		return n.clash || total != nil && len(n.Stays) > *total, n.clash || total != nil || len(n.Stays) < 2
	},
	"guest:ar": func(n *plainNight) (bool, bool) {
		return strings.Contains(strings.ToLower(strings.Join(n.guests, "|")), "ar"), true
	},
}

// troubledFeed leaves superseded, dead, late and failed events behind.
func (d *desk) troubledFeed(random *rand.Rand) (events []plainEvent) {
	for range 6 {
		d.doorloom.SetEndpoint([]sim.Endpoint{sim.Healthy, sim.Refusing, sim.OneType}[random.IntN(3)])
		d.doorloom.Emit(random.IntN(150))
		time.Sleep([]time.Duration{time.Minute, 20 * time.Minute, 14 * time.Hour}[random.IntN(3)])
	}
	for _, row := range d.doorloom.Rows() {
		e := plainEvent{row: row}
		if strings.Contains(string(row.Envelope), `"dates"`) || strings.Contains(string(row.Envelope), `"check_in"`) {
			d.ok(json.Unmarshal(row.Envelope, &e))
		} else {
			d.ok(json.Unmarshal(regexp.MustCompile(`,"data":.*`).ReplaceAll(row.Envelope, []byte("}")), &e))
		}
		events = append(events, e)
	}
	return events
}

func (d *desk) nights(typed string, at time.Time) (rows []plainNight, unknown int64) {
	d.Helper()
	found, err := d.FetchNights(d.Context(), NightQuestion{Query: d.query(typed), At: model.StampOf(at), Reading: state.Everything})
	d.ok(err)
	var out bytes.Buffer
	d.ok(text.NightWriter{Exporter: text.Exporter{Format: text.JSONL}, Grid: found.Grid}.Write(&out, found.All()))
	for line := range bytes.Lines(out.Bytes()) {
		var row plainNight
		d.ok(json.Unmarshal(line, &row))
		rows = append(rows, row)
	}
	d.same("count", found.Count, len(rows))
	counted, err := d.FetchNights(d.Context(), NightQuestion{Query: d.query(typed), At: model.StampOf(at), MatchesOnly: true})
	d.ok(err)
	d.same(typed+", only counted", []int64{int64(counted.Count), counted.Unknown}, []int64{int64(found.Count), found.Unknown})
	return rows, found.Unknown
}

func TestNightsAgreeWithANaiveReference(t *testing.T) {
	for seed := range uint64(*nightSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			story(t, sim.Config{Seed: seed + 1, Events: 900, Properties: 6, Span: 72 * time.Hour}, func(d *desk) {
				random := rand.New(rand.NewPCG(seed, 3))
				events := d.troubledFeed(random)
				d = d.open(Config{})
				d.ok(d.Sync(d.Context()))
				moments := []time.Time{{}}
				for range 3 {
					moments = append(moments, events[len(events)-1-random.IntN(len(events)/2)].OccurredAt)
				}
				for _, at := range moments {
					d.checkNights(naiveNights(events, at), at)
				}
				d.checkEventValues(events)
				d.checkStore()
			})
		})
	}
}

func (d *desk) checkNights(all map[string]*plainNight, at time.Time) {
	tonight := model.Tonight(cmp.Or(at, time.Now())).String()
	ordered := slices.SortedFunc(maps.Values(all), func(a, b *plainNight) int {
		return cmp.Or(cmp.Compare(a.Property, b.Property), cmp.Compare(a.Night, b.Night))
	})
	check := func(typed string, meets func(*plainNight) (holds, known bool)) {
		var want []plainNight
		var undecided int64
		for _, n := range ordered {
			switch holds, known := meets(n); {
			case n.Night < tonight:
			case !known:
				undecided++
			case holds:
				printed := *n
				printed.guests, printed.clash = nil, false
				want = append(want, printed)
			}
		}
		got, unknown := d.nights(typed, at)
		d.same(fmt.Sprintf("%q at %s: nights and unknown ones", typed, at), []int64{int64(len(got)), unknown}, []int64{int64(len(want)), undecided})
		for i := range got {
			d.same(typed, got[i], want[i])
		}
	}
	check("", func(*plainNight) (bool, bool) { return true, true })
	for typed, meets := range naiveTerms {
		check(typed, meets)
		d.nights(typed+" night:"+tonight+".."+(model.Tonight(time.Now())+90).String(), at)
		check("-"+typed, func(n *plainNight) (bool, bool) {
			holds, known := meets(n)
			return !holds, known
		})
	}
	if at.IsZero() {
		check("type:booking status:dead", func(n *plainNight) (bool, bool) {
			return slices.ContainsFunc(n.Undelivered, func(c plainChange) bool { return c.Status == "dead" }), true
		})
	}
	property := ordered[len(ordered)/2].Property
	check(fmt.Sprint("is:double-booked property:", property), func(n *plainNight) (bool, bool) {
		holds, known := naiveTerms["is:double-booked"](n)
		return holds && n.Property == property, known || n.Property != property
	})
}

// checkEventValues holds that an event matches by its own values on one of its nights.
func (d *desk) checkEventValues(events []plainEvent) {
	from := model.Tonight(time.Now().Add(30 * 24 * time.Hour)).String()
	present := naiveNights(events, time.Time{})
	for typed, matches := range map[string]func(plainEvent) bool{
		"price>=6000 night:" + from + "..": func(e plainEvent) bool {
			return slices.ContainsFunc(e.Data.Dates, func(raw json.RawMessage) bool {
				entry := entryOf(raw)
				return entry.Price != nil && *entry.Price >= 6000 && entry.Date >= from
			})
		},
		"price>0 free>=0": func(plainEvent) bool { return false },
		"-guest:ar": func(e plainEvent) bool {
			return e.Data.ID != 0 && !strings.Contains(strings.ToLower(e.Data.Guest.Name), "ar")
		},
		"type:booking is:double-booked": func(e plainEvent) bool {
			return e.Data.ID != 0 && slices.ContainsFunc(e.stay(), func(date string) bool {
				n := present[fmt.Sprint(e.Property.ID, " ", date)]
				holds, _ := naiveTerms["is:double-booked"](cmp.Or(n, new(plainNight)))
				return holds
			})
		},
	} {
		var want model.Ranges
		for _, e := range events {
			if e.row.Status != "superseded" && matches(e) {
				want = want.Extended(e.Sequence)
			}
		}
		found, err := d.Search(d.Context(), d.query(typed), nil)
		d.ok(err)
		d.same(typed, found.Ranges(), want)
	}
}

// checkStore holds every night against a store that apply has filled.
func (d *desk) checkStore() {
	path := filepath.Join(d.dir, "store.db")
	d.apply(path, Job{})
	db, err := sql.Open("sqlite", "file:"+path+"?mode=ro")
	d.ok(err)
	defer func() { d.ok(db.Close()) }()
	rows, _ := d.nights("night:1970-01-01..", time.Time{})
	values := 0
	for _, n := range rows {
		for i, value := range []*plainValue{n.Availability, n.Rates, n.Restrictions} {
			if value == nil {
				continue
			}
			stored := plainValue{Status: value.Status, Accepted: value.Accepted}
			d.ok(db.QueryRow(`SELECT sequence, data FROM loomwatch_nights WHERE property_id = ? AND type = ? AND night = ?`,
				n.Property, model.WindowTypes[i].String(), n.Night).Scan(&stored.Sequence, (*[]byte)(&stored.Data)))
			d.same("stored", stored, *value)
			values++
		}
	}
	var stored int
	d.ok(db.QueryRow(`SELECT COUNT(*) FROM loomwatch_nights`).Scan(&stored))
	d.same("values", values, stored)
}

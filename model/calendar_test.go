package model

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// last is the newest event that matches, or the zero event.
func (s story) last(match func(told) bool) told {
	for _, e := range slices.Backward(s.events) {
		if match(e) {
			return e
		}
	}
	return told{}
}

func (e told) on(property int64, n Night) bool { return e.property == property && e.nights.Contains(n) }

// setting and shown spell an event and its price alike, for comparison.
func (e told) setting() [2]int64 { return [2]int64{e.seq, int64(e.price)} }

func shown(s NightValue) [2]int64 {
	if s.Record == nil {
		return [2]int64{}
	}
	return [2]int64{s.Sequence, s.Entry.Object().Get("price").Int()}
}

func (s story) naiveStays(n Night) (stays []string) {
	takes := func(e told) bool { return e.on(902, n) && !e.cancelled }
	for _, e := range s.events {
		version := func(o told) bool { return o.kind == Booking && o.booking == e.booking && o.status != Superseded }
		if s.last(version) != e {
			continue
		}
		if seen := s.last(func(o told) bool { return version(o) && o.status == Delivered }); takes(e) || takes(seen) {
			stays = append(stays, fmt.Sprint(e.seq, !takes(e)))
		}
	}
	return stays
}

func TestTheCalendarShowsEachNightsNewestEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := stories(t)
		month := night(rapid.SampledFrom([]string{"2028-02-29", "2028-03-01"}).Draw(t, "month")).Month()
		c := must(NewCalendar(context.Background(), story.snapshot(), story, 902, month))
		same(t, "days", len(c.Days), month.Count)
		for i, day := range c.Days {
			n := month.First + Night(i)
			for column, kind := range WindowTypes {
				sets := func(e told) bool { return e.kind == kind && e.on(902, n) && e.status != Superseded }
				current, seen := story.last(sets), told{}
				if current.status != Delivered {
					seen = story.last(func(e told) bool { return sets(e) && e.status == Delivered })
				}
				same(t, "current on "+n.String(), shown(day.Cells[column].Current), current.setting())
				same(t, "seen on "+n.String(), shown(day.Cells[column].Seen), seen.setting())
			}
			var stays []string
			for _, stay := range day.Stays {
				stays = append(stays, fmt.Sprint(stay.Sequence, stay.Left))
			}
			same(t, "stays on "+n.String(), stays, story.naiveStays(n))
		}
	})
}

// previous is the event before e for its key on that night.
func (s story) previous(e told, n Night) told {
	key := e.keys()[0]
	if e.kind.Windowed() {
		key = e.keyOn(n)
	}
	return s.last(func(o told) bool { return o.seq < e.seq && slices.Contains(o.keys(), key) })
}

func TestANightsHistoryListsEveryEventThatTouchedOrLeftIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := stories(t)
		n := night("2028-02-21") + Night(rapid.IntRange(0, 12).Draw(t, "night"))
		properties := rapid.SampledFrom([][]int64{{902}, {902, 903}}).Draw(t, "properties")
		here := func(e told) bool { return slices.Contains(properties, e.property) && e.nights.Contains(n) }
		var got, want [][2]int64
		for _, e := range slices.Backward(story.events) {
			if here(e) || e.kind == Booking && here(story.previous(e, n)) {
				want = append(want, [2]int64{e.seq, story.previous(e, n).seq})
			}
		}
		for _, touch := range must(NightChanges(context.Background(), story, story.snapshot().NightHistory(properties, n), n)) {
			before, now := shown(touch.Before), shown(touch.NightValue)
			got = append(got, [2]int64{now[0], before[0]})
			if touch.Event.Type.Windowed() {
				same(t, "has changes", len(touch.Changes()) > 0, before[0] != 0 && before[1] != now[1])
			}
		}
		same(t, "events and their predecessors", got, want)
	})
}

func TestRevisionsCompareEachKeyWithItsPreviousEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := stories(t)
		e := rapid.SampledFrom(story.events).Draw(t, "event")
		var got, want []string
		for i := range e.keys() {
			before := story.previous(e, e.nights.First+Night(i))
			price := Change{}
			if before.price != e.price {
				price = Change{Field: "price", New: strconv.Itoa(e.price)}
				if before.seq != 0 {
					price.Old = strconv.Itoa(before.price)
				}
			}
			want = append(want, fmt.Sprint(before.seq, price))
		}
		for _, r := range must(Revisions(context.Background(), story.snapshot(), story, e.seq)) {
			price := Change{}
			if i := slices.IndexFunc(r.Changes, func(c Change) bool { return c.Field == "price" }); i >= 0 {
				price = r.Changes[i]
			}
			got = append(got, slices.Repeat([]string{fmt.Sprint(r.Against, price)}, max(r.Nights.Count, 1))...)
		}
		same(t, "price changes by key", got, want)
	})
}

func TestTheCatalogFollowsARenamedProperty(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := stories(t)
		mine := func(e told) bool { return e.property == 902 && e.kind != Ping }
		alias, former, mix := story.last(mine).alias, map[string]bool{}, Mix{}
		for _, e := range story.events {
			if mine(e) {
				mix[e.status]++
				former[e.alias] = true
			}
		}
		delete(former, alias)
		delete(former, "")
		p := NewCatalog(story.snapshot()).Get(902)
		same(t, "alias", p.Alias, alias)
		same(t, "former aliases", slices.Sorted(slices.Values(p.FormerAliases)), slices.Sorted(maps.Keys(former)))
		same(t, "events, open, dead", []int64{int64(p.Events), int64(p.Open), int64(p.Dead)}, []int64{mix.Total(), mix[Pending] + mix[Failed], mix[Dead]})
	})
}

func TestStripsPutATroubledPropertyBeforeABusyOne(t *testing.T) {
	a := assess(tell(7200,
		told{property: 903, status: Dead}, told{property: 904, status: Delivered},
		told{at: 7000, status: Delivered}, told{at: 7100, status: Delivered},
	).snapshot())
	strips := Strips(a, NewCatalog(a.Snapshot), StampOf(a.Now.Add(-time.Hour)), nights("2028-03-09", "2028-03-10"), 5)
	same(t, "strips", len(strips), 2)
	same(t, "order", []string{strips[0].Label(), strips[1].Label()}, []string{"VILLA-10", "VILLA-9"})
	same(t, "rates", strips[0].Nights[1], []*Header{nil, a.Undelivered[0].Header})
	same(t, "runs past the edge", strips[0].Beyond, [3]bool{false, true, false})
}

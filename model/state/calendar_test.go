package state

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/storytest"
)

func isOn(e storytest.Told, property int64, n model.Night) bool {
	return e.Property == property && e.Nights.Contains(n)
}

// settingOf and shown spell an event and its price alike, for comparison.
func settingOf(e storytest.Told) [2]int64 { return [2]int64{e.Seq, int64(e.Price)} }

func shown(s NightValue) [2]int64 {
	if s.Record == nil {
		return [2]int64{}
	}
	return [2]int64{s.Sequence, s.Entry.Object().Get("price").Int()}
}

func naiveStays(s storytest.Story, n model.Night) (stays []string) {
	takes := func(e storytest.Told) bool { return isOn(e, 902, n) && !e.Cancelled }
	for _, e := range s.Events {
		version := func(o storytest.Told) bool {
			return o.Kind == model.Booking && o.Booking == e.Booking && o.Status != model.Superseded
		}
		if s.Last(version) != e {
			continue
		}
		if seen := s.Last(func(o storytest.Told) bool { return version(o) && o.Status == model.Delivered }); takes(e) || takes(seen) {
			stays = append(stays, fmt.Sprint(e.Seq, !takes(e)))
		}
	}
	return stays
}

func TestTheCalendarShowsEachNightsNewestEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		month := storytest.NightOf(rapid.SampledFrom([]string{"2028-02-29", "2028-03-01"}).Draw(t, "month")).Month()
		c := expect.Must(NewCalendar(context.Background(), story.Snapshot(), story, 902, month, 0))
		expect.Same(t, "days", len(c.Days), month.Count)
		for i, day := range c.Days {
			n := month.First + model.Night(i)
			for column, kind := range model.WindowTypes {
				sets := func(e storytest.Told) bool { return e.Kind == kind && isOn(e, 902, n) && e.Status != model.Superseded }
				current, seen := story.Last(sets), storytest.Told{}
				if current.Status != model.Delivered {
					seen = story.Last(func(e storytest.Told) bool { return sets(e) && e.Status == model.Delivered })
				}
				expect.Same(t, "current on "+n.String(), shown(day.Cells[column].Current), settingOf(current))
				expect.Same(t, "seen on "+n.String(), shown(day.Cells[column].Seen), settingOf(seen))
			}
			var stays []string
			for _, stay := range day.Stays {
				stays = append(stays, fmt.Sprint(stay.Sequence, stay.Left))
			}
			expect.Same(t, "stays on "+n.String(), stays, naiveStays(story, n))
		}
	})
}

// previous is the event before e for its key on that night.
func previous(s storytest.Story, e storytest.Told, n model.Night) storytest.Told {
	key := e.Keys()[0]
	if e.Kind.Windowed() {
		key = e.KeyOn(n)
	}
	return s.Last(func(o storytest.Told) bool { return o.Seq < e.Seq && slices.Contains(o.Keys(), key) })
}

func TestANightsHistoryListsEveryEventThatTouchedOrLeftIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		n := storytest.NightOf("2028-02-21") + model.Night(rapid.IntRange(0, 12).Draw(t, "night"))
		properties := rapid.SampledFrom([][]int64{{902}, {902, 903}}).Draw(t, "properties")
		here := func(e storytest.Told) bool { return slices.Contains(properties, e.Property) && e.Nights.Contains(n) }
		var got, want [][2]int64
		for _, e := range slices.Backward(story.Events) {
			if here(e) || e.Kind == model.Booking && here(previous(story, e, n)) {
				want = append(want, [2]int64{e.Seq, previous(story, e, n).Seq})
			}
		}
		for _, touch := range expect.Must(NightChanges(context.Background(), story, NightHistory(story.Snapshot(), properties, n, 0), n)) {
			before, now := shown(touch.Before), shown(touch.NightValue)
			got = append(got, [2]int64{now[0], before[0]})
			if touch.Event.Type.Windowed() {
				expect.Same(t, "has changes", len(touch.Changes()) > 0, before[0] != 0 && before[1] != now[1])
			}
		}
		expect.Same(t, "events and their predecessors", got, want)
	})
}

func TestRevisionsCompareEachKeyWithItsPreviousEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		e := rapid.SampledFrom(story.Events).Draw(t, "event")
		var got, want []string
		for i := range e.Keys() {
			before := previous(story, e, e.Nights.First+model.Night(i))
			price := model.Change{}
			if before.Price != e.Price {
				price = model.Change{Field: "price", New: strconv.Itoa(e.Price)}
				if before.Seq != 0 {
					price.Old = strconv.Itoa(before.Price)
				}
			}
			want = append(want, fmt.Sprint(before.Seq, price))
		}
		for _, r := range expect.Must(NewDifference(context.Background(), story.Snapshot(), story, e.Seq)).Revisions() {
			price := model.Change{}
			if i := slices.IndexFunc(r.Changes, func(c model.Change) bool { return c.Field == "price" }); i >= 0 {
				price = r.Changes[i]
			}
			got = append(got, slices.Repeat([]string{fmt.Sprint(r.Against, price)}, max(r.Nights.Count, 1))...)
		}
		expect.Same(t, "price changes by key", got, want)
	})
}

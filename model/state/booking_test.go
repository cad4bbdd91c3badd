package state

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
	"loomwatch/model/storytest"
)

func TestABookingsStoryHasEveryStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		booking := story.Last(func(e storytest.Told) bool { return e.Kind == model.Booking }).Booking
		events := slices.DeleteFunc(slices.Clone(story.Events), func(e storytest.Told) bool { return e.Kind != model.Booking || e.Booking != booking })
		var want, got []string
		for i, e := range events {
			before := events[max(i-1, 0)]
			missed := e.Status != model.Delivered && e.Status != model.NoStatus
			later := slices.ContainsFunc(events[i+1:], func(o storytest.Told) bool { return o.Status == model.Delivered })
			want = append(want, fmt.Sprint(e.Seq, e.Property != before.Property, e.Nights != before.Nights,
				e.Cancelled && (i == 0 || !before.Cancelled), before.Cancelled && !e.Cancelled, missed, missed && later))
		}
		for _, s := range expect.Must(BookingStory(context.Background(), story.Snapshot(), story, index.BookingKey(fmt.Sprint(booking)))) {
			got = append(got, fmt.Sprint(s.Sequence, s.MovedTo.Property != 0, s.Stay.Count > 0, s.Cancelled, s.Reinstated, s.Missed, s.Overtaken))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q of\n%s", got, want, story)
		}
	})
}

// Stepping from moment to moment must skip nothing that a calendar would show of a
// night's values, or of the stays that Doorloom had put there.
func TestANightChangesOnlyAtItsMoments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		s := story.Snapshot()
		night := rapid.SampledFrom(append(story.Events, storytest.Told{})).Draw(t, "event").Nights.First
		shownAt := func(at model.Stamp) (shown string) {
			day := expect.Must(NewCalendar(context.Background(), s, story, 902, model.Span{First: night, Count: 1}, at)).Days[0]
			for _, cell := range day.Cells {
				shown += fmt.Sprint(sequenceOf(cell.Current), cell.Waiting, sequenceOf(cell.Seen), ";")
			}
			for _, stay := range day.Stays {
				if !stay.Left {
					shown += fmt.Sprint(stay.Sequence, stay.Waiting, ";")
				}
			}
			return shown
		}
		moments := Moments(s, 902, night)
		for _, e := range story.Events {
			for _, at := range []model.Stamp{storytest.Stamp(e.At), storytest.Stamp(e.At + e.Delay)} {
				if !slices.Contains(moments, at) && shownAt(at) != shownAt(at-1) {
					t.Fatalf("%s changed at %d, which is not among %v of\n%s", night, at, moments, story)
				}
			}
		}
	})
}

func sequenceOf(v NightValue) int64 { return shown(v)[0] }

package health

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
	"loomwatch/model/storytest"
)

// mostlyDelivered draws a story in many blocks, of which the walks can skip some.
func mostlyDelivered(t *rapid.T) storytest.Story {
	story := storytest.Stories(t).Spread(t)
	for i := range story.Events {
		if e := &story.Events[i]; e.Status.Undelivered() && rapid.IntRange(0, 2).Draw(t, "luck") > 0 {
			e.Status = model.Delivered
		}
	}
	return story
}

func TestSkippingBlocksChangesNoFinding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := mostlyDelivered(t)
		evidence := Evidence{Acknowledged: story.Some(t, "acknowledged"), Resent: story.Some(t, "re-sent")}
		var got []exposed
		for _, x := range FindUndelivered(story.Snapshot(), evidence, storytest.Stamp(story.Now)) {
			got = append(got, flattened(&x))
		}
		expect.Same(t, "exposures", got, naiveUndelivered(story, evidence))
	})
}

func TestSkippingBlocksChangesNoBacklog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := mostlyDelivered(t)
		const step = 20
		count, backlog := rapid.IntRange(1, 30).Draw(t, "buckets"), naiveBacklog(story)
		for i, b := range NewTimeline(story.Snapshot(), storytest.Stamp(story.Now+1), step*time.Second, count).Buckets {
			from := story.Now + 1 - (count-i)*step
			expect.Same(t, "backlog", b.Backlog, backlog(from, from+step))
		}
	})
}

func TestSkippingBlocksChangesNoDate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t).Spread(t)
		for i := range story.Events {
			story.Events[i].At += rapid.SampledFrom([]int{0, 0, 200, -200, 1e6}).Draw(t, "error")
		}
		s, present, chosen := story.Snapshot(), storytest.Stamp(story.Now), story.Some(t, "chosen")
		got, want := map[int64]model.Stamp{}, map[int64]model.Stamp{}
		for e, at := range datedBackward(s, 1, present) {
			if chosen.Contains(e.Sequence) {
				want[e.Sequence] = at
			}
		}
		for e, at := range datedAmong(s, present, func(b *index.Block) (marks index.Bits) {
			for _, part := range s.Only(chosen.Within(index.BlockRange(b.Number))).Parts() {
				marks = part.Bits
			}
			return marks
		}) {
			got[e.Sequence] = at
		}
		expect.Same(t, "times", got, want)
	})
}

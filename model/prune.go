package model

import (
	"slices"
	"time"
)

// Prunable is the sequences from before the cutoff that may be dropped, and the
// number of events from then that must stay. Unless forced, open and at-risk
// events stay, with the earlier events that give their age. So do the later
// events that overlap any of these: without those, they would seem to be the
// newest for keys that are in fact sound.
func (s *Snapshot) Prunable(cutoff, now time.Time, force bool) (drop Ranges, kept int) {
	old := Nothing
	for e := range s.Entries(Everything) {
		if e.At != 0 && !e.At.Time().Before(cutoff) {
			break
		}
		if e.At != 0 {
			old.To = e.Sequence
		}
	}
	drop = RangesOf(old).Minus(s.Gaps())
	if force {
		return drop, 0
	}
	stale := map[Stream][]*Exposure{}
	for _, x := range s.JudgeRisk(s.Exposures(s.Cleared()), now, 0).AtRisk {
		stream := s.Keys(x.Entry).Stream
		stale[stream] = append(stale[stream], x)
	}
	needed := s.Select(old, func(e Entry) bool {
		if e.Status == Delivered || s.IsOpen(e) {
			return s.IsOpen(e)
		}
		k := s.Keys(e)
		return slices.ContainsFunc(stale[k.Stream], func(x *Exposure) bool {
			return (e.At == 0 || e.At >= x.Since) && k.Overlaps(s.Keys(x.Entry))
		})
	})
	keep := s.withLaterOverlaps(needed, true).Within(old)
	return drop.Minus(keep.Ranges()), keep.Len()
}

package model

import "time"

// Prunable is the sequences from before the cutoff that may be dropped, and the
// number of events from then that must stay. Unless forced, open and at-risk
// events stay, and so do the later events that overlap them: without those, they
// would seem to be the newest for keys that are in fact sound.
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
	atRisk := s.JudgeRisk(s.Exposures(s.Cleared()), now, 0).Sequences
	needed := s.Select(old, func(e Entry) bool { return s.IsOpen(e) || atRisk.Contains(e.Sequence) })
	keep := s.WithLaterOverlaps(needed).Within(old)
	return drop.Minus(keep.Ranges()), keep.Len()
}

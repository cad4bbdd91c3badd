package state

import (
	"cmp"
	"math"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// PatternKind is something that differences can have in common.
type PatternKind uint8

// The kinds of pattern.
const (
	OneEvent      PatternKind = iota // they come from one event
	OnePeriod                        // their events were accepted in one stretch of time
	OneType                          // though other types were compared
	OneProperty                      // though others were compared
	LastNight                        // each is the last night of its event's window
	LaterAccepted                    // a later event of the property was accepted first
)

// Pattern is what nearly all differences have in common. Those that are only
// undelivered need no explaining, and are left out.
type Pattern struct {
	Kind      PatternKind
	Count, Of int
	Example   model.Difference // for its event, type or property
	From, To  model.Stamp      // of OnePeriod
}

const fewestForAPattern = 3

// suspect is a difference with its event.
type suspect struct {
	*model.Difference
	event index.Entry
}

func nearlyAll(count, of int) bool { return 10*count >= 9*of }

func findPatterns(s *index.Snapshot, differences []model.Difference, compared []index.Entry) (patterns []Pattern) {
	var suspects []suspect
	for i := range differences {
		if e, held := s.Find(differences[i].Sequence); held && differences[i].Kind != model.NotDelivered {
			suspects = append(suspects, suspect{&differences[i], e})
		}
	}
	if len(suspects) < fewestForAPattern {
		return nil
	}
	slices.SortFunc(compared, func(a, b index.Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	compared = slices.Compact(compared)
	// A trait explains nothing if nearly all that was compared has it too.
	add := func(p Pattern, trait func(index.Entry) bool) {
		p.Of = len(suspects)
		if nearlyAll(p.Count, p.Of) && (trait == nil || !nearlyAll(countFunc(compared, trait), len(compared))) {
			patterns = append(patterns, p)
		}
	}
	event := commonest(OneEvent, suspects, func(x suspect) int64 { return x.Sequence })
	add(event, nil)
	lastNight := func(x suspect) bool { return x.Key.OfNight() && x.Key.Night == x.event.Nights().Last() }
	if slices.ContainsFunc(suspects, func(x suspect) bool { return lastNight(x) && x.event.Count > 1 }) {
		add(Pattern{Kind: LastNight, Count: countFunc(suspects, lastNight)}, nil)
	}
	overtaken := overtakenEvents(s, suspects)
	add(Pattern{Kind: LaterAccepted, Count: countFunc(suspects, func(x suspect) bool { return overtaken[x.Sequence] })}, nil)
	if nearlyAll(event.Count, len(suspects)) {
		return patterns
	}
	if period, found := findPeriod(suspects, compared); found {
		add(period, func(e index.Entry) bool { return acceptedWithin(e, period) })
	}
	kind := commonest(OneType, suspects, func(x suspect) int64 { return int64(x.Type) })
	add(kind, func(e index.Entry) bool { return e.Type == kind.Example.Type })
	property := commonest(OneProperty, suspects, func(x suspect) int64 { return x.PropertyID })
	add(property, func(e index.Entry) bool { return s.PropertyOf(e.Header) == property.Example.PropertyID })
	return patterns
}

func countFunc[T any](all []T, match func(T) bool) (n int) {
	for _, x := range all {
		if match(x) {
			n++
		}
	}
	return n
}

func commonest(kind PatternKind, suspects []suspect, trait func(suspect) int64) Pattern {
	p, counts := Pattern{Kind: kind}, map[int64]int{}
	for _, x := range suspects {
		counts[trait(x)]++
		if n := counts[trait(x)]; n > p.Count {
			p.Count, p.Example = n, *x.Difference
		}
	}
	return p
}

func acceptedAt(e index.Entry) model.Stamp {
	if e.Status == model.Delivered {
		return max(e.StatusAt, e.At)
	}
	return e.At
}

func acceptedWithin(e index.Entry, p Pattern) bool {
	return acceptedAt(e) >= p.From && acceptedAt(e) <= p.To
}

// findPeriod finds a stretch that holds all of the differences' events, or else nearly
// all, and in which at least half of the events compared differ.
func findPeriod(suspects []suspect, compared []index.Entry) (Pattern, bool) {
	times, differing := make([]model.Stamp, len(suspects)), map[int64]bool{}
	for i, x := range suspects {
		times[i], differing[x.Sequence] = acceptedAt(x.event), true
	}
	slices.Sort(times)
	for _, count := range []int{len(times), (9*len(times) + 9) / 10} {
		p := Pattern{Kind: OnePeriod, To: math.MaxUint32}
		for first := 0; first+count <= len(times); first++ {
			if from, to := times[first], times[first+count-1]; to-from < p.To-p.From {
				p.From, p.To = from, to
			}
		}
		inside := countFunc(compared, func(e index.Entry) bool { return acceptedWithin(e, p) })
		if 2*countFunc(compared, func(e index.Entry) bool { return acceptedWithin(e, p) && differing[e.Sequence] }) >= inside {
			p.Count = countFunc(suspects, func(x suspect) bool { return acceptedWithin(x.event, p) })
			return p, true
		}
	}
	return Pattern{}, false
}

// overtakenEvents tells which of the suspects' events were accepted only after a later
// one of their property.
func overtakenEvents(s *index.Snapshot, suspects []suspect) map[int64]bool {
	overtaken, oldest := map[int64]bool{}, model.Everything.To
	for _, x := range suspects {
		overtaken[x.Sequence], oldest = false, min(oldest, x.Sequence)
	}
	firstAccepted := make(map[int64]model.Stamp) // among each property's later events
	for e := range s.Backward(model.Above(oldest - 1)) {
		if e.Status != model.Delivered {
			continue
		}
		property := s.PropertyOf(e.Header)
		later := firstAccepted[property]
		if _, wanted := overtaken[e.Sequence]; wanted {
			overtaken[e.Sequence] = later != 0 && later < acceptedAt(e)
		}
		firstAccepted[property] = model.Earlier(later, acceptedAt(e))
	}
	return overtaken
}

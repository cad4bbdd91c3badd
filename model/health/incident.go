package health

import (
	"cmp"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Incident is a stretch of time in which events were overdue.
type Incident struct {
	Start, End model.Stamp // End is zero while it lasts
	// Causes has the verdict's word for it. It has two where the feed no longer tells
	// them apart, since a delivered event does not show its failed attempts.
	Causes     []Cause
	Stall      Stall          // its first; zero if deliveries never stopped
	Resumed    model.Stamp    // when its last stall ended; zero if there was none, or it lasts
	Property   model.Identity // the only one, for PropertyFailing
	Type       model.Type     // the only one, for TypeFailing
	Mix        model.Mix      // the overdue events, by their status now
	Sequences  model.Range
	Peak       int64 // the largest backlog
	PeakAt     model.Stamp
	Properties map[int64]int    // overdue events that left something stale, by property id
	AtRisk     map[int64]int    // those that are at risk now
	Bookings   map[uint64]int64 // each affected booking's newest overdue sequence

	lastStall                 Stall
	lastEvent                 model.Stamp
	manyProperties, manyTypes bool
	stalled                   int64 // its events that waited in a stall
}

// overdue is a wait that belongs in an incident.
type overdue struct {
	Wait
	// stray marks an event at risk that is too young to begin an incident, or to widen
	// its blame: its first retry may cure it.
	stray bool
}

// Incidents lists, oldest first, those that overlap the period. An event is overdue
// when its keys waited for the warning age, or it died. An incident lasts for as
// long as one of its events raises an alarm, so that it agrees with the verdict.
func (a *Assessment) Incidents(from, to model.Stamp) []Incident {
	s := a.Snapshot
	stalls := FindDeliveries(s, 0, latestTime(s, a.Now), a.Limits.Warn).Stalls
	if a.Outage.Age < a.Limits.Warn {
		stalls = slices.DeleteFunc(stalls, func(st Stall) bool { return st.End == 0 && !st.general(a.heardAt(), a.Limits.Warn) })
	}
	waits, backlog := a.overdueWaits()
	var all []Incident
	for _, w := range waits {
		if w.stray {
			continue
		}
		stall := stallOf(stalls, w.Wait)
		if len(all) == 0 || !a.continues(&all[len(all)-1], w.Wait, stall) {
			all = append(all, Incident{
				Start: w.At, End: w.At, Sequences: model.Range{From: w.Sequence, To: w.Sequence}, Property: s.Identities[w.Identity], Type: w.Type,
				Properties: map[int64]int{}, AtRisk: map[int64]int{}, Bookings: map[uint64]int64{},
			})
		}
		a.addTo(&all[len(all)-1], w.Wait, stall)
	}
	straysPlaced := false
	for i := range slices.Backward(all) {
		in := &all[i]
		a.conclude(in)
		if in.End == 0 && !straysPlaced {
			a.addStrays(in, waits)
			straysPlaced = true
		}
		in.Peak, in.PeakAt = backlog.peak(in.Start, max(cmp.Or(in.End, a.AsOf), in.Start))
	}
	return slices.DeleteFunc(all, func(in Incident) bool { return in.Start > to || in.End != 0 && in.End < from })
}

// overdueWaits lists them by time, beside the backlog of all waits.
func (a *Assessment) overdueWaits() (waits []overdue, all backlog) {
	alarming := a.Risk.Sequences.Plus(a.Outage.Alarming...)
	for w := range Waits(a.Snapshot, 0) {
		all.add(w)
		if alarming.Contains(w.Sequence) {
			continue
		}
		w.Healed = a.healedAt(w)
		until := cmp.Or(w.Healed, a.heardAt())
		if w.Status.Open() {
			until = model.Earlier(until, w.StatusAt) // it may have been delivered a second later
		}
		if w.Status == model.Dead || w.At.Until(until) >= a.Limits.Warn {
			waits = append(waits, overdue{Wait: w})
		}
	}
	for i := range a.Undelivered {
		if x := &a.Undelivered[i]; alarming.Contains(x.Sequence) {
			header := *x.Header
			header.At = cmp.Or(x.Time, a.AsOf)
			young := a.levelOf(x) == OK && !a.Outage.Alarming.Contains(x.Sequence)
			waits = append(waits, overdue{Wait{Entry: index.Entry{Sequence: x.Sequence, Header: &header}}, young})
		}
	}
	slices.SortFunc(waits, func(x, y overdue) int { return cmp.Or(cmp.Compare(x.At, y.At), cmp.Compare(x.Sequence, y.Sequence)) })
	slices.Sort(all.came)
	slices.Sort(all.left)
	return waits, all
}

// healedAt is when an event that raises no alarm ceased to matter. It is zero for
// one whose keys wait for a later event that does raise one.
func (a *Assessment) healedAt(w Wait) model.Stamp {
	healed := min(w.Healed, max(a.heardAt(), w.At)) // a delivered_at in the future is wrong
	if w.Status != model.Delivered && w.passed() <= model.StampOf(a.Now) {
		healed = model.Earlier(healed, w.passed())
	}
	if healed != 0 || a.Verdict.blamesDelivery() && w.Status == model.Superseded {
		return healed
	}
	i, undelivered := slices.BinarySearchFunc(a.Undelivered, w.Sequence,
		func(x Undelivered, seq int64) int { return cmp.Compare(x.Sequence, seq) })
	if undelivered {
		x := &a.Undelivered[i]
		if x.Replaced && a.Verdict.blamesDelivery() {
			return 0
		}
		if _, passed := x.Upcoming(model.Tonight(a.Now)); passed {
			return max(x.Stale[len(x.Stale)-1].PassesAt(), w.At)
		}
	}
	return max(a.heardAt(), w.At) // a store shows that it holds the event, but not since when
}

// stallOf finds the stall that an event waited in, or gives the zero Stall.
func stallOf(stalls []Stall, w Wait) Stall {
	i, _ := slices.BinarySearchFunc(stalls, w.Sequence, func(st Stall, seq int64) int { return cmp.Compare(st.Sequences.To, seq) })
	if i < len(stalls) && stalls[i].Sequences.Contains(w.Sequence) {
		return stalls[i]
	}
	return Stall{}
}

// continues reports whether an overdue event belongs to the incident before it. What
// an outage left behind may stay at risk for weeks, and must not swallow the next.
func (a *Assessment) continues(in *Incident, w Wait, stall Stall) bool {
	soonAfter := func(at model.Stamp) bool { return at.Until(w.At) <= a.Limits.Warn }
	switch {
	case stall.Start != 0 && stall.Start == in.lastStall.Start || soonAfter(in.lastEvent):
		return in.End == 0 || soonAfter(in.End)
	case in.End != 0:
		return soonAfter(in.End)
	case !in.manyProperties && a.Snapshot.PropertyOf(w.Header) == in.Property.Property:
		return true
	case in.lastStall.End != 0:
		return soonAfter(in.lastStall.End) || stall.Start == 0 && !in.manyTypes && w.Type == in.Type
	}
	return stall.Start == 0
}

func (a *Assessment) addTo(in *Incident, w Wait, stall Stall) {
	if w.Healed == 0 || in.End == 0 {
		in.End = 0
	} else {
		in.End = max(in.End, w.Healed)
	}
	if stall.Start != 0 {
		in.stalled++
		in.lastStall, in.Resumed = stall, stall.End
		if in.Stall.Start == 0 {
			in.Stall = stall
		}
	}
	in.lastEvent = w.At
	in.manyProperties = in.manyProperties || a.Snapshot.PropertyOf(w.Header) != in.Property.Property
	in.manyTypes = in.manyTypes || w.Type != in.Type
	a.count(in, w)
}

// addStrays lets an incident that lasts name every property that the verdict does.
func (a *Assessment) addStrays(in *Incident, waits []overdue) {
	for _, w := range waits {
		if w.stray {
			a.count(in, w.Wait)
		}
	}
}

// count adds an event to the incident's figures.
func (a *Assessment) count(in *Incident, w Wait) {
	property := a.Snapshot.PropertyOf(w.Header)
	in.Mix[w.Status]++
	in.Sequences = model.Range{From: min(in.Sequences.From, w.Sequence), To: max(in.Sequences.To, w.Sequence)}
	atRisk := a.Risk.Sequences.Contains(w.Sequence)
	if alreadyPassed := w.passed() == w.At; property == 0 || alreadyPassed && !atRisk {
		return
	}
	in.Properties[property]++
	if atRisk {
		in.AtRisk[property]++
	}
	if w.Booking != 0 {
		in.Bookings[w.Booking] = max(in.Bookings[w.Booking], w.Sequence)
	}
}

// conclude names the cause, and lets a refusal last until Doorloom delivered again
// or a person acknowledged it.
func (a *Assessment) conclude(in *Incident) {
	if last := in.lastStall; in.End != 0 && last.Refused && a.acknowledgedAt(a.Snapshot, last.Sequences) == 0 {
		in.End = max(in.End, last.End)
	}
	lasts := in.lastStall.Start != 0 && in.lastStall.End == 0
	refused := in.Mix[model.Failed]+in.Mix[model.Dead] > 0 || in.lastStall.Refused
	stillFailing := in.Mix[model.Failed]+in.Mix[model.Dead] > 0 && in.Mix[model.Delivered] == 0
	oneProperty := !in.manyProperties && in.Property.Property != 0
	// Where one event failed on a quiet feed, nothing but the verdict's reading tells
	// a stall from a property that fails.
	stalled := lasts || in.stalled == in.Mix.Total() || in.stalled > 0 && !oneProperty && in.manyTypes
	switch stillOpen := in.End == 0 && in.Mix[model.Failed]+in.Mix[model.Pending]+in.Mix[model.Delivering] > 0; {
	case in.Mix[model.OtherStatus] == in.Mix.Total():
		in.Causes = []Cause{StatusUnknown}
	case oneProperty && (!stalled || stillOpen && a.Verdict.Has(PropertyFailing)):
		in.Causes = []Cause{PropertyFailing}
	case !in.manyTypes && in.Type != model.OtherType && (!stalled || stillOpen && a.Verdict.Has(TypeFailing)):
		in.Causes = []Cause{TypeFailing}
	case stalled && refused && !lasts && oneProperty && stillFailing:
		// Others got through afterwards, and these did not.
		in.Causes = []Cause{EndpointRefusing, PropertyFailing}
	case stalled && refused:
		in.Causes = []Cause{EndpointRefusing}
	case stalled && in.Mix[model.Pending] > 0:
		in.Causes = []Cause{QueueNotSending}
	case stalled:
		in.Causes = []Cause{EndpointRefusing, QueueNotSending}
	case in.Mix[model.Dead] == in.Mix.Total():
		in.Causes = []Cause{DeadEvents}
	default:
		in.Causes = []Cause{DeliveriesLate}
	}
	if narrow := in.Causes[0] == PropertyFailing || in.Causes[0] == TypeFailing; narrow {
		in.Stall, in.Resumed = Stall{}, 0
	}
}

// backlog is when events began and ceased to wait, so that any number of
// incidents costs one pass over the index.
type backlog struct{ came, left []model.Stamp }

func (b *backlog) add(w Wait) {
	b.came = append(b.came, w.At)
	if left := w.backlogEnd(); left != 0 {
		b.left = append(b.left, left)
	}
}

// peak needs both lists sorted, and from to be a time at which an event came.
func (b *backlog) peak(from, to model.Stamp) (most int64, at model.Stamp) {
	came, _ := slices.BinarySearch(b.came, from)
	left, _ := slices.BinarySearch(b.left, from)
	for ; came < len(b.came) && b.came[came] <= to; came++ {
		for left < len(b.left) && b.left[left] <= b.came[came] {
			left++
		}
		if waiting := int64(came + 1 - left); waiting > most {
			most, at = waiting, b.came[came]
		}
	}
	return most, at
}

package health

import (
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Outage is the stall that lasts now, as far as nobody has acknowledged it. The
// zero Outage is none.
type Outage struct {
	Age      time.Duration // up to the last read that showed it
	Refused  bool          // the endpoint has refused an attempt; otherwise none is known of
	Alarming model.Ranges  // the events with which it raises an alarm, once it is old enough
	// AnyOpen says that Doorloom is still trying some of its events.
	AnyOpen bool
}

// lasting is the stall that has not ended.
func (d Deliveries) lasting() (Stall, bool) {
	if n := len(d.Stalls); n > 0 && d.Stalls[n-1].End == 0 {
		return d.Stalls[n-1], true
	}
	return Stall{}, false
}

// acknowledgedAt is the time of the last acknowledgement among those sequences
// that still stands, or 0.
func (f *Findings) acknowledgedAt(s *index.Snapshot, sequences model.Range) (at model.Stamp) {
	standing := f.Evidence.Acknowledged.Within(sequences)
	if len(standing) == 0 {
		return 0
	}
	for _, action := range s.Actions {
		if action.Kind != model.Acked {
			continue
		}
		for _, r := range action.Sequences {
			if standing.Overlaps(r) {
				at = max(at, model.StampOf(action.At))
			}
		}
	}
	return at
}

// outage judges the lasting stall. It is about Doorloom's attempts, so neither a
// re-send nor a confirmation ends it. An acknowledgement of any of its events does,
// for all that had occurred by then and are not at risk.
func (a *Assessment) outage() Outage {
	stall, lasts := a.Deliveries.lasting()
	if !lasts {
		return Outage{}
	}
	var o Outage
	var since, until model.Stamp
	var events, overdue model.Ranges
	for i := range a.Undelivered {
		x := &a.Undelivered[i]
		excused := x.Time <= a.StallAcknowledgedAt && !a.Risk.Sequences.Contains(x.Sequence)
		if !stall.Sequences.Contains(x.Sequence) || x.Time < stall.Start || excused || a.Evidence.Acknowledged.Contains(x.Sequence) {
			continue
		}
		since, until = model.Earlier(since, max(x.Since, stall.Start)), max(until, x.knownUntil(a.heardAt()))
		o.Refused = o.Refused || stall.Refused && sighting{Entry: x.Entry, at: x.Time}.refused()
		o.AnyOpen = o.AnyOpen || x.Open()
		events = events.Extended(x.Sequence)
		if x.Open() && !x.Standing.Clear() && (x.Newest || x.Type == model.Ping) && x.Waited(a.AsOf) >= a.Limits.Warn {
			overdue = overdue.Extended(x.Sequence)
		}
	}
	if a.StallAcknowledgedAt == 0 {
		since = stall.Start
	}
	// A stray failure that its first retry cures must not shift the blame from a
	// property or a type to the whole endpoint.
	if len(events) == 0 || stall.GeneralSince != stall.Start && !stall.general(until, a.Limits.Warn/2) {
		return Outage{}
	}
	o.Age = since.Until(until)
	switch {
	case !o.Refused:
		o.Alarming = overdue
	case o.Age >= a.Limits.Warn:
		o.Alarming = events
	}
	return o
}

// undeliveredFor is how long the stall has lasted, whatever was acknowledged.
func (a *Assessment) undeliveredFor() time.Duration {
	if stall, lasts := a.Deliveries.lasting(); lasts && stall.GeneralSince == stall.Start {
		return stall.Start.Until(a.heardAt())
	}
	return 0
}

// RefusingFor is how long the endpoint has refused Doorloom, or 0.
func (o Outage) RefusingFor() time.Duration {
	if !o.Refused {
		return 0
	}
	return o.Age
}

// heardAt is the last moment at which a delivery would have been seen.
func (a *Assessment) heardAt() model.Stamp {
	if a.Polled() {
		return model.StampOf(a.Snapshot.PolledAt)
	}
	return a.AsOf
}

// Recovery is the last stall that has ended, if that was within the given time, events
// like those that waited get through, and no other has begun.
func (a *Assessment) Recovery(within time.Duration) (Stall, bool) {
	stalls := a.Deliveries.Stalls
	if _, lasts := a.Deliveries.lasting(); lasts {
		stalls = stalls[:len(stalls)-1]
	}
	if len(stalls) == 0 || a.Outage.Age >= a.Limits.Warn/2 {
		return Stall{}, false
	}
	last := stalls[len(stalls)-1]
	return last, last.Resumed != 0 && last.End.Until(a.AsOf) <= within
}

package health

import (
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Delays collects delivery delays in whole seconds, for exact percentiles.
type Delays struct {
	fast [64]int
	slow []uint32
	n    int
}

func (d *Delays) add(seconds uint32) {
	d.n++
	if int(seconds) < len(d.fast) {
		d.fast[seconds]++
	} else {
		d.slow = append(d.slow, seconds)
	}
}

// Percentile is the nearest-rank percentile; ok is false with no deliveries.
func (d *Delays) Percentile(p int) (delay time.Duration, ok bool) {
	if d.n == 0 {
		return 0, false
	}
	rank := max((d.n*p+99)/100, 1)
	for seconds, n := range d.fast {
		rank -= n
		if rank <= 0 {
			return time.Duration(seconds) * time.Second, true
		}
	}
	return time.Duration(d.slow[rank-1]) * time.Second, true
}

// Bucket is what happened in one stretch of time.
type Bucket struct {
	From, To model.Stamp // To is not included
	Mix      model.Mix   // the events that occurred in it, by their status now
	Backlog  int64       // the most events waiting at once
	PeakAt   model.Stamp
	Delays   Delays
}

// Join makes one bucket of neighbouring ones.
func Join(buckets []Bucket) Bucket {
	whole := Bucket{From: buckets[0].From, To: buckets[len(buckets)-1].To}
	for i := range buckets {
		b := &buckets[i]
		for status, n := range b.Mix {
			whole.Mix[status] += n
		}
		for seconds, n := range b.Delays.fast {
			whole.Delays.fast[seconds] += n
		}
		whole.Delays.slow, whole.Delays.n = append(whole.Delays.slow, b.Delays.slow...), whole.Delays.n+b.Delays.n
		whole.peak(b.Backlog, b.PeakAt)
	}
	slices.Sort(whole.Delays.slow)
	return whole
}

// Timeline is a period in equal buckets.
type Timeline struct {
	Bucket  // the whole period
	Buckets []Bucket
	Partial bool // unread events may belong in it
}

// NewTimeline covers count buckets of step each, ending just before end.
func NewTimeline(s *index.Snapshot, end model.Stamp, step time.Duration, count int) *Timeline {
	seconds := model.Stamp(max(step/time.Second, 1))
	count = max(min(count, int(end/seconds)), 1)
	from := end - min(seconds*model.Stamp(count), end)
	t := &Timeline{Buckets: make([]Bucket, count), Partial: unreadSince(s, from)}
	for i := range t.Buckets {
		t.Buckets[i].From, t.Buckets[i].To = from+model.Stamp(i)*seconds, from+model.Stamp(i+1)*seconds
	}
	var joined, left []model.Stamp // the backlog
	for w := range Waits(s, from) {
		if w.At >= end {
			continue
		}
		if until := w.backlogEnd(); until == 0 {
			joined = append(joined, w.At)
		} else if until > w.At {
			joined, left = append(joined, w.At), append(left, until)
		}
		if w.At >= from {
			t.Buckets[(w.At-from)/seconds].add(w)
		}
	}
	t.findPeaks(joined, left)
	for i := range t.Buckets {
		slices.Sort(t.Buckets[i].Delays.slow)
	}
	t.Bucket = Join(t.Buckets)
	return t
}

// findPeaks counts the backlog at each bucket's start and whenever it grows, so that a
// peak does not depend on how wide the buckets are.
func (t *Timeline) findPeaks(joined, left []model.Stamp) {
	slices.Sort(joined)
	slices.Sort(left)
	var in, out int
	for i := range t.Buckets {
		b := &t.Buckets[i]
		for at := b.From; at < b.To; at = joined[in] {
			for in < len(joined) && joined[in] <= at {
				in++
			}
			for out < len(left) && left[out] <= at {
				out++
			}
			b.peak(int64(in-out), at)
			if in == len(joined) {
				break
			}
		}
	}
}

func (b *Bucket) add(w Wait) {
	b.Mix[w.Status]++
	if w.Status == model.Delivered && w.StatusAt != 0 {
		b.Delays.add(uint32(w.Left - w.At))
	}
}

func (b *Bucket) peak(backlog int64, at model.Stamp) {
	if backlog > b.Backlog {
		b.Backlog, b.PeakAt = backlog, at
	}
}

// unreadSince reports whether an unread event may have occurred at or after from.
func unreadSince(s *index.Snapshot, from model.Stamp) bool {
	unread := s.Unread()
	if len(unread) == 0 {
		return !s.FromFiles && s.PolledAt.IsZero()
	}
	for next := range s.Entries(model.Above(unread.Max())) {
		return next.At >= from
	}
	return true
}

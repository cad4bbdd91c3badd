package health

import (
	"slices"
	"time"
)

const (
	keptSamples = 120
	trendWindow = time.Minute
	// A trend needs readings at least this far apart.
	shortestTrend = 3 * time.Second
)

// Sample is one reading of a figure.
type Sample struct {
	At    time.Time
	Value int64
}

// Series is the recent readings of a figure, oldest first. It is immutable.
type Series []Sample

// With adds a reading.
func (s Series) With(at time.Time, value int64) Series {
	return append(slices.Clip(s[max(len(s)-keptSamples+1, 0):]), Sample{at, value})
}

// Values is the readings without their times.
func (s Series) Values() []int64 {
	values := make([]int64, len(s))
	for i, sample := range s {
		values[i] = sample.Value
	}
	return values
}

// at is the last reading taken by then, or 0.
func (s Series) at(t time.Time) int64 {
	for _, sample := range slices.Backward(s) {
		if !sample.At.After(t) {
			return sample.Value
		}
	}
	return 0
}

// Change is how the figure moved within the window, and over how long. The
// duration is zero while there are too few readings to tell.
func (s Series) Change(window time.Duration) (int64, time.Duration) {
	if len(s) == 0 {
		return 0, 0
	}
	last := s[len(s)-1]
	first := s[slices.IndexFunc(s, func(x Sample) bool { return last.At.Sub(x.At) <= window })]
	if over := last.At.Sub(first.At); over >= shortestTrend {
		return last.Value - first.Value, over
	}
	return 0, 0
}

// Trend is the change within the window, or the fall from its peak once the figure
// has clearly turned: a backlog that drains is not growing for having been lower.
func (s Series) Trend(window time.Duration) int64 {
	change, over := s.Change(window)
	for _, x := range s {
		last := s[len(s)-1]
		if fall := x.Value - last.Value; last.At.Sub(x.At) <= over && fall > max(x.Value/10, 2) {
			change = min(change, -fall)
		}
	}
	return change
}

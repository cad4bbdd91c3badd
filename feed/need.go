package feed

import (
	"fmt"
	"time"

	"loomwatch/model"
)

// Need is what a caller wants the archive to hold.
type Need struct {
	Range      model.Range
	Properties []int64      // nil: any
	Types      []model.Type // nil: any
	Ascending  bool         // oldest first, as a target needs it
	// Fresh also asks for a new poll, and for the open statuses in Range again.
	Fresh bool
	// HeldOnly leaves what is unread of Range unread.
	HeldOnly bool
	// Urgent marks a person's one-off request, which goes on while the rest of
	// the budget is left to production.
	Urgent bool
}

// ask is a Need that someone waits for.
type ask struct {
	Need
	began     time.Time
	cancelled <-chan struct{}
	done      chan struct{}

	polled bool
	stale  model.Ranges // open events not read since it began
	primed bool         // stale has been filled from the current archive
}

func (a *ask) abandoned() bool {
	select {
	case <-a.cancelled:
		return true
	default:
		return false
	}
}

// todo is what the ask still lacks, of all that is unread.
func (a *ask) todo(unread model.Ranges) model.Ranges {
	if a.HeldOnly {
		return nil
	}
	return unread.Within(a.Range)
}

// filter is one combination of the API's filters. The zero filter is none.
type filter struct {
	property int64
	types    []model.Type
}

func (f filter) none() bool { return f.property == 0 && f.types == nil }

func (f filter) key() string { return fmt.Sprintf("%d %v", f.property, f.types) }

// filters lists the filtered reads that together answer the need, or just the
// zero filter where plain pages, which also count as history, cost no more.
func (p *plan) filters(n *ask, unread model.Ranges) []filter {
	switch {
	case p.unfiltered || unread.Len() <= int64(max(len(n.Properties), 1))*model.BlockSize:
		return []filter{{}}
	case n.Properties == nil:
		return []filter{{types: n.Types}}
	}
	filters := make([]filter, len(n.Properties))
	for i, id := range n.Properties {
		filters[i] = filter{id, n.Types}
	}
	return filters
}

// openRanges spans each block's open events that Doorloom still retains.
func openRanges(s *model.Snapshot, within model.Range) model.Ranges {
	var open []model.Range
	for _, b := range s.Troubled {
		open = append(open, b.Open.Intersect(within).Intersect(model.Above(s.Expired)))
	}
	return model.RangesOf(open...)
}

package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Comparison holds the receiver's own rows against the feed. The rows must have been read
// before the head, so that the receiver is never ahead.
type Comparison struct {
	Nights, Bookings, Received *Table // any may be nil

	// Grid is the present, for the properties and the nights asked about.
	Grid   *Grid
	Reader index.Reader
	Asked  Question

	// Now is when the rows began to be read, on Doorloom's clock. An event that was built,
	// delivered or re-sent within Grace of that may not have been applied yet.
	Now   time.Time
	Grace time.Duration
	// CertainAbove is the newest event that could not be read. It may have replaced any older one.
	CertainAbove int64
	// Known is the differences found before, which this comparison may end.
	Known []model.Difference

	known    map[model.ValueKey]*model.Difference
	resentAt map[int64]model.Stamp
	names    func() aliases
}

// Question is what a query narrows a comparison to.
type Question struct {
	Nights model.Ranges
	// Night and Source say whether a covered night, and the event that sets one of its values, match.
	Night  func(property int64, date model.Night) bool
	Source func(sequence int64) bool
	// Events matches bookings' newest events, and the events to have been received.
	Events index.Selection
	// PastToo says that the query names its nights, so that those which have passed count.
	PastToo bool
	// Narrow says that there is a query, which may leave nothing of one of the tables.
	Narrow bool
}

// Unchecked is a reason why values could be neither passed nor failed.
type Unchecked uint8

// The reasons.
const (
	NotCovered      Unchecked = iota // no event held gives the value
	UnknownProperty                  // the rows name a property that no event does
	UnknownBooking
	NeverMentioned // the rows have nothing of a property, or of a type of event
	BeyondTheRows  // after a property's last night, or before the first event received
	Uncertain      // a later event could not be read
	Undecided      // the event is too recent
	NumUnchecked
)

// Skipped is the values left unchecked for one reason.
type Skipped struct {
	Values int64
	Names  []string // of the properties, bookings or types, in order; perhaps not all
}

// Outcome is what a comparison found.
type Outcome struct {
	Checked     int64
	Skipped     [NumUnchecked]Skipped
	Differences []model.Difference // nearest night first
	Patterns    []Pattern
	// Awaited is the values that differ, but whose events are so recent that they may yet be applied.
	// They have no kind. Those that were known to differ already are among Differences too.
	Awaited []model.Difference
	// Idle names the tables that had nothing to compare, beside one that had.
	Idle []string
	// Decided is those of the known differences whose values were passed or failed again.
	Decided map[model.ValueKey]bool
	// Confirmed is the undelivered events all of whose changes the receiver was seen to have.
	Confirmed model.Ranges
}

// Unchecked is the number of values skipped.
func (o *Outcome) Unchecked() (n int64) {
	for _, s := range o.Skipped {
		n += s.Values
	}
	return n
}

// tally is one worker's part of an outcome.
type tally struct {
	Outcome
	mismatches []*mismatch
	compared   []index.Entry // the events behind the values checked; one may repeat
}

// mismatch is a value that differs, before its history has been looked at.
type mismatch struct {
	model.Difference
	event  index.Entry
	column *column // nil where the receiver has no row
	row    int

	hasEarlier, hasAcceptedEarlier, foundInAccepted bool
}

// mostNames bounds what a reason for skipping remembers.
const mostNames = 1000

func (t *tally) skip(why Unchecked, values int, name string) {
	s := &t.Skipped[why]
	s.Values += int64(values)
	if n := len(s.Names); values > 0 && name != "" && n < mostNames && (n == 0 || s.Names[n-1] != name) {
		s.Names = append(s.Names, name)
	}
}

func (t *tally) saw(e index.Entry) {
	const lately = 3 // a night's values come from as many events
	if !slices.Contains(t.compared[max(len(t.compared)-lately, 0):], e) {
		t.compared = append(t.compared, e)
	}
}

func (c *Comparison) pass(t *tally, key model.ValueKey, e index.Entry) {
	t.saw(e)
	c.decide(t, key)
}

func (c *Comparison) decide(t *tally, key model.ValueKey) {
	t.Checked++
	if c.known[key] != nil {
		t.Decided[key] = true
	}
}

// fail notes a value that the event should have set.
func (c *Comparison) fail(t *tally, key model.ValueKey, e index.Entry, expected model.Value, in *column, row int) {
	m := &mismatch{event: e, column: in, row: row}
	m.Difference = model.Difference{
		Key: key, Expected: jsontext.Value(bytes.Clone(expected)), Sequence: e.Sequence, Type: e.Type, Status: e.Status,
		Nights: e.Nights(), FirstSeen: model.StampOf(c.Now), PropertyID: c.Grid.Snapshot.PropertyOf(e.Header),
	}
	m.Alias = c.Grid.properties[m.PropertyID].Alias
	if key.OfNight() {
		m.Nights = model.Span{First: key.Night, Count: 1}
	}
	if in != nil {
		m.Found = in.asJSON(row, expected)
	}
	t.saw(e)
	t.mismatches = append(t.mismatches, m)
}

func newTally() *tally { return &tally{Outcome: Outcome{Decided: map[model.ValueKey]bool{}}} }

func (t *tally) add(o *tally) {
	t.Checked += o.Checked
	for why, s := range o.Skipped {
		t.Skipped[why].Values += s.Values
		t.Skipped[why].Names = append(t.Skipped[why].Names, s.Names...)
	}
	maps.Copy(t.Decided, o.Decided)
	t.Confirmed, t.Awaited = append(t.Confirmed, o.Confirmed...), append(t.Awaited, o.Awaited...)
	t.mismatches, t.compared = append(t.mismatches, o.mismatches...), append(t.compared, o.compared...)
}

// TableError is a table that can't be compared.
type TableError struct {
	Source string // nights, bookings or received
	Err    error
}

func (e *TableError) Error() string { return "the " + e.Source + " source: " + e.Err.Error() }
func (e *TableError) Unwrap() error { return e.Err }

// Run compares. Comparing nothing is an error. So is one table that gives nothing, unless
// the query or recent events explain that.
func (c *Comparison) Run(ctx context.Context) (*Outcome, error) {
	c.prepare()
	whole := newTally()
	for _, part := range []struct {
		name    string
		table   *Table
		compare func(context.Context, *tally) error
	}{{"nights", c.Nights, c.compareNights}, {"bookings", c.Bookings, c.compareBookings}, {"received", c.Received, c.compareReceived}} {
		if part.table == nil {
			continue
		}
		t := newTally()
		err := checkHeader(part.table)
		if err == nil {
			err = part.compare(ctx, t)
		}
		if err == nil {
			err = c.classify(ctx, t)
		}
		if err == nil && t.Checked == 0 && !c.Asked.Narrow && len(t.Awaited) == 0 {
			err = &NothingCompared{t.tidy()}
		}
		if err != nil {
			return nil, &TableError{part.name, err}
		}
		if t.Checked == 0 {
			whole.Idle = append(whole.Idle, part.name)
		}
		whole.add(t)
		whole.Differences = append(whole.Differences, t.Differences...)
	}
	outcome := whole.tidy()
	if outcome.Checked == 0 {
		return nil, &TableError{outcome.Idle[0], &NothingCompared{outcome}}
	}
	outcome.Confirmed = outcome.Confirmed.Minus(c.stillLacking(outcome))
	SortDifferences(outcome.Differences, model.Tonight(c.Now))
	outcome.Patterns = findPatterns(c.Grid.Snapshot, outcome.Differences, whole.compared)
	return outcome, nil
}

// stillLacking is the events with a known difference that the outcome has not ended. Other
// columns than the one that differed do not confirm them.
func (c *Comparison) stillLacking(o *Outcome) model.Ranges {
	var lacking []model.Range
	for _, d := range c.Known {
		if !o.Decided[d.Key] && !d.Over(model.Tonight(c.Now)) {
			lacking = append(lacking, model.Range{From: d.Sequence, To: d.Sequence})
		}
	}
	return model.RangesOf(lacking...)
}

// NothingCompared says that a table had no value that could be passed or failed.
type NothingCompared struct{ *Outcome }

func (*NothingCompared) Error() string { return "nothing could be compared" }

func (c *Comparison) prepare() {
	c.known, c.resentAt = map[model.ValueKey]*model.Difference{}, map[int64]model.Stamp{}
	for i := range c.Known {
		c.known[c.Known[i].Key] = &c.Known[i]
	}
	s := c.Grid.Snapshot
	for _, action := range s.Actions {
		if action.Kind == model.Resent && c.Now.Sub(action.At) < c.Grace {
			for e := range s.Only(action.Sequences).Entries() {
				c.resentAt[e.Sequence] = model.StampOf(action.At)
			}
		}
	}
	c.names = sync.OnceValue(func() aliases { return newAliases(c.Grid) })
}

func (t *tally) tidy() *Outcome {
	for why := range t.Skipped {
		slices.Sort(t.Skipped[why].Names)
		t.Skipped[why].Names = slices.Compact(t.Skipped[why].Names)
	}
	t.Confirmed = model.RangesOf(t.Confirmed...)
	return &t.Outcome
}

// SortDifferences puts the nearest night first. What has no nights matters tonight.
func SortDifferences(all []model.Difference, tonight model.Night) {
	first := func(d *model.Difference) model.Night {
		if d.Nights.Count == 0 {
			return tonight
		}
		return d.Nights.First
	}
	slices.SortFunc(all, func(a, b model.Difference) int {
		return cmp.Or(cmp.Compare(first(&a), first(&b)), cmp.Compare(a.PropertyID, b.PropertyID), cmp.Compare(a.Key.Booking, b.Key.Booking),
			cmp.Compare(a.Key.Field, b.Key.Field), cmp.Compare(a.Sequence, b.Sequence))
	})
}

func checkHeader(t *Table) error {
	for i, name := range t.Columns {
		if slices.Index(t.Columns, name) < i {
			return fmt.Errorf("two columns are called %.40q", name)
		}
	}
	if t.Len() == 0 {
		return errors.New("it has no rows")
	}
	return nil
}

func unknownColumn(name string, known []string) error {
	nearest, _ := model.Nearest(name, known)
	return fmt.Errorf("the feed has no field %.40q; the nearest is %s. Name the column after a field, or leave it out", name, nearest)
}

func (c *Comparison) certain(sequence int64) bool { return sequence > c.CertainAbove }

// recent reports whether the receiver may still be on its way to applying an event. A
// time far in the future is wrong, and must not put the decision off for good.
func (c *Comparison) recent(e index.Entry) bool {
	times := []model.Stamp{e.At, c.resentAt[e.Sequence]}
	if e.Status == model.Delivered {
		times = append(times, e.StatusAt)
	}
	limit := max(model.StampOf(c.Now), model.StampOf(c.Grid.Snapshot.PolledAt)) + model.Stamp(c.Grace/time.Second) + 1
	return slices.ContainsFunc(times, func(at model.Stamp) bool { return at <= limit && c.Now.Sub(at.Time()) < c.Grace })
}

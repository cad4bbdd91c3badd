package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/model/index"
)

// compareReceived looks for accepted events that the receiver has no record of. Its
// record may start at any event and may leave whole types out, so those are unchecked.
func (c *Comparison) compareReceived(ctx context.Context, t *tally) error {
	s := c.Grid.Snapshot
	received, err := c.receivedSequences(ctx, t)
	if err != nil || len(received) == 0 {
		return err
	}
	var recorded [model.NumTypes]bool
	for e := range s.Only(received).Entries() {
		recorded[e.Type] = true
	}
	tonight := model.Tonight(c.Now)
	for e := range c.Asked.Events.Entries() {
		key := model.ValueKey{Event: e.Sequence}
		switch passed := e.Count > 0 && e.Nights().Last() < tonight && !c.Asked.PastToo; {
		case e.Status == model.Superseded || passed:
		case received.Contains(e.Sequence):
			c.pass(t, key, e)
		case e.Status != model.Delivered && !c.Grid.holds(e):
			// Nobody owes it: it was never accepted, and later events have replaced it.
		case e.Sequence < received[0].From:
			t.skip(BeyondTheRows, 1, "")
		case !recorded[e.Type]:
			t.skip(NeverMentioned, 1, e.Type.Short()+" events")
		default:
			c.fail(t, key, e, nil, nil, noRow)
		}
	}
	return nil
}

// holds reports whether the event is the newest for a night of the grid, or for its booking.
func (g *Grid) holds(e index.Entry) bool {
	if e.Booking != 0 {
		return g.bookings[e.Booking] != nil && g.bookings[e.Booking].Newest.Sequence == e.Sequence
	}
	i, found := slices.BinarySearchFunc(g.sources, e.Sequence, func(s *Source, seq int64) int { return cmp.Compare(seq, s.Sequence) })
	return found && g.sources[i].isNewest
}

func (c *Comparison) receivedSequences(ctx context.Context, t *tally) (model.Ranges, error) {
	table := c.Received
	key := table.Column(SequenceColumn, EventIDColumn)
	for _, name := range table.Columns {
		if name != SequenceColumn && name != EventIDColumn {
			return nil, fmt.Errorf("it takes only the column sequence or event_id, and has %.40q", name)
		}
	}
	col := newColumn(table, key)
	if col.name == EventIDColumn {
		return c.sequencesOfIDs(ctx, t, col)
	}
	// An event may well be processed twice, so a repeat is no mistake here.
	sequences := make([]model.Range, 0, table.Len())
	for row := range table.Len() {
		seq, err := col.id(row)
		if err != nil {
			return nil, err
		}
		sequences = append(sequences, model.Range{From: seq, To: seq})
	}
	received := model.RangesOf(sequences...)
	t.skip(NotCovered, int(received.Minus(c.Grid.Snapshot.Held).Len()), "")
	return received, nil
}

func (c *Comparison) sequencesOfIDs(ctx context.Context, t *tally, col *column) (model.Ranges, error) {
	ids := make(map[string]bool, c.Received.Len())
	for row := range c.Received.Len() {
		ids[strings.ToLower(string(col.cell(row)))] = true
	}
	s := c.Grid.Snapshot
	all := s.Only(s.Held)
	sequences := make([]int64, 0, all.Len())
	for e := range all.Entries() {
		sequences = append(sequences, e.Sequence)
	}
	found := make([]bool, len(sequences))
	err := index.ReadEach(ctx, c.Reader, len(sequences), func(i int) int64 { return sequences[i] }, func(i int, envelope []byte) {
		found[i] = ids[strings.ToLower(model.Value(envelope).Field("id").Text())]
	})
	var received model.Ranges
	for i, seq := range sequences {
		if found[i] {
			received = received.Extended(seq)
		}
	}
	t.skip(NotCovered, max(len(ids)-int(received.Len()), 0), "")
	return received, err
}

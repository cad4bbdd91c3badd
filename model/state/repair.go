package state

import (
	"slices"

	"loomwatch/model"
)

// RepairCheck follows the values of re-sent events through the verifies after the re-send.
type RepairCheck struct {
	model.Repair
	resent model.Ranges
	known  map[model.ValueKey]bool // to differ, before the re-send
	open   map[model.ValueKey]bool // seen to differ, and not yet seen right
}

// NewRepairCheck starts from what was known before the re-send, which may be nil.
func NewRepairCheck(before *model.Verification, resent model.Ranges, tonight model.Night) *RepairCheck {
	c := &RepairCheck{resent: resent, known: map[model.ValueKey]bool{}, open: map[model.ValueKey]bool{}}
	if before == nil {
		return c
	}
	for _, d := range before.Differences {
		c.known[d.Key] = true
		if resent.Contains(d.Sequence) && !d.Over(tonight) {
			c.open[d.Key] = true
		}
	}
	return c
}

// Take takes in one more verify, and reports whether any value is still awaited. standing is
// the differences on record when it began, of which another verify may have ended some.
func (c *RepairCheck) Take(o *Outcome, standing *model.Verification) (waiting bool) {
	differing := map[model.ValueKey]bool{}
	if standing != nil {
		for _, d := range standing.Differences {
			differing[d.Key] = !o.Decided[d.Key]
		}
	}
	for _, d := range slices.Concat(o.Differences, o.Awaited) {
		differing[d.Key] = true
		if c.resent.Contains(d.Sequence) {
			c.open[d.Key] = true
		}
	}
	for key := range c.open {
		if !differing[key] {
			c.Mended++
			delete(c.open, key)
		}
	}
	c.Remaining, c.Besides = nil, nil
	for _, d := range o.Differences {
		switch {
		case c.open[d.Key]:
			c.Remaining = append(c.Remaining, d)
		case !c.known[d.Key]:
			c.Besides = append(c.Besides, d)
		}
	}
	c.Left, c.Others, c.Unchecked = len(c.Remaining), len(c.Besides), len(c.open)-len(c.Remaining)
	return len(c.open) > 0
}

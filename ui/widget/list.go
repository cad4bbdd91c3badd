package widget

import (
	"loomwatch/ui/text"
)

// Row gives a list's row its gutter, which marks the selection without colour.
func (t *Theme) Row(line string, selected bool, width int) string {
	if !selected {
		return " " + line
	}
	return t.Selected.Under(t.Accent.Of("▌") + text.Fit(line, width-1))
}

// Cursor is a position in a list, and the first row in view.
type Cursor struct{ At, Top int }

// Settle keeps the position inside a list of n rows and in a view of height rows.
func (c *Cursor) Settle(n, height int) {
	c.At = max(min(c.At, n-1), 0)
	c.Top = max(min(c.Top, c.At, n-height), c.At-max(height, 1)+1, 0)
}

// End is the row after the last one in view.
func (c *Cursor) End(n, height int) int { return min(c.Top+max(height, 0), n) }

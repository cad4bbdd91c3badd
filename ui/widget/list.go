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

// Farthest is more than any list is long.
const Farthest = 1 << 40

// Rows tells a List about its rows, which it never holds.
type Rows struct {
	Len int
	// ID identifies a row. It is 0 for one that can't be selected, such as a heading.
	ID func(row int) int64
	// Find gives the row with an id, or the one to stand in for it. Without it, the rows
	// are searched one by one.
	Find func(id int64) int
}

// List is a selection in rows that come and go. It holds the selection by identity
// and on its line of the screen, so that other rows never move it.
type List struct {
	Cursor
	// Following keeps the selection on the last row, until it is moved up.
	Following bool

	rows     Rows
	height   int
	selected int64 // 0 keeps to the first row
	line     int
}

// Sync takes the rows as they are now, and the height that shows them.
func (l *List) Sync(rows Rows, height int) {
	l.rows, l.height = rows, height
	switch {
	case l.Following:
		l.Cursor = Cursor{At: rows.Len - 1}
	case l.selected == 0:
		l.Cursor = Cursor{}
	default:
		l.At = l.find(l.selected)
		l.Top = l.At - l.line
	}
	l.settle(1)
}

// find keeps the position where the row has gone.
func (l *List) find(id int64) int {
	if l.rows.Find != nil {
		return l.rows.Find(id)
	}
	if l.Selected() != id {
		for row := range l.rows.Len {
			if l.rows.ID(row) == id {
				return row
			}
		}
	}
	return l.At
}

// settle steps off a heading, in the given direction where there is a row that way.
func (l *List) settle(direction int) {
	l.Settle(l.rows.Len, l.height)
	if l.rows.Len == 0 || l.Selected() != 0 {
		return
	}
	l.Top = min(l.Top, l.At)
	if l.At == 0 {
		direction = 1
	}
	l.At += direction
	l.Settle(l.rows.Len, l.height)
}

// Move moves the selection. Moving by 0 holds it where it is.
func (l *List) Move(by int) {
	if l.rows.Len == 0 {
		return
	}
	l.At += by
	l.settle(max(min(by, 1), -1))
	l.Following = l.Following && by > 0
	l.selected, l.line = l.Selected(), l.At-l.Top
}

// MoveToLine selects the row on a line of the view, if there is one to select.
func (l *List) MoveToLine(line int) (hit bool) {
	row := l.Top + line
	if _, end := l.Visible(); line < 0 || row >= end || l.rows.ID(row) == 0 {
		return false
	}
	l.Following = false
	l.Move(row - l.At)
	return true
}

// Step moves by one row, and gives its id if there was one that way.
func (l *List) Step(direction int) (id int64, moved bool) {
	from := l.At
	l.Move(direction)
	return l.Selected(), l.At != from
}

// Select chooses a row by its id, from the next Sync on. 0 is the first row.
func (l *List) Select(id int64) { l.selected, l.Following = id, false }

// Selected is the id of the selected row, or 0 if there is none.
func (l *List) Selected() int64 {
	if l.At >= l.rows.Len {
		return 0
	}
	return l.rows.ID(l.At)
}

// Visible is the first row in view, and the one after the last.
func (l *List) Visible() (first, end int) { return l.Top, l.End(l.rows.Len, l.height) }

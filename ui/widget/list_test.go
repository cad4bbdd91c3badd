package widget

import "testing"

func rowsOf(ids ...int64) Rows {
	return Rows{Len: len(ids), ID: func(row int) int64 { return ids[row] }}
}

func TestAListHoldsItsSelectionByIdentity(t *testing.T) {
	var l List
	expect := func(what string, id int64, line int) {
		t.Helper()
		if l.Selected() != id || l.At-l.Top != line {
			t.Fatalf("%s: %d is selected on line %d, want %d on line %d", what, l.Selected(), l.At-l.Top, id, line)
		}
	}
	l.Sync(rowsOf(0, 1, 2, 0, 3), 3)
	expect("below the first heading", 1, 1)
	l.Move(1)
	l.Sync(rowsOf(0, 8, 9, 1, 2, 0, 3), 3)
	expect("with new rows above", 2, 2)
	l.Move(1)
	expect("past a heading", 3, 2)
	l.Move(-Farthest)
	expect("at the top", 8, 1)
	l.Sync(rowsOf(0, 9, 1), 3)
	expect("once its row has gone", 9, 1)
	l.Following = true
	l.Sync(rowsOf(0, 9, 1, 4, 5), 3)
	expect("following", 5, 2)
	l.Move(-1)
	l.Sync(rowsOf(0, 9, 1, 4, 5, 6), 3)
	expect("held by moving up", 4, 1)
	l.Sync(rowsOf(), 3)
	expect("with no rows", 0, 0)
}

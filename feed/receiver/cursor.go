package receiver

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"loomwatch/model"
)

// A cursor is one number, so more text than this is a mistake.
const maxCursorText = 4 << 10

// Cursor reads one whole number.
func (s Source) Cursor(ctx context.Context) (int64, error) {
	if s.kind == fromSQL {
		return s.selectCursor(ctx)
	}
	raw, err := s.bytes(ctx, maxCursorText)
	switch {
	case errors.Is(err, model.ErrLimit):
		return 0, fmt.Errorf("%s far more than one whole number", s.gave())
	case err != nil:
		return 0, err
	}
	return s.parseCursor(raw)
}

func (s Source) selectCursor(ctx context.Context) (int64, error) {
	table, err := s.Rows(ctx)
	switch {
	case err != nil:
		return 0, err
	case table.Len() != 1 || len(table.Columns) != 1:
		return 0, fmt.Errorf("%s %s of %s, not one whole number", s.gave(), model.Count(table.Len(), "row"),
			model.Count(len(table.Columns), "column"))
	}
	return s.parseCursor(table.Cell(0, 0))
}

func (s Source) gave() string {
	return [...]string{fromSQL: "the query gave", fromFile: "the file holds", fromCommand: "the command printed"}[s.kind]
}

func (s Source) parseCursor(raw []byte) (int64, error) {
	text, err := asText(raw)
	cursor, ok := model.ParseSequence(string(text))
	if err != nil || !ok {
		return 0, fmt.Errorf("%s %.40q, not one whole number", s.gave(), bytes.TrimSpace(text))
	}
	return cursor, nil
}

package receiver

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
	"loomwatch/model/state"
)

// parseJSON reads objects, one after another or in arrays. Their members are the
// columns, and those of a nested object are named as in pricing.total.
func parseJSON(text []byte) (*state.Table, error) {
	table := new(state.Table)
	// A row may lack members that a later one has, so the columns take a pass of their own.
	err := eachObject(text, func(row model.Object) error {
		flatten("", row, func(name string, _ model.Value) {
			if !slices.Contains(table.Columns, name) {
				table.Columns = append(table.Columns, name)
			}
		})
		if len(table.Columns) > mostColumns {
			return fmt.Errorf("the rows are %w of %d columns", model.ErrLimit, mostColumns)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	cells := make([]model.Value, len(table.Columns))
	return table, eachObject(text, func(row model.Object) (err error) {
		clear(cells)
		flatten("", row, func(name string, v model.Value) { cells[slices.Index(table.Columns, name)] = v })
		for _, cell := range cells {
			err = cmp.Or(err, table.Add([]byte(cell.Text())))
		}
		return err
	})
}

const mostColumns = 500

func eachObject(text []byte, use func(model.Object) error) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), model.Lenient)
	for {
		kind := decoder.PeekKind()
		if kind == '[' || kind == ']' {
			_, _ = decoder.ReadToken() // PeekKind has seen it
			continue
		}
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && kind != '{' {
			err = errors.New("a row is not a JSON object")
		}
		if err == nil {
			err = use(model.Value(value).Object())
		}
		if err != nil {
			read := int(decoder.InputOffset())
			next := len(text) - len(bytes.TrimLeft(text[read:], " \t\r\n,"))
			return fmt.Errorf("near line %d: %w", 1+bytes.Count(text[:next], []byte("\n")), err)
		}
	}
}

func flatten(prefix string, members model.Object, use func(name string, v model.Value)) {
	for _, m := range members {
		name := prefix + state.ColumnName(string(m.Name))
		if m.Value.Kind() == '{' && prefix == "" {
			flatten(name+".", m.Value.Object(), use)
		} else {
			use(name, m.Value)
		}
	}
}

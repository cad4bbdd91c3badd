package store

import (
	"context"
	"database/sql"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// statementBytes keeps a statement under the smallest max_allowed_packet in
// common use, 1 MiB, unless a single row is larger.
const statementBytes = 512 << 10

// inserter writes one table's rows many to a statement. Its first error sticks.
type inserter struct {
	*session
	table    *table
	columns  []string
	head     string
	tail     string
	prepared map[int]*sql.Stmt // by number of rows; they end with the transaction
	values   []any
	bytes    int
	err      error
}

func (c *session) inserter(t *table, conflict func(*table) string) *inserter {
	columns := slices.Concat(t.key, t.rest)
	return &inserter{
		session: c, table: t, columns: columns, prepared: map[int]*sql.Stmt{},
		head: fmt.Sprintf("INSERT INTO %s (%s) ", t.name, strings.Join(columns, ", ")), tail: conflict(t),
	}
}

// add takes a row's values, whose text comes to size bytes.
func (w *inserter) add(size int, values ...any) {
	if w.bytes+size > statementBytes || len(w.values) == w.maxRows*len(w.columns) {
		w.err = w.flush()
	}
	w.values = append(w.values, values...)
	w.bytes += size
}

// flush sends rows in powers of two, so that few statements need preparing.
func (w *inserter) flush() error {
	for rest := w.values; len(rest) > 0 && w.err == nil; {
		rows := 1 << (bits.Len(uint(len(rest)/len(w.columns))) - 1)
		n := rows * len(w.columns)
		w.err = w.send(rows, rest[:n])
		rest = rest[n:]
	}
	w.values, w.bytes = w.values[:0], 0
	return w.err
}

func (w *inserter) send(rows int, values []any) error {
	if w.arrays {
		statement := w.head + fromArrays(w.table, w.columns) + " " + w.tail
		return w.exec(w.table.writing(), statement, asArrays(values, len(w.columns))...)
	}
	return w.do(w.table.writing(), func(ctx context.Context) (err error) {
		if w.prepared[rows] == nil {
			w.prepared[rows], err = w.on.PrepareContext(ctx, w.statement(rows))
			if err != nil {
				return err
			}
		}
		_, err = w.prepared[rows].ExecContext(ctx, values...)
		return err
	})
}

func (w *inserter) statement(rows int) string {
	tuples := make([]string, rows)
	params := make([]string, len(w.columns))
	for row := range tuples {
		for i := range params {
			params[i] = w.param(row*len(params) + i + 1)
		}
		tuples[row] = "(" + strings.Join(params, ",") + ")"
	}
	return w.head + "VALUES " + strings.Join(tuples, ",") + " " + w.tail
}

package receiver

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"loomwatch/feed/database"
	"loomwatch/model"
	"loomwatch/model/state"
)

var (
	// quotedOrComment is the parts of a statement in which a semicolon means nothing.
	quotedOrComment = regexp.MustCompile("(?s)'[^']*'|\"[^\"]*\"|`[^`]*`|--[^\n]*|/\\*.*?\\*/")
	oneSelect       = regexp.MustCompile(`(?is)^[\s(]*(select|with|values|table)\b[^;]*[;\s]*$`)
)

// checkSelect refuses what could end the read-only transaction: a second statement,
// or one that MySQL commits before it runs.
func checkSelect(statement string) error {
	if !oneSelect.MatchString(quotedOrComment.ReplaceAllString(statement, " ")) {
		return errors.New("a sql: source is a single SELECT")
	}
	return nil
}

func selectRows(ctx context.Context, d *database.Database, statement string) (*state.Table, error) {
	db, err := d.Open()
	if err == nil && db == nil {
		return nil, fmt.Errorf("%s: there is no such file", d)
	}
	var table *state.Table
	if err == nil {
		table, err = selectReadOnly(ctx, db, d.Engine, statement)
	}
	switch {
	case err == nil || errors.Is(err, model.ErrLimit):
		return table, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case d.Diagnose(err) == database.ReadOnly || d.Engine == database.SQLite && strings.Contains(err.Error(), "readonly"):
		return nil, fmt.Errorf("%s: the query tries to write, and loomwatch only reads", d)
	}
	return nil, d.Explain(err)
}

func selectReadOnly(ctx context.Context, db *sql.DB, engine database.Engine, statement string) (*state.Table, error) {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }() // there is nothing to keep
	if err := confine(ctx, tx, engine); err != nil {
		return nil, err
	}
	rows, err := tx.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	headings, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	table := newTable(headings)
	cells := slices.Repeat([]any{&cellScanner{table: table}}, len(headings))
	for err == nil && rows.Next() {
		err = rows.Scan(cells...)
	}
	return table, cmp.Or(err, rows.Err())
}

// confine has the server itself keep to the time limit, so that a query does not run on
// after we have gone. SQLite runs in this process, but needs telling not to write.
func confine(ctx context.Context, tx *sql.Tx, engine database.Engine) error {
	deadline, limited := ctx.Deadline()
	// A second more, so that ours is the limit that is reported.
	left := time.Until(deadline) + time.Second
	switch {
	case engine == database.SQLite:
		_, err := tx.ExecContext(ctx, "PRAGMA query_only = 1")
		return err
	case !limited:
		return nil
	case engine == database.PostgreSQL:
		_, err := tx.ExecContext(ctx, fmt.Sprintf("SET LOCAL statement_timeout = %d", left.Milliseconds()))
		return err
	}
	// MySQL and MariaDB each know one of the two.
	_, err := tx.ExecContext(ctx, fmt.Sprintf("SET SESSION max_execution_time = %d", left.Milliseconds()))
	if err != nil {
		_, err = tx.ExecContext(ctx, fmt.Sprintf("SET SESSION max_statement_time = %.3f", left.Seconds()))
	}
	return err
}

func newTable(headings []string) *state.Table {
	table := new(state.Table)
	for _, heading := range headings {
		table.Columns = append(table.Columns, state.ColumnName(heading))
	}
	return table
}

// cellScanner adds each value that a driver gives to a table, as text.
type cellScanner struct {
	table *state.Table
	text  []byte
}

// Scan implements sql.Scanner.
func (c *cellScanner) Scan(value any) error {
	c.text = c.text[:0]
	switch v := value.(type) {
	case nil:
	case []byte:
		c.text = append(c.text, v...)
	case string:
		c.text = append(c.text, v...)
	case int64:
		c.text = strconv.AppendInt(c.text, v, 10)
	case float64:
		c.text = strconv.AppendFloat(c.text, v, 'f', -1, 64)
	case time.Time:
		c.text = v.AppendFormat(c.text, time.RFC3339)
	default:
		c.text = fmt.Append(c.text, v)
	}
	return c.table.Add(c.text)
}

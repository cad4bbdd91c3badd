package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loomwatch/feed/database"
)

// errRehearsed rolls a rehearsal back.
var errRehearsed = errors.New("rehearsed")

// rehearse finds out whether the user may create and write these tables, and changes
// nothing. Grants come by roles, owners and wildcards, so the server is asked with
// statements that touch no row.
func (f *storeRun) rehearse(ctx context.Context, tables []*table, exist bool) error {
	if f.database.Engine == database.SQLite {
		return f.database.CheckFileAccess()
	}
	err := f.inTx(ctx, f.db, func(c *session) error {
		for _, t := range tables {
			if err := c.rehearse(t, exist); err != nil {
				return err
			}
		}
		return errRehearsed
	})
	if errors.Is(err, errRehearsed) {
		return nil
	}
	return err
}

func (c *session) rehearse(t *table, exists bool) error {
	if !exists {
		return c.mayCreate(c, t)
	}
	for _, statement := range idleWrites(t) {
		if err := c.exec(t.writing(), statement); err != nil {
			return err
		}
	}
	return nil
}

// idleWrites need the privileges that a run needs on a table, and match no row.
func idleWrites(t *table) []string {
	columns := strings.Join(slices.Concat(t.key, t.rest), ", ")
	statements := []string{
		fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM %[1]s WHERE 1 = 0", t.name, columns),
		fmt.Sprintf("UPDATE %[1]s SET %[2]s = %[2]s WHERE 1 = 0", t.name, t.rest[0]),
	}
	if t == gapsTable || t == unappliedTable {
		statements = append(statements, "DELETE FROM "+t.name+" WHERE 1 = 0")
	}
	return statements
}

// mayCreateInPostgres asks only about the schema, since whoever creates a table may write it.
func mayCreateInPostgres(c *session, t *table) error {
	var allowed, readOnly bool
	err := c.scan("a check of privileges", `SELECT COALESCE(has_schema_privilege(current_schema(), 'CREATE'), false),
		current_setting('transaction_read_only')::boolean`, &allowed, &readOnly)
	switch {
	case err != nil:
		return err
	case readOnly:
		return database.Failure(database.ReadOnly, "the database is read-only")
	case !allowed:
		return database.Failure(database.Denied, "the user has no schema in which to create "+t.name)
	}
	return nil
}

// mayCreateInMySQL relies on the server checking privileges first: when a statement is
// prepared, and before it looks for the table.
func mayCreateInMySQL(c *session, t *table) error {
	err := c.do("a check of privileges", func(ctx context.Context) error {
		statement, err := c.on.PrepareContext(ctx, c.creation(t))
		if err != nil {
			return err
		}
		return statement.Close()
	})
	for _, statement := range idleWrites(t) {
		if err == nil || c.database.Diagnose(err) == database.NoTable {
			err = c.exec(t.writing(), statement)
		}
	}
	if c.database.Diagnose(err) == database.NoTable {
		return nil
	}
	return err
}

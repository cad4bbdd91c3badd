package store

import (
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"loomwatch/feed/database"
)

// dialect is all that differs between databases. It holds no rules.
type dialect struct {
	types       *strings.Replacer // fills the braces in a table's definition
	tableExists string            // a query giving 0 or 1 for loomwatch_cursor
	lockSchema  string            // makes creators take turns, where they would collide
	lockRow     string            // ends the SELECT that makes appliers take turns
	isolation   sql.IsolationLevel
	param       func(n int) string
	ifNewer     func(t *table) string // ends an INSERT with the apply-if-newer rule
	ifAbsent    func(t *table) string // ends an INSERT that leaves an existing row alone
	maxRows     int                   // in one statement; a power of two
}

var dialects = map[database.Engine]dialect{
	database.SQLite: {
		types: strings.NewReplacer("{int}", "INTEGER", "{name}", "TEXT", "{date}", "TEXT", "{text}", "TEXT",
			"{bytes}", "BLOB", "{options}", "", "{clustered}", " WITHOUT ROWID"),
		tableExists: "SELECT COUNT(*) FROM sqlite_schema WHERE name = 'loomwatch_cursor'",
		param:       questionMark,
		ifNewer:     onConflictIfNewer,
		ifAbsent:    onConflictNothing,
		maxRows:     32,
	},
	database.PostgreSQL: {
		types: strings.NewReplacer("{int}", "bigint", "{name}", `text COLLATE "C"`, "{date}", "date", "{text}", "text",
			"{bytes}", "bytea", "{options}", "", "{clustered}", ""),
		tableExists: "SELECT COUNT(to_regclass('loomwatch_cursor'))",
		// IF NOT EXISTS does not see a table that is still being created.
		lockSchema: "SELECT pg_advisory_xact_lock(hashtext('loomwatch'))",
		lockRow:    " FOR UPDATE",
		// Whatever the database's default, a waiting applier must see the other's work.
		isolation: sql.LevelReadCommitted,
		param:     func(n int) string { return "$" + strconv.Itoa(n) },
		ifNewer:   onConflictIfNewer,
		ifAbsent:  onConflictNothing,
		maxRows:   512,
	},
	database.MySQL: {
		// The server's defaults may be an engine without transactions, a character
		// set without emoji and a collation that ignores case.
		types: strings.NewReplacer("{int}", "BIGINT", "{name}", "VARCHAR(64)", "{date}", "DATE", "{text}", "MEDIUMTEXT",
			"{bytes}", "MEDIUMBLOB", "{options}", " ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "{clustered}", ""),
		tableExists: "SELECT COUNT(*) FROM information_schema.tables " +
			"WHERE table_schema = DATABASE() AND table_name = 'loomwatch_cursor'",
		lockRow:  " FOR UPDATE",
		param:    questionMark,
		ifNewer:  onDuplicateIfNewer,
		ifAbsent: onDuplicateNothing,
		maxRows:  256,
	},
}

// onConflictIfNewer is the rule as SQLite and PostgreSQL spell it.
func onConflictIfNewer(t *table) string {
	var set []string
	for _, column := range t.rest {
		set = append(set, column+" = excluded."+column)
	}
	return fmt.Sprintf("ON CONFLICT (%s) DO UPDATE SET %s WHERE excluded.sequence > %s.sequence",
		strings.Join(t.key, ", "), strings.Join(set, ", "), t.name)
}

func onConflictNothing(*table) string { return "ON CONFLICT DO NOTHING" }

func questionMark(int) string { return "?" }

// onDuplicateIfNewer sets the sequence last, because each assignment sees those
// before it.
func onDuplicateIfNewer(t *table) string {
	clause := "ON DUPLICATE KEY UPDATE "
	for _, column := range t.rest {
		if column != "sequence" {
			clause += fmt.Sprintf("%[1]s = IF(VALUES(sequence) > sequence, VALUES(%[1]s), %[1]s), ", column)
		}
	}
	return clause + "sequence = GREATEST(sequence, VALUES(sequence))"
}

// onDuplicateNothing stands in for INSERT IGNORE, which would also ignore real errors.
func onDuplicateNothing(t *table) string {
	return fmt.Sprintf("ON DUPLICATE KEY UPDATE %[1]s = %[1]s", t.key[0])
}

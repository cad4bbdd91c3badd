package store

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"loomwatch/feed/database"
)

// dialect is all that differs between databases. It holds no rules.
type dialect struct {
	types       *strings.Replacer // fills the braces in a table's definition
	tableExists string            // a query giving 0 or 1 for the table %s
	lockSchema  string            // makes creators take turns, where they would collide
	lockRow     string            // ends the SELECT that makes appliers take turns
	isolation   sql.IsolationLevel
	param       func(n int) string
	ifNewer     func(t *table) string // ends an INSERT with the apply-if-newer rule
	ifAbsent    func(t *table) string // ends an INSERT that leaves an existing row alone
	maxRows     int                   // in one statement; a power of two
	arrays      bool                  // rows go as one array for each column

	settle    func(*session) error         // starts each transaction; may be nil
	mayCreate func(*session, *table) error // on a server, for a dry run
}

var dialects = map[database.Engine]dialect{
	database.SQLite: {
		types: strings.NewReplacer("{int}", "INTEGER", "{name}", "TEXT", "{date}", "TEXT", "{text}", "TEXT",
			"{bytes}", "BLOB", "{options}", "", "{clustered}", " WITHOUT ROWID"),
		tableExists: "SELECT COUNT(*) FROM sqlite_schema WHERE name = '%s'",
		param:       questionMark,
		ifNewer:     onConflictIfNewer,
		ifAbsent:    onConflictNothing,
		maxRows:     256,
	},
	database.PostgreSQL: {
		types: strings.NewReplacer("{int}", "bigint", "{name}", `text COLLATE "C"`, "{date}", "date", "{text}", "text",
			"{bytes}", "bytea", "{options}", "", "{clustered}", ""),
		tableExists: "SELECT COUNT(to_regclass('%s'))",
		// IF NOT EXISTS does not see a table that is still being created.
		lockSchema: "SELECT pg_advisory_xact_lock(hashtext('loomwatch'))",
		lockRow:    " FOR UPDATE",
		// Whatever the database's default, a waiting applier must see the other's work.
		isolation: sql.LevelReadCommitted,
		param:     func(n int) string { return "$" + strconv.Itoa(n) },
		ifNewer:   onConflictIfNewer,
		ifAbsent:  onConflictNothing,
		maxRows:   2048,
		arrays:    true,
		settle:    limitPostgresWaits,
		mayCreate: mayCreateInPostgres,
	},
	database.MySQL: {
		// The server's defaults may be an engine without transactions, a character
		// set without emoji and a collation that ignores case.
		types: strings.NewReplacer("{int}", "BIGINT", "{name}", "VARCHAR(64)", "{date}", "DATE", "{text}", "MEDIUMTEXT",
			"{bytes}", "MEDIUMBLOB", "{options}", " ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "{clustered}", ""),
		tableExists: "SELECT COUNT(*) FROM information_schema.tables " +
			"WHERE table_schema = DATABASE() AND table_name = '%s'",
		lockRow:   " FOR UPDATE",
		param:     questionMark,
		ifNewer:   onDuplicateIfNewer,
		ifAbsent:  onDuplicateNothing,
		maxRows:   256,
		settle:    chooseMySQLUpsert,
		mayCreate: mayCreateInMySQL,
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

// onDuplicateIfNewer is the rule for MariaDB, and for MySQL before 8.0.19.
func onDuplicateIfNewer(t *table) string { return onDuplicate(t, "VALUES(%s)") }

// aliasedIfNewer is the rule for later MySQL, which means to remove VALUES().
func aliasedIfNewer(t *table) string { return "AS incoming " + onDuplicate(t, "incoming.%s") }

// onDuplicate sets the sequence last, because each assignment sees those before it.
func onDuplicate(t *table, spelling string) string {
	incoming := func(column string) string { return fmt.Sprintf(spelling, column) }
	clause := "ON DUPLICATE KEY UPDATE "
	for _, column := range t.rest {
		if column != "sequence" {
			clause += fmt.Sprintf("%[1]s = IF(%[2]s > %[3]s.sequence, %[4]s, %[3]s.%[1]s), ",
				column, incoming("sequence"), t.name, incoming(column))
		}
	}
	return clause + fmt.Sprintf("sequence = GREATEST(%s.sequence, %s)", t.name, incoming("sequence"))
}

// chooseMySQLUpsert asks in each transaction, since a failover may change the answer.
func chooseMySQLUpsert(c *session) error {
	var version string
	err := c.scan("the start of a transaction", "SELECT VERSION()", &version)
	if hasRowAliases(version) {
		c.ifNewer = aliasedIfNewer
	}
	return err
}

func hasRowAliases(version string) bool {
	v := make([]int, 3)
	_, err := fmt.Sscanf(version, "%d.%d.%d", &v[0], &v[1], &v[2])
	return err == nil && slices.Compare(v, []int{8, 0, 19}) >= 0 && !strings.Contains(version, "MariaDB")
}

// limitPostgresWaits sets limits that end with the transaction, as a pooler needs. The
// second frees our own lock if the network fails in the middle of a batch.
func limitPostgresWaits(c *session) error {
	const abandonedAfter = time.Minute
	return c.exec("the start of a transaction", fmt.Sprintf(
		"SELECT set_config('lock_timeout', '%d', true), set_config('idle_in_transaction_session_timeout', '%d', true)",
		c.database.Limits.Lock.Milliseconds(), abandonedAfter.Milliseconds()))
}

// onDuplicateNothing stands in for INSERT IGNORE, which would also ignore real errors.
func onDuplicateNothing(t *table) string {
	return fmt.Sprintf("ON DUPLICATE KEY UPDATE %[1]s = %[1]s", t.key[0])
}

package clitest

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loomwatch/feed/database/dbtest"
)

// application gives the script a PostgreSQL database, as $LOOMWATCH_DB. The webhook
// handler then runs the statement in a file for each event, with the envelope as $1.
func application(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 1, "application FILE")
	t := ts.Value(testKey{}).(testing.TB)
	url := dbtest.Postgres(t)
	db, statement := dbtest.Open(t, url), ts.ReadFile(args[0])
	ts.Setenv("LOOMWATCH_DB", url)
	s, unlock := lockServers(ts)
	defer unlock()
	s.process = func(envelope []byte) error {
		_, err := db.Exec(statement, string(envelope))
		return err
	}
}

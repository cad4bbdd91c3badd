package target

import (
	"database/sql"
	"database/sql/driver"
	"sync"
	"time"
)

const connectTimeout = 10 * time.Second

// serverPool gives a dialect's open and close for a database server. The pool
// dials when it is first used, and replaces broken connections.
func serverPool(spec Spec, connector func() (driver.Connector, error)) (open func(bool) (*sql.DB, error), closePool func() error) {
	pool := sync.OnceValues(func() (*sql.DB, error) {
		c, err := connector()
		if err != nil {
			return nil, errorf(ErrUsage, "%s: %s; correct the URL's options", spec, spec.scrub(err.Error()))
		}
		db := sql.OpenDB(c)
		// Shorter than the idle limits of servers and of firewalls between.
		db.SetConnMaxIdleTime(time.Minute)
		return db, nil
	})
	open = func(bool) (*sql.DB, error) { return pool() }
	closePool = func() error {
		if db, _ := pool(); db != nil {
			return db.Close()
		}
		return nil
	}
	return open, closePool
}

// Remedies that both kinds of server need.
const (
	checkLogin    = "check the user and password"
	makeDatabase  = "create the database first"
	grantRights   = "the user needs CREATE for the first run, then SELECT, INSERT, UPDATE and DELETE on the loomwatch_ tables"
	usePrimary    = "point the target at a server that takes writes"
	foreignTables = "its loomwatch_ tables are not as loomwatch made them; drop them, or use another database"
)

// Package database connects to SQLite, PostgreSQL and MySQL by URL, and tells what
// their errors mean. It knows no table and no query.
//
//	Parse → URL → New → Database → Open → *sql.DB
//	                             → Explain → *Error, with its Cause
package database

import (
	"database/sql"
	"database/sql/driver"
	"sync"
	"time"
)

const connectTimeout = 10 * time.Second

// Limits are how long the caller will wait. Zero is no limit.
type Limits struct {
	// Lock is the wait for another session's lock. A MySQL connection is given it;
	// elsewhere it belongs to each transaction.
	Lock time.Duration
	// Answer is the wait for a silent server, which the caller ends by its context.
	// A file has no such limit.
	Answer time.Duration
}

// Database connects when it is first used and again after a failure. It is safe for
// concurrent use.
type Database struct {
	URL
	Limits   Limits
	pool     pool
	diagnose func(error) Cause
}

type pool interface {
	open(create bool) (*sql.DB, error)
	close() error
}

// New prepares a database without touching it.
func New(u URL, limits Limits) *Database {
	switch u.Engine {
	case PostgreSQL:
		return &Database{u, limits, &serverPool{url: u, limits: limits, connector: postgresConnector}, diagnosePostgres}
	case MySQL:
		return &Database{u, limits, &serverPool{url: u, limits: limits, connector: mysqlConnector}, diagnoseMySQL}
	}
	return &Database{u, Limits{Lock: limits.Lock}, &sqliteFile{path: u.path}, diagnoseSQLite}
}

// Open gives the pool of connections, which the caller must not close. It creates
// nothing, and gives nil for a SQLite file that does not exist.
func (d *Database) Open() (*sql.DB, error) { return d.pool.open(false) }

// Create is Open, but makes a missing SQLite file.
func (d *Database) Create() (*sql.DB, error) { return d.pool.open(true) }

// Close drops the connections.
func (d *Database) Close() error { return d.pool.close() }

// serverPool dials when it is first used, and replaces broken connections.
type serverPool struct {
	url       URL
	limits    Limits
	connector func(URL, Limits) (driver.Connector, error)

	mu sync.Mutex
	db *sql.DB
}

func (p *serverPool) open(bool) (*sql.DB, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.db != nil {
		return p.db, nil
	}
	connector, err := p.connector(p.url, p.limits)
	if err != nil {
		return nil, err
	}
	p.db = sql.OpenDB(connector)
	// Shorter than the idle limits of servers and of firewalls between.
	p.db.SetConnMaxIdleTime(time.Minute)
	return p.db, nil
}

func (p *serverPool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.db == nil {
		return nil
	}
	return p.db.Close()
}

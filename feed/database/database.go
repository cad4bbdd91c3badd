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

// Database connects when it is first used and again after a failure. It is safe for
// concurrent use.
type Database struct {
	URL
	pool     pool
	diagnose func(error) Cause
}

type pool interface {
	open(create bool) (*sql.DB, error)
	close() error
}

// New prepares a database without touching it.
func New(u URL) *Database {
	switch u.Engine {
	case PostgreSQL:
		return &Database{u, &serverPool{url: u, connector: postgresConnector}, diagnosePostgres}
	case MySQL:
		return &Database{u, &serverPool{url: u, connector: mysqlConnector}, diagnoseMySQL}
	}
	return &Database{u, &sqliteFile{path: u.path}, diagnoseSQLite}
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
	connector func(URL) (driver.Connector, error)

	mu sync.Mutex
	db *sql.DB
}

func (p *serverPool) open(bool) (*sql.DB, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.db != nil {
		return p.db, nil
	}
	connector, err := p.connector(p.url)
	if err != nil {
		return nil, optionsError(p.url.scrub(err.Error()))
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

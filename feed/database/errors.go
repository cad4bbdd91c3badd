package database

import (
	"errors"
	"fmt"
)

// Cause is why a database failed, whatever its engine.
type Cause uint8

// The causes.
const (
	Unknown Cause = iota
	BadOptions
	BadLogin
	NoDatabase
	Denied // the user lacks a privilege
	NoColumn
	ReadOnly
	WrongEncoding
	PacketTooLarge
	NoFileAccess
	Damaged
	Full
	Locked
)

// causes gives the advice that holds for any use of a database, and whether the
// failure may pass with nothing changed by a person.
var causes = map[Cause]struct {
	advice string
	passes bool
}{
	Unknown:        {"check that the database is up and has room, then try again", true},
	BadOptions:     {"correct the URL's options", false},
	BadLogin:       {"check the user and password", false},
	NoDatabase:     {"create the database first", false},
	Denied:         {"grant the user that privilege", false},
	NoColumn:       {"check the names of the columns", false},
	ReadOnly:       {"the server takes no writes", true},
	WrongEncoding:  {"use a database whose encoding is UTF8", false},
	PacketTooLarge: {"raise the server's max_allowed_packet to 16M", false},
	NoFileAccess:   {"give the path of a file that you may write, in a directory that you may write", false},
	Damaged:        {"it was left as it is; restore it from a backup", false},
	Full:           {"free some disk space, then try again", true},
	Locked:         {"another program holds its lock; try again when that has finished", true},
}

// MayPass reports whether trying again can help with nothing changed by a person.
func (c Cause) MayPass() bool { return causes[c].passes }

// Error is a failure of a database, safe to show.
type Error struct {
	Database string
	Cause    Cause
	Advice   string // a caller that knows better may replace it
	Err      error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v; %s", e.Database, e.Err, e.Advice) }
func (e *Error) Unwrap() error { return e.Err }

// optionsError is a URL whose options the driver refused.
type optionsError string

func (e optionsError) Error() string { return string(e) }

// Diagnose gives the cause of an error from Open, Create or the pool.
func (d *Database) Diagnose(err error) Cause {
	if _, ok := errors.AsType[optionsError](err); ok {
		return BadOptions
	}
	return d.diagnose(err)
}

// Explain gives such an error the database's name, its cause and advice.
func (d *Database) Explain(err error) *Error {
	cause := d.Diagnose(err)
	return &Error{Database: d.String(), Cause: cause, Advice: causes[cause].advice, Err: err}
}

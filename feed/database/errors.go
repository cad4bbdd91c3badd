package database

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
)

// Cause is why a database failed, whatever its engine.
type Cause uint8

// The causes.
const (
	Unknown Cause = iota
	BadOptions
	Unreachable // it refused or dropped the connection
	Silent      // it has the connection, and does not answer
	Crowded     // it has no connection to spare
	Untrusted   // its certificate
	NoTLS
	NotAdmitted
	BadLogin
	NoDatabase
	Denied // the user lacks a privilege
	NoTable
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
	Unknown:        {"", true},
	BadOptions:     {"correct the URL's options", false},
	Unreachable:    {"check the host and port, and that the database is up", true},
	Silent:         {"the server or the network is stuck; try again when it answers", true},
	Crowded:        {"try again when it has a connection to spare", true},
	Untrusted:      {"check the certificate's dates and the host's name, or name its authority's PEM file with the option ", false},
	NoTLS:          {"turn TLS on at the server, or stop requiring it in the URL", false},
	NotAdmitted:    {"check that the server admits this user from this host, and whether it wants TLS or a certificate", false},
	BadLogin:       {"check the user and password", false},
	NoDatabase:     {"create the database first", false},
	Denied:         {"grant the user that privilege", false},
	NoTable:        {"", true},
	NoColumn:       {"check the names of the columns", false},
	ReadOnly:       {"the server takes no writes", true},
	WrongEncoding:  {"use a database whose encoding is UTF8", false},
	PacketTooLarge: {"raise the server's max_allowed_packet to 16M", false},
	NoFileAccess:   {"give the path of a file that you may write, in a directory that you may write", false},
	Damaged:        {"it was left as it is; restore it from a backup", false},
	Full:           {"free some disk space, then try again", true},
	Locked:         {"another session holds that lock; try again when its transaction has ended", true},
}

var authorityOption = map[Engine]string{PostgreSQL: "sslrootcert=PATH", MySQL: "ssl-ca=PATH"}

// MayPass reports whether trying again can help with nothing changed by a person.
func (c Cause) MayPass() bool { return causes[c].passes }

// ErrSilent is for a caller to wrap when it gives up waiting for an answer.
var ErrSilent = Failure(Silent, "no answer")

// Error is a failure of a database, with no password in it.
type Error struct {
	Database string
	Cause    Cause
	Advice   string // empty where none is known to be true; a caller that knows better may replace it
	Err      error
}

func (e *Error) Error() string {
	if e.Advice == "" {
		return fmt.Sprintf("%s: %v", e.Database, e.Err)
	}
	return fmt.Sprintf("%s: %v; %s", e.Database, e.Err, e.Advice)
}

func (e *Error) Unwrap() error { return e.Err }

// failure is an error whose cause is known without a driver.
type failure struct {
	cause   Cause
	message string
}

func (e failure) Error() string { return e.message }

// Failure makes an error that Diagnose puts down to that cause.
func Failure(cause Cause, message string) error { return failure{cause, message} }

// badOptions must be given no secret.
func badOptions(format string, args ...any) error {
	return Failure(BadOptions, fmt.Sprintf(format, args...))
}

func unsupported(option string) error { return badOptions("the option %.40q is not supported", option) }

// Diagnose gives the cause of an error from Open, Create or the pool.
func (d *Database) Diagnose(err error) Cause {
	if known, ok := errors.AsType[failure](err); ok || err == nil {
		return known.cause
	}
	return cmp.Or(d.diagnose(err), diagnoseNetwork(err))
}

func diagnoseNetwork(err error) Cause {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	_, invalid := errors.AsType[x509.CertificateInvalidError](err)
	op, network := errors.AsType[*net.OpError](err)
	_, lookup := errors.AsType[*net.DNSError](err)
	switch {
	case untrusted, unknownAuthority, invalid:
		return Untrusted
	case network && op.Op == "remote error": // a TLS alert
		return NotAdmitted
	case network, lookup, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, driver.ErrBadConn):
		return Unreachable
	}
	return Unknown
}

// Explain gives such an error the database's name, its cause and advice.
func (d *Database) Explain(err error) *Error {
	cause := d.Diagnose(err)
	e := &Error{Database: d.String(), Cause: cause, Advice: causes[cause].advice, Err: err}
	if cause == Untrusted {
		e.Advice += authorityOption[d.Engine]
	}
	return e
}

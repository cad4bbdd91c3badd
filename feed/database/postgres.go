package database

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// libpqOnly is the options of libpq that the driver lacks, and would send to the
// server as settings. Each has the values that ask for no more than happens anyway.
var libpqOnly = map[string][]string{
	"gssencmode": {"disable", "prefer"}, "gssdelegation": {"0"}, "gsslib": nil,
	"sslcompression": {"0"}, "requiressl": {"0"}, "ssl_min_protocol_version": {"TLSv1", "TLSv1.1", "TLSv1.2"},
	"ssl_max_protocol_version": {"TLSv1.3"}, "sslcrl": nil, "sslcrldir": nil, "sslkeylogfile": nil,
	"hostaddr": nil, "requirepeer": nil, "load_balance_hosts": {"disable"}, "replication": nil,
	"pgbouncer": {"true", "false"}, // not libpq's, but in the URLs that some hosts hand out
}

func postgresConnector(database URL, _ Limits) (driver.Connector, error) {
	config, err := pgx.ParseConfig(database.server.String())
	if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		parse.ConnString = database.String()
	}
	if err != nil {
		return nil, badOptions("%s", database.scrub(err.Error()))
	}
	settings := config.RuntimeParams
	for name, harmless := range libpqOnly {
		value := take(settings, name)
		switch {
		case value == "" || slices.Contains(harmless, value):
		case harmless == nil:
			return nil, unsupported(name)
		default:
			return nil, badOptions("the option %q is supported only as %s", name, strings.Join(harmless, " or "))
		}
	}
	dialer, err := keepAliveDialer(settings)
	if err != nil {
		return nil, err
	}
	config.DialFunc = dialer.DialContext
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	fallbackName := take(settings, "fallback_application_name")
	settings["application_name"] = cmp.Or(settings["application_name"], fallbackName, "loomwatch")
	settings["client_encoding"], settings["datestyle"] = "UTF8", "ISO"
	// A pooler hands each transaction another connection, where a statement that was
	// prepared by name is missing, or exists already. This mode names none.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	return stdlib.GetConnector(*config), nil
}

// take removes a setting and gives its value.
func take(settings map[string]string, name string) string {
	value := settings[name]
	delete(settings, name)
	return value
}

// keepAliveDialer takes libpq's options for TCP keepalives out of the settings.
func keepAliveDialer(settings map[string]string) (*net.Dialer, error) {
	var on, idle, interval, count = 1, 0, 0, 0
	for name, number := range map[string]*int{
		"keepalives": &on, "keepalives_idle": &idle, "keepalives_interval": &interval, "keepalives_count": &count,
	} {
		if text := take(settings, name); text != "" {
			n, err := strconv.ParseUint(text, 10, 31)
			if err != nil {
				return nil, badOptions("the option %q takes a whole number", name)
			}
			*number = int(n)
		}
	}
	if on == 0 {
		return &net.Dialer{KeepAlive: -1}, nil
	}
	return &net.Dialer{KeepAliveConfig: net.KeepAliveConfig{
		Enable: true, Idle: time.Duration(idle) * time.Second, Interval: time.Duration(interval) * time.Second, Count: count,
	}}, nil
}

func diagnosePostgres(err error) Cause {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	e, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case !answered && connecting && strings.Contains(err.Error(), "server refused TLS"): // the driver gives it no type
		return NoTLS
	case !answered && (pgconn.Timeout(err) || errors.Is(err, pgconn.ErrConnClosed)):
		return Unreachable
	case !answered:
		return Unknown
	case e.Code == "08P01":
		return diagnosePgBouncer(e.Message)
	case connecting && slices.Contains(badSetting, e.Code):
		return BadOptions
	}
	return postgresCauses[e.Code]
}

// badSetting is the codes for a setting that is unknown, misspelt or not ours to make.
var badSetting = []string{"42704", "42601", "42602", "22023", "55P02"}

var postgresCauses = map[string]Cause{
	"57P01": Unreachable, "57P02": Unreachable, "57P03": Unreachable,
	"53300": Crowded,
	"28000": NotAdmitted,
	"28P01": BadLogin,
	"3D000": NoDatabase,
	"42501": Denied, "3F000": Denied,
	"42P01": NoTable,
	"42703": NoColumn,
	"25006": ReadOnly,
	"22P05": WrongEncoding,
	"53100": Full,
	"55P03": Locked,
}

// diagnosePgBouncer goes by the words, since PgBouncer has one code for all its errors.
func diagnosePgBouncer(message string) Cause {
	switch {
	case strings.Contains(message, "unsupported startup parameter"):
		return BadOptions
	case strings.Contains(message, "authentication failed"):
		return BadLogin
	case strings.HasPrefix(message, "database ") && strings.HasSuffix(message, "does not exist"):
		return NoDatabase
	case strings.Contains(message, "no more connections"), strings.Contains(message, "query_wait_timeout"):
		return Crowded
	}
	return Unknown
}

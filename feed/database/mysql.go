package database

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"maps"
	"math"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// variableName is what may be a server's variable, which is how the driver takes any
// option that it does not know.
var variableName = regexp.MustCompile(`^\w+$`)

func mysqlConnector(database URL, limits Limits) (driver.Connector, error) {
	u := database.server
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		// Dropping the option could drop the demand for TLS.
		return nil, badOptions("an option holds a ; or a %% that is not percent-encoded")
	}
	address := "tcp(" + net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306")) + ")"
	if socket := takeOption(options, "socket"); socket != "" {
		address = "unix(" + socket + ")"
	}
	password, _ := u.User.Password()
	password = cmp.Or(password, takeOption(options, "password"), os.Getenv("MYSQL_PWD"))
	user := cmp.Or(u.User.Username(), takeOption(options, "user"))
	options.Del("charset")
	options.Del("collation")
	security := takeSecurity(options)

	config, err := mysql.ParseDSN(address + "/?" + options.Encode())
	if err != nil {
		return nil, badOptions("%s", database.scrub(err.Error()))
	}
	variables := slices.Sorted(maps.Keys(config.Params))
	for _, name := range variables {
		if !variableName.MatchString(name) {
			return nil, unsupported(name)
		}
	}
	if err := security.configure(config, cmp.Or(u.Hostname(), "localhost")); err != nil {
		return nil, err
	}
	config.User, config.Passwd, config.DBName = user, password, strings.Trim(u.Path, "/")
	config.MaxAllowedPacket = 0        // ask the server
	config.Logger = &mysql.NopLogger{} // stderr may be the TUI's screen
	limitWaits(config, limits)
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, badOptions("%s", database.scrub(err.Error()))
	}
	return namingConnector{connector, variables}, nil
}

// takeOption removes an option and gives its value. Clients spell one option as
// ssl-mode, ssl_mode and sslMode, so name has neither capitals nor separators.
func takeOption(options url.Values, name string) (value string) {
	for given := range options {
		if strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(given)) == name {
			value = options.Get(given)
			options.Del(given)
		}
	}
	return value
}

func limitWaits(config *mysql.Config, limits Limits) {
	config.Timeout = cmp.Or(config.Timeout, connectTimeout)
	if limits.Answer > 0 {
		// The driver heeds no context while it commits. The caller's own timer goes off first.
		backstop := limits.Answer + limits.Answer/10
		config.ReadTimeout, config.WriteTimeout = cmp.Or(config.ReadTimeout, backstop), cmp.Or(config.WriteTimeout, backstop)
	}
	if limits.Lock > 0 {
		seconds := strconv.Itoa(int(math.Ceil(float64(limits.Lock) / float64(time.Second))))
		variables := map[string]string{"innodb_lock_wait_timeout": seconds, "lock_wait_timeout": seconds}
		maps.Copy(variables, config.Params)
		config.Params = variables
	}
}

// namingConnector names the options when the server will not take them as variables.
// The server's own error may quote only a value.
type namingConnector struct {
	driver.Connector
	variables []string
}

// badVariable is the codes for a variable that is unknown, misspelt or not ours to set.
var badVariable = []uint16{1054, 1064, 1193, 1227, 1229, 1231, 1232, 1238, 1298}

func (c namingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok && len(c.variables) > 0 && slices.Contains(badVariable, e.Number) {
		return nil, badOptions("the driver does not know %s, and the server takes no such setting (error %d)",
			strings.Join(c.variables, " or "), e.Number)
	}
	return conn, err
}

func diagnoseMySQL(err error) Cause {
	e, answered := errors.AsType[*mysql.MySQLError](err)
	switch {
	case errors.Is(err, mysql.ErrPktTooLarge) || strings.Contains(err.Error(), "max_allowed_packet"):
		return PacketTooLarge
	case errors.Is(err, mysql.ErrNoTLS):
		return NoTLS
	case errors.Is(err, mysql.ErrInvalidConn):
		return Unreachable
	case answered:
		return mysqlCauses[e.Number]
	}
	return Unknown
}

var mysqlCauses = map[uint16]Cause{
	1053: Unreachable, 1927: Unreachable,
	1040: Crowded, 1203: Crowded,
	1130: NotAdmitted, 3159: NotAdmitted,
	1045: BadLogin, 1698: BadLogin,
	1049: NoDatabase,
	1044: Denied, 1142: Denied, 1143: Denied,
	1146: NoTable,
	1054: NoColumn,
	1290: ReadOnly, 1792: ReadOnly, 1836: ReadOnly,
	1021: Full, 1114: Full,
	1205: Locked,
}

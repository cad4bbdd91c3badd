package database

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"net"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

func mysqlConnector(database URL) (driver.Connector, error) {
	u, options := database.server, database.server.Query()
	user, socket := cmp.Or(u.User.Username(), options.Get("user")), options.Get("socket")
	password, _ := u.User.Password()
	password = cmp.Or(password, options.Get("password"), os.Getenv("MYSQL_PWD"))
	for _, ours := range []string{"user", "password", "socket", "charset", "collation"} {
		options.Del(ours)
	}
	if !options.Has("tls") {
		options.Set("tls", "preferred")
	}
	address := "tcp(" + net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306")) + ")"
	if socket != "" {
		address = "unix(" + socket + ")"
	}
	config, err := mysql.ParseDSN(address + "/?" + options.Encode())
	if err != nil {
		return nil, err
	}
	config.User, config.Passwd, config.DBName = user, password, strings.Trim(u.Path, "/")
	config.Timeout = cmp.Or(config.Timeout, connectTimeout)
	config.MaxAllowedPacket = 0        // ask the server
	config.Logger = &mysql.NopLogger{} // stderr may be the TUI's screen
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, err
	}
	return mysql.NewConnector(config)
}

func diagnoseMySQL(err error) Cause {
	if errors.Is(err, mysql.ErrPktTooLarge) || strings.Contains(err.Error(), "max_allowed_packet") {
		return PacketTooLarge
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return mysqlCauses[e.Number]
	}
	return Unknown
}

var mysqlCauses = map[uint16]Cause{
	1045: BadLogin, 1698: BadLogin,
	1049: NoDatabase,
	1044: Denied, 1142: Denied,
	1054: NoColumn,
	1290: ReadOnly, 1792: ReadOnly, 1836: ReadOnly,
}

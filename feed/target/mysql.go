package target

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

func mysqlDialect(spec Spec) dialect {
	d := dialect{
		// The server's defaults may be an engine without transactions, a character
		// set without emoji and a collation that ignores case.
		types: strings.NewReplacer("{int}", "BIGINT", "{name}", "VARCHAR(64)", "{date}", "DATE", "{text}", "MEDIUMTEXT",
			"{bytes}", "MEDIUMBLOB", "{options}", " ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "{clustered}", ""),
		tableExists: "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'loomwatch_cursor'",
		lockRow:     " FOR UPDATE",
		param:       questionMark, ifNewer: onDuplicateIfNewer,
		// INSERT IGNORE would also ignore real errors.
		ifAbsent: func(t *table) string { return fmt.Sprintf("ON DUPLICATE KEY UPDATE %[1]s = %[1]s", t.key[0]) },
		maxRows:  256, advise: adviseMySQL,
	}
	d.open, d.close = serverPool(spec, func() (driver.Connector, error) { return mysqlConnector(spec) })
	return d
}

func mysqlConnector(spec Spec) (driver.Connector, error) {
	u, options := spec.url, spec.url.Query()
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

// onDuplicateIfNewer sets the sequence last, because each assignment sees those
// before it.
func onDuplicateIfNewer(t *table) string {
	clause := "ON DUPLICATE KEY UPDATE "
	for _, column := range t.rest {
		if column != "sequence" {
			clause += fmt.Sprintf("%[1]s = IF(VALUES(sequence) > sequence, VALUES(%[1]s), %[1]s), ", column)
		}
	}
	return clause + "sequence = GREATEST(sequence, VALUES(sequence))"
}

func adviseMySQL(err error) (remedy string, setup bool) {
	if errors.Is(err, mysql.ErrPktTooLarge) || strings.Contains(err.Error(), "max_allowed_packet") {
		return "raise the server's max_allowed_packet to 16M", true
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		switch e.Number {
		case 1045, 1698:
			return checkLogin, true
		case 1049:
			return makeDatabase, true
		case 1044, 1142:
			return grantRights, true
		case 1054:
			return foreignTables, true
		case 1290, 1792, 1836:
			return usePrimary, false
		}
	}
	return "", false
}

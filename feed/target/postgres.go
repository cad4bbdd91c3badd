package target

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

func postgresDialect(spec Spec) dialect {
	d := dialect{
		types: strings.NewReplacer("{int}", "bigint", "{name}", `text COLLATE "C"`, "{date}", "date", "{text}", "text",
			"{bytes}", "bytea", "{options}", "", "{clustered}", ""),
		tableExists: "SELECT COUNT(to_regclass('loomwatch_cursor'))",
		// IF NOT EXISTS does not see a table that is still being created.
		lockSchema: "SELECT pg_advisory_xact_lock(hashtext('loomwatch'))",
		lockRow:    " FOR UPDATE",
		// Whatever the database's default, a waiting applier must see the other's work.
		isolation: sql.LevelReadCommitted,
		param:     func(n int) string { return "$" + strconv.Itoa(n) },
		ifNewer:   onConflictIfNewer, ifAbsent: onConflictNothing,
		maxRows: 512, advise: advisePostgres,
	}
	d.open, d.close = serverPool(spec, func() (driver.Connector, error) {
		config, err := pgx.ParseConfig(spec.url.String())
		if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			parse.ConnString = spec.String()
		}
		if err != nil {
			return nil, err
		}
		config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
		config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "loomwatch")
		config.RuntimeParams["client_encoding"] = "UTF8"
		config.RuntimeParams["datestyle"] = "ISO"
		return stdlib.GetConnector(*config), nil
	})
	return d
}

func advisePostgres(err error) (remedy string, setup bool) {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch e.Code {
		case "28000", "28P01":
			return checkLogin, true
		case "3D000":
			return makeDatabase, true
		case "42501", "3F000":
			return grantRights, true
		case "42703":
			return foreignTables, true
		case "22P05":
			return "use a database whose encoding is UTF8", true
		case "25006":
			return usePrimary, false
		}
	}
	return "", false
}

package database

import (
	"cmp"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

func postgresConnector(database URL) (driver.Connector, error) {
	config, err := pgx.ParseConfig(database.server.String())
	if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		parse.ConnString = database.String()
	}
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "loomwatch")
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["datestyle"] = "ISO"
	return stdlib.GetConnector(*config), nil
}

func diagnosePostgres(err error) Cause {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return postgresCauses[e.Code]
	}
	return Unknown
}

var postgresCauses = map[string]Cause{
	"28000": BadLogin, "28P01": BadLogin,
	"3D000": NoDatabase,
	"42501": Denied, "3F000": Denied,
	"42703": NoColumn,
	"22P05": WrongEncoding,
	"25006": ReadOnly,
}

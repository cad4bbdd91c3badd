// Package dbtest gives tests empty databases on throwaway servers, started on loopback
// from the installed programs: PostgreSQL, PgBouncer, MariaDB and Oracle's MySQL.
//
// A server starts when first asked for and serves the whole test binary, so a
// package that uses one calls Stop from its TestMain, after m.Run.
package dbtest

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	_ "github.com/go-sql-driver/mysql" // registers "mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
)

// Password is in every URL given out, for tests that it is never shown.
const Password = "s3cret-Pw"

// envMySQL names the mysqld of Oracle's MySQL, which Debian does not package.
const envMySQL = "LOOMWATCH_TEST_MYSQLD"

var (
	postgres = &server{name: "PostgreSQL", owner: "postgres", programs: []string{"initdb", "postgres"}, launch: launchPostgres}
	bouncer  = &server{name: "PgBouncer", owner: "postgres", programs: []string{"pgbouncer"}, launch: launchPgBouncer}
	mariadb  = &server{name: "MariaDB", owner: "mysql", programs: []string{"mariadb-install-db", "mariadbd"}, launch: launchMariaDB}
	oracle   = &server{name: "MySQL", owner: "mysql", programs: []string{os.Getenv(envMySQL)}, launch: launchMySQL}

	databases atomic.Int64
)

// Postgres is the target URL of a new, empty database.
func Postgres(t testing.TB) string { return postgres.database(t) }

// MariaDB is the target URL of a new, empty database.
func MariaDB(t testing.TB) string { return mariadb.database(t) }

// PgBouncer is Postgres behind a pooler in transaction mode.
func PgBouncer(t testing.TB) string {
	direct := Postgres(t)
	bouncer.need(t)
	return bouncer.url + strings.TrimPrefix(direct, postgres.url)
}

// MySQL is the same on Oracle's server. The test is skipped unless the environment names one.
func MySQL(t testing.TB) string {
	if os.Getenv(envMySQL) == "" {
		t.Skipf("%s does not name Oracle's mysqld", envMySQL)
	}
	return oracle.database(t)
}

// Stop ends the servers and removes their files.
func Stop() {
	for _, s := range []*server{bouncer, postgres, mariadb, oracle} {
		s.stop()
	}
}

// Open connects to a database by a URL from this package.
func Open(t testing.TB, url string) *sql.DB {
	t.Helper()
	db, err := open(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func open(url string) (*sql.DB, error) {
	if rest, ok := strings.CutPrefix(url, "mysql://"); ok {
		return sql.Open("mysql", strings.NewReplacer("@", "@tcp(", "/", ")/").Replace(rest))
	}
	return sql.Open("pgx", url+"?default_query_exec_mode=exec")
}

// need starts the server, unless it is running.
func (s *server) need(t testing.TB) {
	t.Helper()
	for _, program := range s.programs {
		if find(program) != "" {
			continue
		}
		report := t.Skipf
		if os.Getenv("CI") == "true" {
			report = t.Fatalf
		}
		report("%s is not installed: no %s; install Debian's postgresql, pgbouncer and mariadb-server", s.name, program)
	}
	s.once.Do(func() {
		s.err = s.start()
		s.started.Store(true)
	})
	if s.err != nil {
		t.Fatalf("starting %s: %v", s.name, s.err)
	}
}

func (s *server) database(t testing.TB) string {
	t.Helper()
	s.need(t)
	name := fmt.Sprintf("store%d", databases.Add(1))
	if _, err := s.admin.Exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	return s.url + name
}

// find also looks where Debian keeps server programs.
func find(program string) string {
	versions, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program)
	for _, candidate := range append([]string{program, "/usr/sbin/" + program}, versions...) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

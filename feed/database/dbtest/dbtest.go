// Package dbtest gives tests empty databases on throwaway PostgreSQL and MariaDB
// servers, started on loopback from the installed programs.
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

var (
	postgres  = &server{name: "PostgreSQL", owner: "postgres", programs: []string{"initdb", "postgres"}, launch: launchPostgres}
	mariadb   = &server{name: "MariaDB", owner: "mysql", programs: []string{"mariadb-install-db", "mariadbd"}, launch: launchMariaDB}
	databases atomic.Int64
)

// Postgres is the target URL of a new, empty database.
func Postgres(t testing.TB) string { return postgres.database(t) }

// MariaDB is the target URL of a new, empty database.
func MariaDB(t testing.TB) string { return mariadb.database(t) }

// Stop ends the servers and removes their files.
func Stop() {
	postgres.stop()
	mariadb.stop()
}

// Open connects to a database by the URL that Postgres or MariaDB gave.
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
	return sql.Open("pgx", url)
}

func (s *server) database(t testing.TB) string {
	t.Helper()
	for _, program := range s.programs {
		if find(program) != "" {
			continue
		}
		report := t.Skipf
		if os.Getenv("CI") == "true" {
			report = t.Fatalf
		}
		report("%s is not installed: no %s; install Debian's postgresql and mariadb-server", s.name, program)
	}
	s.once.Do(func() { s.err = s.start() })
	if s.err != nil {
		t.Fatalf("starting %s: %v", s.name, s.err)
	}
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

func launchPostgres(s *server, port string) (setup, serve *exec.Cmd, err error) {
	data, passwordFile := filepath.Join(s.dir, "data"), filepath.Join(s.dir, "password")
	s.url, s.adminDatabase = "postgres://loom:"+Password+"@127.0.0.1:"+port+"/", "postgres"
	setup = exec.Command(find("initdb"), "-D", data, "-U", "loom", "--pwfile", passwordFile, "-A", "password",
		"-E", "UTF8", "--no-locale", "--no-sync")
	serve = exec.Command(find("postgres"), "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "fsync=off")
	return setup, serve, os.WriteFile(passwordFile, []byte(Password), 0o644)
}

// launchMariaDB leaves the server's own default of latin1, as older installations have.
func launchMariaDB(s *server, port string) (setup, serve *exec.Cmd, err error) {
	data, initFile := "--datadir="+filepath.Join(s.dir, "data"), filepath.Join(s.dir, "init.sql")
	s.url = "mysql://loom:" + Password + "@127.0.0.1:" + port + "/"
	setup = exec.Command(find("mariadb-install-db"), "--no-defaults", data, "--skip-test-db", "--skip-name-resolve",
		"--tmpdir="+s.dir, "--innodb-flush-method=nosync")
	serve = exec.Command(find("mariadbd"), "--no-defaults", data, "--bind-address=127.0.0.1", "--port="+port,
		"--socket="+filepath.Join(s.dir, "socket"), "--tmpdir="+s.dir, "--init-file="+initFile, "--skip-name-resolve",
		"--innodb-flush-method=nosync", "--debug-no-sync")
	grant := "GRANT ALL ON *.* TO loom@'127.0.0.1' IDENTIFIED BY '" + Password + "';\n"
	return setup, serve, os.WriteFile(initFile, []byte(grant), 0o644)
}

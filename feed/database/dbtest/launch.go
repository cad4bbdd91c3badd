package dbtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

func launchPostgres(s *server, port string) (setup, serve *exec.Cmd, err error) {
	data, passwordFile := filepath.Join(s.dir, "data"), filepath.Join(s.dir, "password")
	s.url, s.adminDatabase = "postgres://loom:"+Password+"@127.0.0.1:"+port+"/", "postgres"
	setup = exec.Command(find("initdb"), "-D", data, "-U", "loom", "--pwfile", passwordFile, "-A", "password",
		"-E", "UTF8", "--no-locale", "--no-sync")
	serve = exec.Command(find("postgres"), "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "fsync=off",
		"-c", "ssl=on", "-c", "ssl_cert_file="+s.file(certificateFile), "-c", "ssl_key_file="+s.file(keyFile))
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
	serve.Args = append(serve.Args, s.mysqlTLS()...)
	grant := "GRANT ALL ON *.* TO loom@'127.0.0.1' IDENTIFIED BY '" + Password + "' WITH GRANT OPTION;\n"
	return setup, serve, os.WriteFile(initFile, []byte(grant), 0o644)
}

func launchMySQL(s *server, port string) (setup, serve *exec.Cmd, err error) {
	s.url = "mysql://loom:" + Password + "@127.0.0.1:" + port + "/"
	common := []string{"--no-defaults", "--datadir=" + s.file("data"), "--tmpdir=" + s.dir, "--innodb-flush-method=nosync"}
	setup = exec.Command(s.programs[0], slices.Concat(common, []string{"--initialize-insecure"})...)
	serve = exec.Command(s.programs[0], slices.Concat(common, s.mysqlTLS(), []string{
		"--bind-address=127.0.0.1", "--port=" + port, "--socket=" + s.file("socket"), "--init-file=" + s.file("init.sql"),
		"--skip-name-resolve", "--mysqlx=OFF", "--skip-log-bin",
	})...)
	grant := "CREATE USER loom@'127.0.0.1' IDENTIFIED BY '" + Password + "';\n" +
		"GRANT ALL ON *.* TO loom@'127.0.0.1' WITH GRANT OPTION;\n"
	return setup, serve, os.WriteFile(s.file("init.sql"), []byte(grant), 0o644)
}

func (s *server) mysqlTLS() []string {
	certificate := s.file(certificateFile)
	return []string{"--ssl-ca=" + certificate, "--ssl-cert=" + certificate, "--ssl-key=" + s.file(keyFile)}
}

// launchPgBouncer hands out its connections in turn, so that a client keeps meeting another.
func launchPgBouncer(s *server, port string) (setup, serve *exec.Cmd, err error) {
	s.url, s.adminDatabase = "postgres://loom:"+Password+"@127.0.0.1:"+port+"/", "postgres"
	settings := fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = plain
auth_file = %s
pool_mode = transaction
server_round_robin = 1
server_idle_timeout = 2
`, postgres.port, port, s.file("users"))
	return nil, exec.Command(find("pgbouncer"), s.file("pgbouncer.ini")), errors.Join(
		os.WriteFile(s.file("pgbouncer.ini"), []byte(settings), 0o644),
		os.WriteFile(s.file("users"), fmt.Appendf(nil, "%q %q\n", "loom", Password), 0o644))
}

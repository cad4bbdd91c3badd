package database

import (
	"net"
	"strings"
	"testing"

	"loomwatch/feed/database/dbtest"
)

func TestMain(m *testing.M) {
	defer dbtest.Stop()
	m.Run()
}

// works stands where a test expects no error.
const works = Cause(255)

// attempt is a URL's options, and what comes of them.
type attempt struct {
	options string
	cause   Cause
	says    string // a part of the error, or else the query's answer
}

// ask runs a query for one text on a database of its own.
func ask(t *testing.T, url, query string) (answer string, cause Cause) {
	t.Helper()
	u, err := Parse(url)
	if err != nil {
		t.Fatal(err)
	}
	d := New(u, Limits{})
	defer func() { _ = d.Close() }()
	db, err := d.Open()
	if err == nil {
		err = db.QueryRowContext(t.Context(), query).Scan(&answer)
	}
	if err == nil {
		return answer, works
	}
	e := d.Explain(err)
	return e.Error(), e.Cause
}

func try(t *testing.T, url, query string, attempts ...attempt) {
	t.Helper()
	for _, a := range attempts {
		answer, cause := ask(t, url+"?"+a.options, query)
		if cause != a.cause || !strings.Contains(answer, a.says) || strings.Contains(answer, dbtest.Password) {
			t.Errorf("?%s: got cause %d and %q, want cause %d and %q", a.options, cause, answer, a.cause, a.says)
		}
	}
}

func byName(url string) string { return strings.Replace(url, "127.0.0.1", "localhost", 1) }

func TestLibpqOptionsWorkOrAreNamed(t *testing.T) {
	t.Parallel()
	for _, url := range []string{dbtest.Postgres(t), dbtest.PgBouncer(t)} {
		try(t, url, "SHOW application_name",
			attempt{"keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3", works, "loomwatch"},
			attempt{"keepalives=0&gssencmode=disable&sslcompression=0&pgbouncer=true", works, "loomwatch"},
			attempt{"fallback_application_name=sync", works, "sync"},
			attempt{"keepalives=yes", BadOptions, `"keepalives" takes a whole number`},
			attempt{"gssencmode=require", BadOptions, `"gssencmode" is supported only as disable or prefer`},
			attempt{"sslcrl=revoked.pem", BadOptions, `"sslcrl" is not supported`},
			attempt{"ssl-ca=ca.pem", BadOptions, "ssl-ca"},
			attempt{"schema=public", BadOptions, "schema"},
		)
	}
	try(t, dbtest.Postgres(t), "SHOW search_path", attempt{"options=-csearch_path%3Dpms", works, "pms"})
	try(t, dbtest.PgBouncer(t), "SELECT 1", attempt{"sslmode=require", NoTLS, "turn TLS on"})
	try(t, dbtest.PgBouncer(t)+"x", "SELECT 1", attempt{"", NoDatabase, "create the database"})
	try(t, strings.Replace(dbtest.PgBouncer(t), "loom:", "loom:x", 1), "SELECT 1", attempt{"", BadLogin, "password"})
}

func TestPostgresIsVerifiedByAFileOfAuthorities(t *testing.T) {
	t.Parallel()
	const query = "SELECT ssl::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
	url := dbtest.Postgres(t)
	own, _ := dbtest.Certificate(url)
	try(t, url, query,
		attempt{"sslmode=verify-full&sslrootcert=" + own, works, "true"},
		attempt{"sslmode=verify-full", Untrusted, "sslrootcert=PATH"},
		attempt{"sslmode=verify-ca&sslrootcert=" + dbtest.OtherAuthority(t), Untrusted, "sslrootcert=PATH"},
		attempt{"sslmode=verify-full&sslrootcert=missing.pem", BadOptions, "CA file"},
	)
	try(t, byName(url), query,
		attempt{"sslmode=verify-ca&sslrootcert=" + own, works, "true"},
		attempt{"sslmode=verify-full&sslrootcert=" + own, Untrusted, "host's name"},
	)
}

func onEveryMySQL(t *testing.T, test func(t *testing.T, url string)) {
	t.Parallel()
	for name, url := range map[string]func(testing.TB) string{"mariadb": dbtest.MariaDB, "mysql": dbtest.MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, url(t))
		})
	}
}

// cipherQuery answers "TLS" and more, or else "clear".
func cipherQuery(t *testing.T) string {
	table := "performance_schema.session_status"
	if strings.HasSuffix(t.Name(), "mariadb") {
		table = "information_schema.session_status"
	}
	return "SELECT IF(variable_value = '', 'clear', variable_value) FROM " + table + " WHERE variable_name = 'Ssl_version'"
}

func TestMySQLsOptionsForTLS(t *testing.T) {
	onEveryMySQL(t, func(t *testing.T, url string) {
		own, _ := dbtest.Certificate(url)
		other := dbtest.OtherAuthority(t)
		try(t, url, cipherQuery(t),
			attempt{"", works, "TLS"},
			attempt{"ssl-mode=DISABLED", works, "clear"},
			attempt{"tls=false", works, "clear"},
			attempt{"ssl-mode=REQUIRED", works, "TLS"},
			attempt{"sslMode=verify_identity&ssl_ca=" + own, works, "TLS"},
			attempt{"tls=true&ssl-ca=" + own, works, "TLS"},
			attempt{"tls=true", Untrusted, "ssl-ca=PATH"},
			attempt{"ssl-ca=" + other, Untrusted, "ssl-ca=PATH"},
			attempt{"ssl-mode=REQUIRED&ssl-ca=" + other, Untrusted, "ssl-ca=PATH"},
			attempt{"ssl-ca=", BadOptions, `file of "ssl-ca"`},
			attempt{"ssl-ca=database.go", BadOptions, "no certificate"},
			attempt{"ssl-mode=VERIFY_CA", BadOptions, `needs the option "ssl-ca"`},
			attempt{"ssl-mode=on", BadOptions, "VERIFY_IDENTITY"},
			attempt{"ssl-mode=REQUIRED&tls=false", BadOptions, "disagree"},
			attempt{"ssl-mode=REQUIRED;timeout=5s", BadOptions, "percent-encoded"},
		)
		try(t, byName(url), cipherQuery(t),
			attempt{"ssl-mode=VERIFY_CA&ssl-ca=" + own, works, "TLS"},
			attempt{"ssl-mode=VERIFY_IDENTITY&ssl-ca=" + own, Untrusted, "host's name"},
		)
	})
}

func TestMySQLTakesAClientsCertificate(t *testing.T) {
	onEveryMySQL(t, func(t *testing.T, url string) {
		name := url[strings.LastIndex(url, "/")+1:]
		for _, statement := range []string{"CREATE USER " + name + " REQUIRE X509", "GRANT SELECT ON " + name + ".* TO " + name} {
			if _, err := dbtest.Open(t, url).Exec(statement); err != nil {
				t.Fatal(err)
			}
		}
		certificate, key := dbtest.Certificate(url)
		try(t, strings.Replace(url, "loom:"+dbtest.Password, name, 1), "SELECT 1",
			attempt{"ssl-cert=" + certificate + "&ssl-key=" + key, works, "1"},
			attempt{"", BadLogin, "denied"},
			attempt{"ssl-cert=" + certificate, BadOptions, "ssl-key"},
		)
	})
}

func TestOtherMySQLOptionsWorkOrAreNamed(t *testing.T) {
	onEveryMySQL(t, func(t *testing.T, url string) {
		try(t, url, "SELECT @@wait_timeout",
			attempt{"wait_timeout=77&timeout=5s&charset=latin1", works, "77"},
			attempt{"user=other&password=other", works, ""},
			attempt{"ssl-crl=revoked.pem", BadOptions, `"ssl-crl" is not supported`},
			attempt{"useSSL=true", BadOptions, "useSSL"},
			attempt{"serverTimezone=Asia/Kolkata", BadOptions, "serverTimezone"},
			attempt{"pwd=" + dbtest.Password, BadOptions, "pwd"},
		)
	})
}

func TestOnlyAServerThatIsAwayIsSaidToBeDown(t *testing.T) {
	t.Parallel()
	hangsUp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for conn, err := hangsUp.Accept(); err == nil; conn, err = hangsUp.Accept() {
			_ = conn.Close()
		}
	}()
	for range 2 {
		for _, scheme := range []string{"postgres", "mysql"} {
			try(t, scheme+"://app@"+hangsUp.Addr().String()+"/pms", "SELECT 1", attempt{"", Unreachable, "the database is up"})
		}
		_ = hangsUp.Close() // and then it refuses
	}
	for _, url := range []string{dbtest.Postgres(t), dbtest.MariaDB(t)} {
		if answer, cause := ask(t, url, "SELEKT"); cause != Unknown || strings.Contains(answer, "is up") {
			t.Errorf("got cause %d and %q", cause, answer)
		}
	}
}

package apply

import (
	"strings"
	"testing"

	. "loomwatch/feed/apply/applytest"
)

func TestTargetsAreShownWithoutSecrets(t *testing.T) {
	for text, want := range map[string][2]string{
		"data/pms.db":                                 {"sqlite:data/pms.db", "pms.db"},
		"sqlite:a?b#c.db":                             {"sqlite:a?b#c.db", "a?b#c.db"},
		"sqlite:///var/pms.db":                        {"sqlite:/var/pms.db", "pms.db"},
		"./a:b.db":                                    {"sqlite:./a:b.db", "a:b.db"},
		"postgres://app:SECRET@db:5432/pms":           {"postgres://app@db:5432/pms", "pms"},
		"POSTGRESQL://app:SE@CRET%40@db/pms":          {"postgresql://app@db/pms", "pms"},
		"postgres:///pms?host=/run&password=SECRET":   {"postgres:///pms", "pms"},
		"mariadb://app:SECRET@db/pms":                 {"mariadb://app@db/pms", "pms"},
		"https://SECRET@pms.test/api/v1/web-hook?k=S": {"https://pms.test/api/v1/web-hook", "pms.test"},
		"https://pms.test/hook/9f2c/SECRET#SECRET":    {"https://pms.test/hook/***/***", "pms.test"},
		"http://[::1]:8000/hook":                      {"http://[::1]:8000/hook", "[::1]:8000"},
		"http://localhost/hook":                       {"http://localhost/hook", "localhost"},
	} {
		spec, err := Parse(text)
		Must(t, err)
		Same(t, text, [2]string{spec.String(), spec.Label()}, want)
		Same(t, text, spec.Webhook(), strings.HasPrefix(text, "http"))
	}
}

func TestAMistakenTargetIsNeitherAFileNorRepeated(t *testing.T) {
	for _, text := range []string{
		"", "sqlite:", ":memory:", "redis://:SECRET@db", "postgress://app:SECRET@db/pms", "postgres:app:SECRET@db",
		"postgres://app:SECRET%zz@db/pms", "postgres://app:12/SECRET@db/pms", "mysql://app:a@b#SECRET@db/pms",
		"mysql://app:SECRET@db", "app:SECRET@tcp(db)/pms", "host=db password=SECRET", " postgres://app:SECRET@db/pms",
		"http://pms.test/SECRET", "http://127.0.0.1.pms.test/", "https:///SECRET",
	} {
		_, err := Parse(text)
		FailsWith(t, err, ErrUsage)
		if strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestHandlersThatLookAlikeKeepTheirOwnCursors(t *testing.T) {
	a, _ := Parse("https://pms.test/hook?tenant=1")
	b, _ := Parse("https://pms.test/hook?tenant=2")
	Same(t, "same key", a.HandlerKey() == b.HandlerKey(), false)
}

func TestAURLWithNoSchemeIsNotAFile(t *testing.T) {
	for text, file := range map[string]bool{
		"127.0.0.1": false, "localhost": false, "127.0.0.1:8080/hook": false, "pms.example/webhooks/doorloom": false, "localhost/hook": false, "[::1]:80": false,
		"pms.db": true, "data/pms.db": true, "./pms.example/store.db": true, "../pms.db": true, "sqlite:v1.2/store.db": true,
	} {
		if _, err := Parse(text); (err == nil) != file {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzATargetNeverShowsItsPassword(f *testing.F) {
	f.Add("postgres", "user", "", "db.example/pms?sslmode=disable")
	f.Add("mysql", "user", "/#?", "db.example:3306/pms")
	f.Add("https", "", "1/", "pms.example/hooks")
	f.Fuzz(func(t *testing.T, scheme, user, passwordStart, rest string) {
		const secret = "s3cr3tw0rd"
		if strings.ContainsAny(scheme+user, ":/") || strings.Contains(strings.ToLower(scheme+user+rest), secret) {
			t.Skip()
		}
		spec, err := Parse(scheme + "://" + user + ":" + passwordStart + secret + "@" + rest)
		shown := spec.String() + spec.Label()
		if err != nil {
			shown = err.Error()
		}
		if strings.Contains(shown, secret) {
			t.Errorf("it shows %q", shown)
		}
	})
}

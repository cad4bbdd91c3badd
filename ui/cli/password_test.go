package cli

import (
	"strings"
	"testing"

	"loomwatch/feed/database/dbtest"
	"loomwatch/feed/sim"
)

func TestADatabasePasswordIsNeverShown(t *testing.T) {
	t.Parallel()
	for name, store := range map[string]func(testing.TB) string{"PostgreSQL": dbtest.Postgres, "MariaDB": dbtest.MariaDB} {
		t.Run(name, func(t *testing.T) {
			right := store(t)
			wrong := strings.Replace(right, dbtest.Password, dbtest.Password+"2", 1)
			u := newOperator(t, sim.Config{Events: 50})
			for _, c := range []struct {
				code int
				args []string
			}{
				{0, []string{"apply", "--target", right}},
				{0, []string{"apply", "--target", right, "--json"}},
				{0, []string{"status", "--target", right}},
				{exitFailed, []string{"apply", "--target", wrong}},
				{exitFailed, []string{"apply", "--target", right + "_absent", "--json"}},
				{checkUnknown, []string{"status", "--check", "--target", wrong}},
			} {
				p := u.start(c.args...)
				<-p.ended
				said := p.stdout.String() + p.stderr.String()
				if p.ProcessState.ExitCode() != c.code || said == "" || strings.Contains(said, dbtest.Password) {
					t.Errorf("%v: %v, want %d and no password in:\n%s", c.args, p.ProcessState, c.code, said)
				}
			}
		})
	}
}

package clitest

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
	_ "modernc.org/sqlite" // registers "sqlite"
)

func need(ts *testscript.TestScript, ok bool, usage string) {
	if !ok {
		ts.Fatalf("usage: %s", usage)
	}
}

func pattern(ts *testscript.TestScript, text string) *regexp.Regexp {
	re, err := regexp.Compile("(?m)" + text)
	ts.Check(err)
	return re
}

// exits runs a program that must end with a given code, and not show a secret.
func exits(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) >= 2, "exits CODE PROGRAM [ARG...]")
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	if said := ts.ReadFile("stdout") + ts.ReadFile("stderr"); strings.Contains(said, Key) || strings.Contains(said, secret) {
		ts.Fatalf("the output shows a secret")
	}
}

// await waits until a file matches. The pattern's first group becomes $MATCH.
func await(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "await PATTERN FILE")
	re := pattern(ts, args[0])
	var content []byte
	if !Eventually(func() bool {
		content, _ = os.ReadFile(ts.MkAbs(args[1])) // it may not exist yet
		return re.Match(content)
	}) {
		ts.Fatalf("%s never matched %q:\n%s", args[1], args[0], content)
	}
	if groups := re.FindSubmatch(content); len(groups) > 1 {
		ts.Setenv("MATCH", string(groups[1]))
	}
}

// retry runs a program until its stdout matches.
func retry(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) >= 2, "retry PATTERN PROGRAM [ARG...]")
	re := pattern(ts, args[0])
	if !Eventually(func() bool { return ts.Exec(args[1], args[2:]...) == nil && re.MatchString(ts.ReadFile("stdout")) }) {
		ts.Fatalf("the output never matched %q", args[0])
	}
}

// sigterm signals every background program; testscript's kill has no SIGTERM.
func sigterm(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 0, "sigterm")
	for _, cmd := range ts.BackgroundCmds() {
		ts.Check(cmd.Process.Signal(syscall.SIGTERM))
	}
}

// fetch gets a URL until its body matches, and makes that body stdout.
func fetch(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "fetch PATTERN URL")
	re := pattern(ts, args[0])
	var body []byte
	matched := Eventually(func() bool {
		resp, err := http.Get(args[1])
		ts.Check(err)
		body, err = io.ReadAll(resp.Body)
		ts.Check(errors.Join(err, resp.Body.Close()))
		return re.Match(body)
	})
	_, err := ts.Stdout().Write(body)
	ts.Check(err)
	if !matched {
		ts.Fatalf("the body never matched %q", args[0])
	}
}

// query prints the rows of a statement on a SQLite file or, for "postgres", on the script's database.
func query(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "sql FILE STATEMENT")
	driver, address := "sqlite", "file:"+ts.MkAbs(args[0])+"?mode=rw&_pragma=busy_timeout(30000)"
	if args[0] == "postgres" {
		driver, address = "pgx", ts.Getenv("LOOMWATCH_DB")
	}
	db, err := sql.Open(driver, address)
	ts.Check(err)
	rows, err := Rows(db, args[1])
	ts.Check(errors.Join(err, db.Close()))
	_, err = io.WriteString(ts.Stdout(), strings.Join(rows, ""))
	ts.Check(err)
}

// Rows gives a statement's rows as lines, with a bar between columns.
func Rows(db *sql.DB, statement string) (lines []string, err error) {
	rows, err := db.Query(statement)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		cells, into := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range cells {
			into[i] = &cells[i]
		}
		err = rows.Scan(into...)
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = cell.String
		}
		lines = append(lines, fmt.Sprintln(strings.Join(texts, "|")))
	}
	return lines, err
}

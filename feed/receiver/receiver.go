// Package receiver reads the user's own side: a cursor or a table of rows, from a
// database, a file or a command. It never writes there.
package receiver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loomwatch/feed/database"
	"loomwatch/feed/file"
	"loomwatch/feed/shell"
	"loomwatch/model"
	"loomwatch/model/state"
)

type kind uint8

const (
	noSource kind = iota
	fromSQL
	fromFile
	fromCommand
)

var prefixes = map[string]kind{"sql": fromSQL, "file": fromFile, "cmd": fromCommand}

// Source is where to read. The zero Source is none.
type Source struct {
	kind kind
	text string
	db   *database.Database
}

// ErrUnknownSource means that the text is no source.
var ErrUnknownSource = errors.New("a source is sql:SELECT …, file:PATH or cmd:COMMAND")

// Parse reads sql:SELECT …, file:PATH or cmd:COMMAND. db may be nil unless it is the
// first. Its errors leave the text out, since a command may hold a password.
func Parse(text string, db *database.Database) (Source, error) {
	prefix, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	s := Source{kind: prefixes[strings.ToLower(prefix)], text: strings.TrimSpace(rest), db: db}
	switch {
	case s.kind == noSource || s.text == "":
		return Source{}, ErrUnknownSource
	case s.kind == fromSQL && db == nil:
		return Source{}, model.WithRemedy(errors.New("a sql: source needs a database"), model.NameDatabase)
	case s.kind == fromSQL:
		return s, checkSelect(s.text)
	}
	return s, nil
}

// Given reports whether there is a source.
func (s Source) Given() bool { return s.kind != noSource }

// Cheap reports whether reading it costs the user's systems nothing.
func (s Source) Cheap() bool { return s.kind == fromFile }

// Rows reads a table.
func (s Source) Rows(ctx context.Context) (*state.Table, error) {
	if s.kind == fromSQL {
		return selectRows(ctx, s.db, s.text)
	}
	raw, err := s.bytes(ctx, state.MaxTable)
	if err != nil {
		return nil, err
	}
	return parseTable(raw)
}

// Received is Rows for a list of events, which may also be a log that holds their envelopes.
func (s Source) Received(ctx context.Context) (*state.Table, error) {
	if s.kind == fromSQL {
		return s.Rows(ctx)
	}
	raw, err := s.bytes(ctx, state.MaxTable)
	if err != nil {
		return nil, err
	}
	logged := &state.Table{Columns: []string{state.EventIDColumn}}
	_, logErr := file.Read("the log", bytes.NewReader(raw), func(records []model.Record) (err error) {
		for i := range records {
			err = cmp.Or(err, logged.Add([]byte(records[i].Event.ID)))
		}
		return err
	})
	if logged.Len() > 0 {
		return logged, logErr
	}
	return parseTable(raw)
}

// bytes is the file's content, or what the command printed.
func (s Source) bytes(ctx context.Context, limit int) ([]byte, error) {
	out := &limited{limit: limit}
	if s.kind == fromCommand {
		err := shell.Run(ctx, s.text, nil, out)
		return out.content, cmp.Or(out.err, err)
	}
	// Opening a pipe would wait for ever.
	info, err := os.Stat(s.text)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file; cmd: takes what a command prints", s.text)
	case info.Size() > int64(limit):
		return nil, fmt.Errorf("%s is %w of %s", s.text, model.ErrLimit, model.Count(limit, "byte"))
	}
	return os.ReadFile(s.text)
}

// limited is a buffer that fails once it is full.
type limited struct {
	content []byte
	limit   int
	err     error
}

func (l *limited) Write(p []byte) (int, error) {
	if len(l.content)+len(p) > l.limit {
		l.err = fmt.Errorf("what the command printed is %w of %s", model.ErrLimit, model.Count(l.limit, "byte"))
		return 0, l.err
	}
	l.content = append(l.content, p...)
	return len(p), nil
}

// asText decodes UTF-16 with a byte-order mark, and drops UTF-8's.
func asText(raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}

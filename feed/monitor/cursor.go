package monitor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"loomwatch/feed/database"
	"loomwatch/feed/receiver"
	"loomwatch/model"
	"loomwatch/model/health"
)

// parseConsumer reads the two halves of NAME=SOURCE.
func parseConsumer(name, text string, db *database.Database) (*consumer, error) {
	c := &consumer{every: cursorEvery, Consumer: health.Consumer{Name: name, Source: sourceOf(name, text)}}
	source, err := receiver.Parse(text, db)
	cursor, isNumber := model.ParseSequence(text)
	switch {
	case name == "" || strings.ContainsAny(name, ": ") || !isNumber && errors.Is(err, receiver.ErrUnknownSource):
		return nil, model.WithRemedy(errors.New("a consumer is not understood"), model.SpellConsumer)
	case isNumber:
		c.read = func(context.Context) (int64, error) { return cursor, nil }
		return c, nil
	case !source.Cheap():
		c.every = costlyCursorEvery
	}
	c.read = source.Cursor
	return c, err
}

// openDatabase prepares the user's database, without touching it.
func (m *Monitor) openDatabase() error {
	if m.config.Database == "" {
		return nil
	}
	url, err := database.Parse(m.config.Database)
	if err != nil {
		return Usage(fmt.Errorf("the database's URL is %w; give a SQLite path, postgres://… or mysql://…", err))
	}
	m.database = database.New(url, database.Limits{})
	return nil
}

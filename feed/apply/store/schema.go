package store

import (
	"context"
	"fmt"
	"strings"

	"loomwatch/model"
)

// schemaVersion is kept in loomwatch_cursor.schema_version, where every later
// release must leave it.
const schemaVersion = 1

// table describes one table of the contract.
type table struct {
	name       string
	definition string
	key        []string
	rest       []string // written after the key
}

var (
	nightsTable = &table{
		"loomwatch_nights",
		`property_id {int} NOT NULL, type {name} NOT NULL, night {date} NOT NULL,
		sequence {int} NOT NULL, data {text} NOT NULL, context {text} NOT NULL`,
		[]string{"property_id", "type", "night"}, []string{"sequence", "data", "context"},
	}
	bookingsTable = &table{
		"loomwatch_bookings",
		`booking_id {int} NOT NULL, property_id {int}, sequence {int} NOT NULL, data {text} NOT NULL`,
		[]string{"booking_id"}, []string{"property_id", "sequence", "data"},
	}
	propertiesTable = &table{
		"loomwatch_properties",
		`property_id {int} NOT NULL, type {name} NOT NULL, sequence {int} NOT NULL, data {text} NOT NULL`,
		[]string{"property_id", "type"}, []string{"sequence", "data"},
	}
	unappliedTable = &table{
		"loomwatch_unapplied",
		`sequence {int} NOT NULL, reason {text} NOT NULL, envelope {bytes} NOT NULL`,
		[]string{"sequence"}, []string{"reason", "envelope"},
	}
	gapsTable = &table{
		"loomwatch_gaps",
		`first_sequence {int} NOT NULL, last_sequence {int} NOT NULL`,
		[]string{"first_sequence"}, []string{"last_sequence"},
	}
	originTable = &table{
		"loomwatch_origin",
		`only_row {int} NOT NULL, base_url {text} NOT NULL`,
		[]string{"only_row"}, []string{"base_url"},
	}
	// aliasesTable is no part of the version, since a store works without it.
	aliasesTable = &table{
		"loomwatch_aliases",
		`property_id {int} NOT NULL, alias {text}, master_property_id {int}, sequence {int} NOT NULL`,
		[]string{"property_id"}, []string{"alias", "master_property_id", "sequence"},
	}
	// only_row lets the database decide which of two integrations came first.
	cursorTable = &table{
		"loomwatch_cursor",
		`integration_id {int} NOT NULL, sequence {int} NOT NULL, event_id {text},
		floor_sequence {int} NOT NULL DEFAULT 0, newest_sequence {int} NOT NULL DEFAULT 0, newest_event_id {text},
		polled_at {int} NOT NULL DEFAULT 0, schema_version {int} NOT NULL, only_row {int} NOT NULL DEFAULT 1 UNIQUE`,
		[]string{"integration_id"}, []string{"sequence", "schema_version"},
	}
)

// coreTables are in every store, also one of the first release.
var coreTables = []*table{nightsTable, bookingsTable, propertiesTable, unappliedTable, gapsTable, cursorTable}

// firstTables are made together for a new store. MySQL commits each by itself, so the
// cursor's comes last: where it exists, all do.
var firstTables = []*table{nightsTable, bookingsTable, propertiesTable, unappliedTable, gapsTable, originTable, cursorTable}

func (t *table) reading() string { return "a read of " + t.name }
func (t *table) writing() string { return "a write to " + t.name }

func tableOf(t model.Type) *table {
	switch {
	case t.Windowed():
		return nightsTable
	case t == model.Booking:
		return bookingsTable
	}
	return propertiesTable
}

func (c *session) hasTable(t *table) (bool, error) {
	var count int
	err := c.scan(t.reading(), fmt.Sprintf(c.tableExists, t.name), &count)
	return count > 0, err
}

// createTables makes those that are missing.
func (c *session) createTables(tables []*table) error {
	if c.lockSchema != "" {
		if err := c.exec("the creation of tables", c.lockSchema); err != nil {
			return err
		}
	}
	for _, t := range tables {
		if err := c.exec("the creation of "+t.name, c.creation(t)); err != nil {
			return err
		}
	}
	return nil
}

func (d *dialect) creation(t *table) string {
	options := "{options}"
	if len(t.key) > 1 {
		options += "{clustered}"
	}
	return d.types.Replace(fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s, PRIMARY KEY (%s))%s",
		t.name, strings.Join(strings.Fields(t.definition), " "), strings.Join(t.key, ", "), options))
}

// addTable gives an older store a table that it lacks. That is a transaction of its own,
// since MySQL would end any other by it.
func (f *storeRun) addTable(ctx context.Context, t *table) error {
	exists, err := f.session(ctx, f.db).hasTable(t)
	if exists || err != nil {
		return err
	}
	return f.inTx(ctx, f.db, func(c *session) error { return c.createTables([]*table{t}) })
}

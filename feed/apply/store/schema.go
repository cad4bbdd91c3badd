package store

import (
	"context"
	"database/sql"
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
	// only_row lets the database decide which of two integrations came first.
	cursorTable = &table{
		"loomwatch_cursor",
		`integration_id {int} NOT NULL, sequence {int} NOT NULL, event_id {text},
		floor_sequence {int} NOT NULL DEFAULT 0, newest_sequence {int} NOT NULL DEFAULT 0, newest_event_id {text},
		polled_at {int} NOT NULL DEFAULT 0, schema_version {int} NOT NULL, only_row {int} NOT NULL DEFAULT 1 UNIQUE`,
		[]string{"integration_id"}, []string{"sequence", "schema_version"},
	}
)

func tableOf(t model.Type) *table {
	switch {
	case t.Windowed():
		return nightsTable
	case t == model.Booking:
		return bookingsTable
	}
	return propertiesTable
}

// createTables makes whatever is missing. MySQL commits each table by itself, so
// the cursor's comes last: where it exists, all do.
func (d *dialect) createTables(ctx context.Context, tx *sql.Tx) error {
	if d.lockSchema != "" {
		if _, err := tx.ExecContext(ctx, d.lockSchema); err != nil {
			return err
		}
	}
	for _, t := range []*table{nightsTable, bookingsTable, propertiesTable, unappliedTable, gapsTable, originTable, cursorTable} {
		options := "{options}"
		if len(t.key) > 1 {
			options += "{clustered}"
		}
		statement := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s, PRIMARY KEY (%s))%s",
			t.name, strings.Join(strings.Fields(t.definition), " "), strings.Join(t.key, ", "), options)
		if _, err := tx.ExecContext(ctx, d.types.Replace(statement)); err != nil {
			return err
		}
	}
	return nil
}

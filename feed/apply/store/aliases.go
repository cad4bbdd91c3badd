package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"loomwatch/feed/apply"
	"loomwatch/feed/database"
	"loomwatch/model"
)

// alias is one row of loomwatch_aliases: how an event describes its property.
type alias struct {
	model.Identity
	sequence int64
}

// aliases is rows by property.
type aliases map[int64]alias

// writeAliases writes those above the floor. An event that is stale for its own keys
// may still be its property's newest, if its booking has since moved away.
func (c *session) writeAliases(rows aliases, floor int64) error {
	w := c.inserter(aliasesTable, c.ifNewer)
	for _, property := range slices.Sorted(maps.Keys(rows)) {
		if a := rows[property]; a.sequence > floor {
			w.add(len(a.Alias), property, orNull(storable(a.Alias)), orNull(a.Master), a.sequence)
		}
	}
	return w.flush()
}

// aliasesCheck is what a process finds out about a store's loomwatch_aliases.
type aliasesCheck struct {
	done     bool
	at       time.Time
	denied   bool    // the user may not create or write the table
	unfilled []int64 // properties that have rows, and no event at hand to take an alias from
}

// stands is false once a refusal is old enough to ask again, since rights may be granted.
func (a *aliasesCheck) stands() bool { return !a.denied || time.Since(a.at) < time.Minute }

func (f *storeRun) keepsAliases() bool { return !f.aliasesCheck.denied }

// note takes in rows that have been written.
func (a *aliasesCheck) note(written aliases) {
	// A copy, since another run may share the list.
	a.unfilled = slices.DeleteFunc(slices.Clone(a.unfilled), func(property int64) bool {
		_, filled := written[property]
		return filled
	})
}

func (a aliasesCheck) warnings() []string {
	switch {
	case a.denied:
		return []string{"loomwatch_aliases is not kept up to date, since this user may not create or write it. " +
			"Nothing else depends on it. Grant CREATE for one run or, if the table exists, SELECT, INSERT and UPDATE."}
	case len(a.unfilled) > 0:
		return []string{fmt.Sprintf("loomwatch_aliases could not be brought up to date for %s of the store's properties, "+
			"whose newest events are not at hand. Each gets its row with its next event.", model.Number(int64(len(a.unfilled))))}
	}
	return []string{}
}

// prepareAliases brings loomwatch_aliases up to date in a store that was made or written
// without it. A new store gets it with its other tables.
func (f *storeRun) prepareAliases(ctx context.Context) error {
	if known := f.lastAliasesCheck.Load(); known != nil && known.stands() && f.now.hasTables {
		f.aliasesCheck = *known
		return nil
	}
	if f.db == nil || !f.now.hasTables && !f.DryRun {
		return nil
	}
	err := f.retry(ctx, timedOut, func() error { return f.checkAliases(ctx) })
	if err != nil || f.DryRun || !f.keepsAliases() {
		return err
	}
	return f.fillAliases(ctx)
}

// checkAliases adds the table if it is missing. It is a convenience, so a user who may
// not create or write it gets a warning, and the run goes on.
func (f *storeRun) checkAliases(ctx context.Context) error {
	err := f.addAliasesTable(ctx)
	denied := f.database.Diagnose(err) == database.Denied
	if err != nil && !denied {
		return err
	}
	f.aliasesCheck = aliasesCheck{done: true, at: time.Now(), denied: denied}
	return nil
}

// rememberAliases spares the next run the check, unless this one failed: the table may be gone.
func (f *storeRun) rememberAliases(failed bool) {
	switch {
	case failed:
		f.lastAliasesCheck.Store(nil)
	case f.aliasesCheck.done && !f.DryRun:
		f.lastAliasesCheck.Store(new(f.aliasesCheck))
	}
}

func (f *storeRun) addAliasesTable(ctx context.Context) error {
	if !f.DryRun {
		if err := f.addTable(ctx, aliasesTable); err != nil {
			return err
		}
	}
	exists, err := f.session(ctx, f.db).hasTable(aliasesTable)
	if err != nil {
		return err
	}
	return f.rehearse(ctx, []*table{aliasesTable}, exists)
}

// fillAliases gives each property whose alias is missing or outdated the one in the newest
// event that the store took for it. What can't be found now is tried at the next start.
func (f *storeRun) fillAliases(ctx context.Context) error {
	var newest map[int64]int64
	err := f.retry(ctx, timedOut, func() (err error) {
		newest, err = f.session(ctx, f.db).outdatedAliases()
		return err
	})
	if err != nil {
		return err
	}
	found := aliases{}
	for _, sequence := range slices.Sorted(maps.Values(newest)) {
		snap := f.Source.Snapshot()
		if snap.Unread().Contains(sequence) {
			snap, err = f.Source.Await(ctx, sequence)
			if err != nil {
				return err
			}
		}
		if e, held := snap.Find(sequence); held && newest[snap.PropertyOf(e.Header)] == sequence {
			found[snap.PropertyOf(e.Header)] = alias{snap.Identities[e.Identity], sequence}
		}
	}
	f.aliasesCheck.unfilled = slices.Collect(maps.Keys(newest))
	f.aliasesCheck.note(found)
	if len(found) == 0 {
		return nil
	}
	return f.retry(ctx, apply.Retryable, func() error {
		return f.inTx(ctx, f.db, func(c *session) error { return c.writeAliases(found, 0) })
	})
}

// outdatedAliases gives the newest sequence of each property whose alias is missing, or
// older than one of its rows.
func (c *session) outdatedAliases() (newest map[int64]int64, err error) {
	newest = map[int64]int64{}
	var property, sequence int64
	for _, t := range []*table{nightsTable, bookingsTable, propertiesTable} {
		query := "SELECT held.property_id, held.newest FROM (SELECT property_id, MAX(sequence) AS newest FROM " + t.name +
			" WHERE property_id IS NOT NULL GROUP BY property_id) AS held " +
			"LEFT JOIN loomwatch_aliases AS known ON known.property_id = held.property_id " +
			"WHERE held.newest > COALESCE(known.sequence, 0)"
		err := c.eachRow(t.reading(), query, []any{&property, &sequence}, func() {
			newest[property] = max(newest[property], sequence)
		})
		if err != nil {
			return nil, err
		}
	}
	return newest, nil
}

package store

import (
	"testing"
	"time"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/model/index"
)

const allAliases = "SELECT property_id, alias, master_property_id, sequence FROM loomwatch_aliases"

func named(property int64, alias string) Event {
	e := Rates(property, 12, 1)
	e.Alias = alias
	return e
}

func TestAnAliasIsItsPropertysNewest(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(named(901, "BELOW"), named(902, "OLD"), named(902, `🏝\u0000`), named(903, "UNMAPPED"), Rates(903, 20, 1),
			named(904, "NULL"), named(905, ` {a,\"b\\} `))
		l.apply(f, apply.Job{After: new(int64(1))})
		l.apply(f, apply.Job{Only: f.Only(1, 2, 4)})
		l.expect(allAliases, `902|🏝\u0000||3`, "903|||5", "904|NULL||6", `905| {a,"b\} ||7`)
		l.expect("SELECT property_id FROM loomwatch_aliases WHERE alias IS NULL", "903")
	})
}

func TestAnExistingStoreGetsItsAliases(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		events := []Event{named(901, "GONE"), named(902, "OLD"), named(902, "NEW"), {Typ: "inventory", Subject: 903, Alias: "LOFT"}}
		l.apply(NewFeed(events...), apply.Job{})
		l.exec("DROP TABLE loomwatch_aliases")

		// Another machine, which has read nothing, and for which the first event has expired.
		f := UnreadFeed(events...).Change(func(s *index.Snapshot) { s.Expired = 1 })
		l.target = l.another()
		Same(l, "a dry run's warnings", len(l.apply(f, apply.Job{DryRun: true}).Warnings), 0)
		_, err := l.db.Exec(allAliases)
		Same(l, "a dry run made no table", err != nil, true)
		Same(l, "warnings", l.apply(f, apply.Job{}).Warnings, aliasesCheck{unfilled: []int64{901}}.warnings())
		l.expect(allAliases, "902|NEW||3", "903|LOFT||4")

		l.target = l.another()
		Same(l, "warnings with all at hand", len(l.apply(NewFeed(events...), apply.Job{}).Warnings), 0)
		l.expect(allAliases, "901|GONE||1", "902|NEW||3", "903|LOFT||4")
	})
}

func TestAWarningLeavesOutWhatTheRunItselfFilled(t *testing.T) {
	l, events := newLab(t, "sqlite", sqliteURL(t)), []Event{named(901, "OLD"), named(901, "NEW")}
	l.apply(NewFeed(events[0]), apply.Job{})
	l.exec("DROP TABLE loomwatch_aliases")
	l.target = l.another()
	f := UnreadFeed(events...).Change(func(s *index.Snapshot) { s.Expired = 1 })
	Same(t, "warnings", len(l.apply(f, apply.Job{}).Warnings), 0)
	l.expect(allAliases, "901|NEW||2")
}

func TestAliasesCatchUpAfterALapse(t *testing.T) {
	onEveryStore(t, func(l *lab) {
		f := NewFeed(named(901, "SAME"), named(902, "OLD"))
		l.apply(f, apply.Job{})
		l.target.lastAliasesCheck.Store(&aliasesCheck{done: true, denied: true, at: time.Now()})
		f = f.Add(named(902, "NEW"), named(903, "ADDED"))
		Same(l, "warnings in the lapse", len(l.apply(f, apply.Job{}).Warnings), 1)
		l.expect(allAliases, "901|SAME||1", "902|OLD||2")

		l.target.lastAliasesCheck.Store(&aliasesCheck{done: true, denied: true, at: time.Now().Add(-time.Hour)})
		Same(l, "warnings after it", len(l.apply(f, apply.Job{}).Warnings), 0)
		l.expect(allAliases, "901|SAME||1", "902|NEW||3", "903|ADDED||4")
	})
}

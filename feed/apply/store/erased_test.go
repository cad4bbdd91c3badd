package store

import (
	"testing"

	"loomwatch/feed/apply"
	. "loomwatch/feed/apply/applytest"
	"loomwatch/model"
	"loomwatch/model/index"
)

func TestErasedEventsAreNamedAsTheCursorPassesThem(t *testing.T) {
	l := newLab(t, "sqlite", sqliteURL(t))
	f := NewFeed(Rates(902, 12, 1)).Change(func(s *index.Snapshot) {
		s.Head, s.Erased = 2, model.Ranges{{From: 2, To: 2}}
	})
	Same(t, "warnings", l.apply(f, apply.Job{}).Warnings,
		[]string{"The cursor passes 1 event erased from the archive (2), which this run could not give the target."})
	Same(t, "cursor", l.position().Cursor, 2)
	Same(t, "the next run's warnings", len(l.apply(f, apply.Job{}).Warnings), 0)
}

package store

import (
	"context"
	"time"

	"loomwatch/feed/apply"
	"loomwatch/model"
	"loomwatch/model/index"
)

const resetRemedy = "Check the key and the API's URL first. If they are right, its sequences no longer compare with " +
	"the feed's: apply to a new store, or drop this one's loomwatch_ tables"

// An event may occur this long after a poll that already told of a later sequence.
const disorder = 5 * time.Minute

// verify refuses a feed other than the one the store was filled from.
func (s *Store) verify(ctx context.Context, q querier, src apply.Source, now state) error {
	snap := src.Snapshot()
	if err := s.sameIntegration(now.integration, snap.Integration.ID); err != nil {
		return err
	}
	recognised := false
	for _, m := range now.marks() {
		id, err := idAt(src, snap, m.sequence)
		if err != nil {
			return err
		}
		if id != "" && id != m.id {
			return apply.Errorf(apply.ErrReset, "this is another feed, or it was reset: %s took event %q as %s, "+
				"where the feed has %q. %s", s.database, m.id, model.Sequence(m.sequence), id, resetRemedy)
		}
		recognised = recognised || id != ""
	}
	if now.exists && !recognised {
		if err := s.verifyOrigin(ctx, q, snap); err != nil {
			return err
		}
	}
	if err := s.verifyHead(snap, now); err != nil {
		return err
	}
	if now.exists && !snap.FromFiles {
		s.agreedHead.Store(apply.HeadOf(snap))
	}
	return nil
}

// verifyHead judges a store that is past the head. That alone proves no reset: another
// applier may have polled since we did, or a replica may lag. But neither explains a head
// that has fallen in our own archive, or a newest event from after the store got so far.
func (s *Store) verifyHead(snap *index.Snapshot, now state) error {
	head, reached := apply.HeadOf(snap), max(now.cursor.sequence, now.newest.sequence)
	agreed := s.agreedHead.Load()
	if snap.FromFiles || head >= reached || agreed > 0 && head >= agreed {
		return nil
	}
	newest, held := snap.Find(snap.Cursor())
	tooNew := held && now.polledAt > 0 && newest.At.Time().Sub(time.UnixMilli(now.polledAt)) > disorder
	if agreed > 0 || tooNew {
		return apply.Errorf(apply.ErrReset, "this is another feed, or it was reset: %s has reached %s, but the head is %s. %s",
			s.database, model.Sequence(reached), model.Sequence(head), resetRemedy)
	}
	return apply.Errorf(apply.ErrAhead, "%s has reached %s, past the head of %s that was last read here: the archive is out "+
		"of date, Doorloom's replies lag, or this is another feed or one that was reset. Check the key and the API's URL; "+
		"run loomwatch sync, then apply again", s.database, model.Sequence(reached), model.Sequence(head))
}

// verifyNamed keeps a feed that has served no event from moving a cursor. It could be any integration's.
func (s *Store) verifyNamed(r *apply.Run, now state) error {
	snap := r.Source.Snapshot()
	unnamed := snap.Integration.ID == 0 && len(snap.Held) == 0 && snap.Head > 0
	if unnamed && (now.integration != 0 || r.AcceptGap || r.After != nil) {
		return apply.Errorf(apply.ErrUnnamed, "Doorloom serves no event that shows whose key this is, so %s was left "+
			"as it is. Check the key, or apply again when there is an event", s.database)
	}
	return nil
}

func (s *Store) sameIntegration(own, other int64) error {
	if own == 0 || other == 0 || own == other {
		return nil
	}
	return apply.Errorf(apply.ErrIntegration, "%s belongs to integration %d, and these events to integration %d; give each its own store",
		s.database, own, other)
}

// marks lists the events by which the store can recognise its feed.
func (now state) marks() []mark {
	var marks []mark
	if now.newest.id != "" && now.newest != now.cursor {
		marks = append(marks, now.newest)
	}
	if now.cursor.id != "" {
		marks = append(marks, now.cursor)
	}
	return marks
}

// awaitMarks has those events read, if Doorloom still serves them.
func (now state) awaitMarks(ctx context.Context, src apply.Source) error {
	for _, m := range now.marks() {
		if src.Snapshot().Unread().Contains(m.sequence) {
			if _, err := src.Await(ctx, m.sequence); err != nil {
				return err
			}
		}
	}
	return nil
}

// idAt is the id of an event, or "" if it is not held.
func idAt(src apply.Source, snap *index.Snapshot, seq int64) (string, error) {
	if !snap.Held.Contains(seq) {
		return "", nil
	}
	rows, err := src.Rows(index.BlockOf(seq))
	for _, row := range rows {
		if row.Sequence == seq {
			return storable(model.Decode(row.Envelope).ID), err
		}
	}
	return "", err
}

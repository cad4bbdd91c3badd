package store

import (
	"context"

	"loomwatch/feed/apply"
	"loomwatch/model"
	"loomwatch/model/index"
)

const resetRemedy = "Its sequences no longer compare with the feed's: " +
	"apply to a new store, or drop this one's loomwatch_ tables"

// verify refuses a feed other than the one the store was filled from.
func (s *Store) verify(src apply.Source, now state) error {
	snap := src.Snapshot()
	if err := s.sameIntegration(now.integration, snap.Integration.ID); err != nil {
		return err
	}
	if err := s.verifyHead(snap, now); err != nil {
		return err
	}
	for _, m := range now.marks() {
		id, err := idAt(src, snap, m.sequence)
		if err != nil {
			return err
		}
		if id != "" && id != m.id {
			return apply.Errorf(apply.ErrReset, "the feed was reset: %s took event %q as %s, where the feed now has %q. %s",
				s.database, m.id, model.Sequence(m.sequence), id, resetRemedy)
		}
	}
	if now.exists && !snap.FromFiles {
		s.agreedHead.Store(apply.HeadOf(snap))
	}
	return nil
}

// verifyHead tells a reset feed from another applier that has polled since we did.
func (s *Store) verifyHead(snap *index.Snapshot, now state) error {
	head, reached := apply.HeadOf(snap), max(now.cursor.sequence, now.newest.sequence)
	switch agreed := s.agreedHead.Load(); {
	case snap.FromFiles || head >= reached || agreed > 0 && head >= agreed:
		return nil
	case unixMilli(snap.PolledAt) < now.polledAt:
		return apply.Errorf(apply.ErrAhead, "%s has reached %s, past the head of %s that was last read here: either the archive is "+
			"out of date or the feed was reset; run loomwatch sync, then apply again",
			s.database, model.Sequence(reached), model.Sequence(head))
	}
	return apply.Errorf(apply.ErrReset, "the feed was reset: %s has reached %s, but the head is %s. %s",
		s.database, model.Sequence(reached), model.Sequence(head), resetRemedy)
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

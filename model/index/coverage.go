package index

import (
	"loomwatch/model"
)

// Cursor is the newest sequence ever read.
func (s *Snapshot) Cursor() int64 { return max(s.Held.Max(), s.Pruned.Max()) }

// Period is the time from the oldest held event to the newest.
func (s *Snapshot) Period() (oldest, newest model.Stamp) {
	for _, b := range s.Blocks {
		oldest, newest = model.Earlier(oldest, b.Oldest), max(newest, b.Newest)
	}
	return oldest, newest
}

// Gaps is what expired at Doorloom before it was read.
func (s *Snapshot) Gaps() model.Ranges { return s.missing(model.Range{From: 1, To: s.Expired}) }

// Unread is what Doorloom should still have and the archive does not.
func (s *Snapshot) Unread() model.Ranges {
	return s.missing(model.Above(s.Expired).Intersect(model.Range{From: 1, To: s.Head}))
}

func (s *Snapshot) missing(r model.Range) model.Ranges {
	if s.FromFiles {
		return nil
	}
	return model.RangesOf(r).Minus(s.Held).Minus(s.Pruned)
}

// NotInFiles is the sequences up to the head that saved files lack. It is empty for an archive.
func (s *Snapshot) NotInFiles() model.Ranges {
	if !s.FromFiles {
		return nil
	}
	return model.RangesOf(model.Range{From: 1, To: s.Head}).Minus(s.Held)
}

// Unanswered reports whether no poll has told yet what there is to read. Nothing is unread
// then, and yet history is not complete.
func (s *Snapshot) Unanswered() bool { return !s.FromFiles && s.PolledAt.IsZero() }

// WhyMissing finishes the sentence "event N …" for one that is not held.
func (s *Snapshot) WhyMissing(seq int64) string {
	switch {
	case s.FromFiles:
		return "is not in the saved files"
	case seq < 1:
		return "does not exist: sequences start at 1"
	case seq > s.Head:
		return "is past the head, which was " + model.Sequence(s.Head) + " at the last poll"
	case s.Erased.Contains(seq):
		return "was pruned from the archive with its booking"
	case s.Pruned.Contains(seq):
		return "was pruned from the archive"
	case seq <= s.Expired:
		return "expired at Doorloom before it was read"
	}
	return "has not been read: Doorloom did not serve it, or the archive needs a sync"
}

// Complete reports whether nothing that Doorloom retained at the last poll is unread.
func (s *Snapshot) Complete() bool { return !s.PolledAt.IsZero() && len(s.Unread()) == 0 }

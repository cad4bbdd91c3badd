package target

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"loomwatch/model"
)

// saveEvery bounds how much a kill makes the next run send again.
const saveEvery = 200 * time.Millisecond

// webhook is the user's own handler.
type webhook struct {
	Options
	spec   Spec
	client *http.Client
	turn   *semaphore.Weighted // two runs at once would mix their order
}

func newWebhook(spec Spec, o Options) *webhook {
	return &webhook{o, spec, newClient(spec), semaphore.NewWeighted(1)}
}

func (w *webhook) close() error {
	w.client.CloseIdleConnections()
	return nil
}

func (w *webhook) holds(context.Context, Source, model.Selection) (model.Ranges, error) {
	return nil, nil
}

func (w *webhook) position(context.Context) (Position, error) { return w.positionIn(w.Cursors) }

func (w *webhook) positionIn(cursors Cursors) (p Position, err error) {
	if cursors != nil {
		p.Cursor, p.Exists, err = cursors.WebhookCursor(w.spec.cursorKey())
	}
	return p, err
}

func (w *webhook) apply(ctx context.Context, r *run) error {
	if !r.DryRun {
		if err := w.turn.Acquire(ctx, 1); err != nil {
			return err
		}
		defer w.turn.Release(1)
	}
	if r.Cursors == nil {
		r.Cursors = w.Cursors
	}
	p, err := w.positionIn(r.Cursors)
	if err != nil {
		return err
	}
	if p.Exists {
		r.result.CursorBefore, r.result.CursorAfter = new(p.Cursor), new(p.Cursor)
	}
	s := sending{webhook: w, run: r, cursor: p.Cursor}
	switch {
	case r.Only != nil:
		err = s.addOverlaps(ctx)
	case r.Cursors == nil:
		err = errorf(ErrUsage, "there is no archive to keep the cursor of %s in; give a query", w.spec)
	case r.After != nil:
		s.cursor = *r.After
		err = s.save()
	case !p.Exists:
		err = errorf(ErrFirstRun, "nothing has been sent to %s from a cursor yet; "+
			"give a query such as is:at-risk, or --after N to send everything after N", w.spec)
	}
	if err != nil {
		return err
	}
	if r.Only == nil {
		snap := r.src.Snapshot()
		r.result.LaterDelivered = laterDelivered(snap, snap.Only(model.RangesOf(model.Range{From: s.cursor + 1, To: r.head})))
	}
	err = r.walk(ctx, s.cursor, func(next step) error { return s.take(ctx, next) })
	return errors.Join(err, s.save())
}

// sending is one run against a handler.
type sending struct {
	*webhook
	*run
	cursor  int64
	savedAt time.Time
}

// addOverlaps widens the chosen events, so that a handler that applies whatever
// it gets still ends on the newest state. That takes all later history.
func (s *sending) addOverlaps(ctx context.Context) error {
	chosen := *s.Only
	if chosen.Len() == 0 {
		return nil
	}
	later := model.Above(chosen.At(0).Sequence).Intersect(model.Range{From: 1, To: s.head})
	snap := s.src.Snapshot()
	for rest := later; ; {
		unread := snap.Unread().Within(rest)
		if len(unread) == 0 {
			break
		}
		var err error
		if snap, err = s.src.Await(ctx, unread[0].From); err != nil {
			return err
		}
		if snap.Unread().Contains(unread[0].From) {
			rest = rest.Intersect(model.Above(unread[0].To))
		}
	}
	// A chosen event that has been pruned since must not vanish silently.
	if gone := chosen.Ranges().Minus(snap.Held); len(gone) > 0 {
		return &GapError{gone[0]}
	}
	s.Only = new(snap.WithLaterOverlaps(chosen))
	s.result.Overlapping = int64(s.Only.Len() - chosen.Len())
	s.result.LaterDelivered = laterDelivered(snap, chosen)
	s.result.Unread = append(s.result.Unread, snap.Unread().Within(later)...)
	return nil
}

// laterDelivered counts the events that a handler keeping one sequence per
// property and type has already moved past.
func laterDelivered(snap *model.Snapshot, events model.Selection) (n int64) {
	if events.Len() == 0 {
		return 0
	}
	delivered := map[model.Stream]bool{}
	for e := range snap.Backward(model.Above(events.At(0).Sequence - 1)) {
		stream := model.Stream{Type: e.Type, Subject: uint64(snap.PropertyOf(e.Header))}
		if delivered[stream] && e.Status != model.Superseded && events.Contains(e.Sequence) {
			n++
		}
		if e.Status == model.Delivered && stream.Subject != 0 {
			delivered[stream] = true
		}
	}
	return n
}

func (s *sending) take(ctx context.Context, next step) error {
	if next.isGap() {
		s.result.addGaps(next.gap)
		s.cursor = next.gap.To
		return nil
	}
	rows, err := s.rows(next.part)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := s.send(ctx, row); err != nil {
			return err
		}
		s.cursor = row.Sequence
		s.meter.add(1, 0)
		if time.Since(s.savedAt) >= saveEvery {
			if err := s.save(); err != nil {
				return err
			}
		}
	}
	// The walk may now wait minutes for the next block.
	return s.save()
}

func (s *sending) send(ctx context.Context, row model.Row) error {
	if row.Status == model.Superseded {
		s.result.Superseded++
		return nil
	}
	var err error
	if !s.DryRun {
		slug := cmp.Or(model.Decode(row.Envelope).Integration.Slug, s.src.Snapshot().Integration.Slug)
		err = s.deliver(ctx, row, slug)
	}
	if err == nil {
		s.result.Resent++
		s.result.Accepted = s.result.Accepted.Extended(row.Sequence)
	} else if failure, ok := errors.AsType[*DeliveryError](err); ok {
		if s.result.Failed++; s.result.Failed <= maxExamples {
			s.result.Failures = append(s.result.Failures, *failure)
		}
		if s.KeepGoing {
			return nil
		}
	}
	return err
}

// save records the cursor if this run moves it and it has moved.
func (s *sending) save() error {
	if saved := s.result.CursorAfter; s.Only != nil || saved != nil && *saved == s.cursor {
		return nil
	}
	if !s.DryRun {
		if err := s.run.Cursors.SetWebhookCursor(s.spec.cursorKey(), s.cursor); err != nil {
			return err
		}
	}
	s.result.CursorAfter, s.savedAt = new(s.cursor), time.Now()
	return nil
}

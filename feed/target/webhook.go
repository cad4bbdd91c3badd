package target

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"loomwatch/model"
	"loomwatch/model/index"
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
	return &webhook{o, spec, newClient(spec, o.Transport), semaphore.NewWeighted(1)}
}

func (w *webhook) close() error {
	w.client.CloseIdleConnections()
	return nil
}

func (w *webhook) holds(context.Context, Source, index.Selection) (model.Ranges, error) {
	return nil, nil
}

func (w *webhook) setAside(context.Context) (model.Ranges, error) { return nil, nil }

func (w *webhook) position(context.Context) (Position, error) { return w.positionIn(w.Cursors) }

func (w *webhook) positionIn(cursors Cursors) (p Position, err error) {
	if cursors != nil {
		p.Cursor, p.Exists, err = cursors.WebhookCursor(w.spec.HandlerKey())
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
	r.result.Unsigned = w.Secret == ""
	s := sending{webhook: w, run: r, cursor: p.Cursor}
	switch {
	case r.Only != nil:
		err = s.widen(ctx)
	case r.Cursors == nil:
		err = errorf(ErrUsage, "there is no archive to keep the cursor of %s in; give a query", w.spec)
	case r.After != nil:
		s.cursor = *r.After
		err = cmp.Or(s.noteLeftBehind(ctx), s.save())
	case !p.Exists:
		err = errorf(ErrFirstRun, "nothing has been sent to %s from a cursor yet; "+
			"give a query such as is:at-risk, or --after N to send everything after N", w.spec)
	}
	if err != nil {
		return err
	}
	if r.Only == nil {
		snap := r.src.Snapshot()
		s.noteMayDrop(snap, snap.Only(model.RangesOf(model.Range{From: s.cursor + 1, To: r.head})))
	}
	err = r.walk(ctx, s.cursor, func(next step) error { return s.take(ctx, next) })
	r.result.Unsent = r.result.Unsent.Within(model.Above(s.reached))
	return errors.Join(err, s.save())
}

// sending is one run against a handler.
type sending struct {
	*webhook
	*run
	cursor  int64
	reached int64 // the last event that this run has got past
	savedAt time.Time
}

// noteLeftBehind lists what the receiver lacks from before the start, as far as it
// has been read.
func (s *sending) noteLeftBehind(ctx context.Context) error {
	if s.Needed == nil {
		return nil
	}
	needed, _, err := s.Needed(ctx, nil)
	s.result.LeftBehind = needed.Within(model.Range{From: 1, To: s.cursor})
	return err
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
		s.cursor, s.reached = row.Sequence, row.Sequence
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
		var reply Reply
		if reply, err = s.deliver(ctx, row, s.src.Snapshot().Feed); reply.Status != 0 {
			s.result.Replies = s.result.Replies.with(reply)
		}
	}
	if err == nil {
		s.result.Resent++
		s.result.Accepted = s.result.Accepted.Extended(row.Sequence)
		if s.result.Resent == 1 && !s.DryRun && s.Accepting != nil {
			return s.Accepting()
		}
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
		if err := s.run.Cursors.SetWebhookCursor(s.spec.HandlerKey(), s.cursor); err != nil {
			return err
		}
	}
	s.result.CursorAfter, s.savedAt = new(s.cursor), time.Now()
	return nil
}

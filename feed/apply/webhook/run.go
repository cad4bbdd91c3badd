package webhook

import (
	"context"
	"errors"
	"time"

	"loomwatch/feed/apply"
	"loomwatch/model"
)

// saveEvery bounds how much a kill makes the next run send again.
const saveEvery = 200 * time.Millisecond

// webhookRun is one run against a handler.
type webhookRun struct {
	*Handler
	*apply.Run
	cursor  int64
	reached int64 // the last event that this run has got past
	savedAt time.Time
}

// noteLeftBehind lists what the receiver lacks from before the start, as far as it
// has been read.
func (s *webhookRun) noteLeftBehind(ctx context.Context) error {
	if s.Needed == nil {
		return nil
	}
	needed, _, err := s.Needed(ctx, nil)
	s.Result.LeftBehind = needed.Within(model.Range{From: 1, To: s.cursor})
	return err
}

func (s *webhookRun) take(ctx context.Context, next apply.Step) error {
	if next.IsGap() {
		if !next.Erased {
			s.AddGaps(next.Gap)
		}
		s.cursor = next.Gap.To
		return nil
	}
	rows, err := s.Rows(next.Part)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := s.send(ctx, row); err != nil {
			return err
		}
		s.cursor, s.reached = row.Sequence, row.Sequence
		s.AddDone(1)
		if time.Since(s.savedAt) >= saveEvery {
			if err := s.save(); err != nil {
				return err
			}
		}
	}
	// The walk may now wait minutes for the next block.
	return s.save()
}

func (s *webhookRun) send(ctx context.Context, row model.Row) error {
	if row.Status == model.Superseded {
		s.Result.Superseded++
		return nil
	}
	if s.DryRun {
		s.Result.Resent++
		return nil
	}
	a, err := s.deliver(ctx, row)
	if a.status != 0 {
		s.Result.Replies = s.Result.Replies.Plus(model.HandlerReply{Status: a.status, Body: a.text, Count: 1})
	}
	if failure, ok := errors.AsType[*DeliveryError](err); ok {
		return s.fail(failure)
	}
	if err != nil {
		return err
	}
	s.Result.Resent++
	s.Result.Accepted = s.Result.Accepted.Extended(row.Sequence)
	if s.Result.Resent == 1 && s.Accepting != nil {
		return s.Accepting()
	}
	return nil
}

// fail counts an event that was not accepted, and stops the run unless it may be passed.
func (s *webhookRun) fail(failure *DeliveryError) error {
	s.Result.Failed++
	if s.Result.Failed <= model.MaxExamples {
		s.Result.Failures = append(s.Result.Failures, failure.HandlerFailure)
	}
	if s.KeepGoing && !failure.general {
		return nil
	}
	return model.WithRemedy(failure, failure.remedy)
}

// save records the cursor if this run moves it and it has moved.
func (s *webhookRun) save() error {
	if saved := s.Result.CursorAfter; s.Only != nil || saved != nil && *saved == s.cursor {
		return nil
	}
	if !s.DryRun {
		if err := s.Run.Cursors.SetWebhookCursor(s.spec.HandlerKey(), s.cursor); err != nil {
			return err
		}
	}
	s.Result.CursorAfter, s.savedAt = new(s.cursor), time.Now()
	return nil
}

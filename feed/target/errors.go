package target

import (
	"context"
	"errors"
	"fmt"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Kinds of failure, for errors.Is.
var (
	// ErrUsage marks a URL or job that makes no sense.
	ErrUsage = errors.New("wrong usage")
	// ErrFirstRun is the ErrUsage of a webhook that has no cursor yet.
	ErrFirstRun = fmt.Errorf("%w: no starting point", ErrUsage)

	// ErrRefused marks a store that must not take these events.
	ErrRefused     = errors.New("refused")
	ErrIntegration = fmt.Errorf("%w: another integration", ErrRefused)
	ErrReset       = fmt.Errorf("%w: the feed was reset", ErrRefused)
	ErrSchema      = fmt.Errorf("%w: newer schema", ErrRefused)

	// ErrSetup marks a database that needs its administrator: a wrong password, a
	// missing privilege, a limit set too low.
	ErrSetup = errors.New("the database needs setting up")

	// ErrAhead marks a store that was filled from a later poll than ours. The next
	// poll either cures it or shows a reset.
	ErrAhead = errors.New("the store is ahead")
)

// Retryable reports whether the same job may get further later with nothing
// changed by a person.
func Retryable(err error) bool {
	_, gap := errors.AsType[*GapError](err)
	return err != nil && !gap && !errors.Is(err, ErrUsage) && !errors.Is(err, ErrRefused) &&
		!errors.Is(err, ErrSetup) && !errors.Is(err, context.Canceled)
}

// kindError has a kind without having the kind's words in its message.
type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.error, e.kind} }

func errorf(kind error, format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), kind}
}

// GapError stops a run before events that the archive will never hold.
type GapError struct {
	Range model.Range
	// Served is the part that was pruned, though Doorloom still had it at the last poll.
	Served model.Range
}

func newGapError(snap *index.Snapshot, gap model.Range) *GapError {
	return &GapError{gap, gap.Intersect(model.Above(snap.Expired))}
}

// Cause finishes the sentence "those events are …".
func (e *GapError) Cause() string {
	const again = "Doorloom still serves %s, which a new archive would read"
	switch {
	case e.Served.Len() == 0:
		return "gone from both Doorloom and the archive, so replay can't complete the picture. A snapshot or full sync is needed"
	case e.Served == e.Range:
		return fmt.Sprintf("pruned from the archive. "+again, "them")
	}
	return fmt.Sprintf("not in the archive. "+again+"; the others have expired, and need a snapshot or full sync", e.Served)
}

func (e *GapError) Error() string {
	remedy := "After a snapshot or full sync, pass --after with the sequence it was taken at, or pass --accept-gap to go on without one"
	if e.Served.Len() > 0 {
		remedy = "--archive with an empty directory starts one. " + remedy
	}
	return fmt.Sprintf("a gap at %s: %s. %s", e.Range, e.Cause(), remedy)
}

// UnreadError stops a run at an event that should exist and could not be read.
type UnreadError struct {
	Sequence int64
}

func (e *UnreadError) Error() string {
	return fmt.Sprintf("event %s is not in the archive and could not be read from Doorloom; "+
		"run loomwatch sync, then apply again", model.Sequence(e.Sequence))
}

// DeliveryError is an event that the webhook handler did not accept.
type DeliveryError struct {
	Sequence int64  `json:"sequence"`
	Status   *int   `json:"status"` // nil when no reply came
	Reply    string `json:"reply"`  // the start of the body, unescaped, or why there is none
}

func (e *DeliveryError) Error() string {
	const remedy = "fix the handler and apply again, or pass --keep-going"
	seq := model.Sequence(e.Sequence)
	switch {
	case e.Status == nil:
		return fmt.Sprintf("event %s got no reply: %s; %s", seq, e.Reply, remedy)
	case *e.Status/100 == 3:
		return fmt.Sprintf("event %s was redirected (%d), and redirects are not followed; give the handler's final URL", seq, *e.Status)
	}
	return fmt.Sprintf("the handler answered event %s with %d %q; %s", seq, *e.Status, e.Reply, remedy)
}

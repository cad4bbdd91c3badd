package apply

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

	// ErrRefused marks a target that must not or will not take these events.
	ErrRefused     = errors.New("refused")
	ErrIntegration = fmt.Errorf("%w: another integration", ErrRefused)
	ErrReset       = fmt.Errorf("%w: the feed was reset", ErrRefused)
	ErrSchema      = fmt.Errorf("%w: newer schema", ErrRefused)

	// ErrSetup marks a database that needs its administrator: a wrong password, a
	// missing privilege, a limit set too low.
	ErrSetup = errors.New("the database needs setting up")

	// ErrUnnamed marks a feed that has served no event, and so may be any integration's.
	ErrUnnamed = errors.New("no event names the integration")

	// ErrAhead marks a store that is past the head. A later poll may cure that, or show a reset.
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

// Errorf makes an error of one of the kinds above.
func Errorf(kind error, format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), kind}
}

// HasKind reports whether err came from Errorf, and so is worded already.
func HasKind(err error) bool {
	_, ok := errors.AsType[kindError](err)
	return ok
}

// GapError stops a run before events that the archive will never hold.
type GapError struct {
	Range model.Range
	// Served is the part that was pruned, though Doorloom still had it at the last poll.
	Served model.Range
}

// StopAtGap is the *GapError for a range, with its remedy.
func StopAtGap(snap *index.Snapshot, gap model.Range) error {
	e := &GapError{gap, gap.Intersect(model.Above(snap.Expired))}
	if e.Served.Len() > 0 {
		return model.WithRemedy(e, model.RereadOrPassGap)
	}
	return model.WithRemedy(e, model.PassGap)
}

// Cause finishes the sentence "those events are …".
func (e *GapError) Cause() string {
	const again = "Doorloom still serves %s, which a new archive would read"
	switch {
	case e.Served.Len() == 0:
		return "gone from both Doorloom and the archive, so replay can't complete the picture. " +
			"A snapshot or full sync is needed"
	case e.Served == e.Range:
		return fmt.Sprintf("pruned from the archive. "+again, "them")
	}
	return fmt.Sprintf("not in the archive. "+again+"; the others have expired, and need a snapshot or full sync", e.Served)
}

func (e *GapError) Error() string { return fmt.Sprintf("a gap at %s: %s", e.Range, e.Cause()) }

// UnreadError stops a run at an event that should exist and could not be read.
type UnreadError struct {
	Sequence int64
}

func (e *UnreadError) Error() string {
	return fmt.Sprintf("event %s is not in the archive and could not be read from Doorloom; "+
		"run loomwatch sync, then apply again", model.Sequence(e.Sequence))
}

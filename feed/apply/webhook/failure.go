package webhook

import (
	"fmt"

	"loomwatch/model"
)

// DeliveryError stops a run at an event that the handler did not accept.
type DeliveryError struct{ model.HandlerFailure }

func (e *DeliveryError) Error() string {
	seq := model.Sequence(e.Sequence)
	switch {
	case e.Status == nil:
		return fmt.Sprintf("event %s got no reply: %s", seq, e.Reply)
	case *e.Status/100 == 3:
		return fmt.Sprintf("event %s was redirected (%d), and redirects are not followed", seq, *e.Status)
	}
	return fmt.Sprintf("the handler answered event %s with %d %q", seq, *e.Status, e.Reply)
}

// failure is the error for an event whose last try got that reply.
func failure(sequence int64, last model.HandlerReply) error {
	e := &DeliveryError{model.HandlerFailure{Sequence: sequence, Reply: last.Body}}
	if last.Status != 0 {
		e.Status = &last.Status
	}
	if last.Status/100 == 3 {
		return model.WithRemedy(e, model.GiveFinalURL)
	}
	return model.WithRemedy(e, model.FixHandler)
}

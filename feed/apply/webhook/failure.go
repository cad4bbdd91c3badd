package webhook

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"time"

	"loomwatch/feed/apply"
	"loomwatch/feed/web"
	"loomwatch/model"
)

// notableSkew is a difference between clocks that no slow reply explains.
const notableSkew = 2 * time.Minute

// DeliveryError stops a run at an event that the handler did not accept.
type DeliveryError struct {
	model.HandlerFailure
	detail string // ends the message
	remedy model.Remedy

	mayPass bool // the same request may be accepted later
	// general means that the event is not at fault, so passing it would only lose
	// the next ones too.
	general bool
}

func newDeliveryError(sequence int64, a answer) *DeliveryError {
	e := &DeliveryError{HandlerFailure: model.HandlerFailure{Sequence: sequence, Reply: a.text}, remedy: model.FixHandler}
	if a.status != 0 {
		e.Status = &a.status
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](a.err)
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](a.err)
	switch {
	case unknownAuthority:
		e.general, e.remedy, e.detail = true, model.NoRemedy, "; "+web.TrustAdvice()
	case untrusted:
		e.general, e.remedy, e.detail = true, model.NoRemedy, "; check the URL's host and the handler's certificate"
	case a.timedOut:
		e.mayPass, e.remedy = true, model.WaitLonger
	case a.status == http.StatusUnauthorized || a.status == http.StatusForbidden:
		e.general, e.remedy, e.detail = true, model.GiveSecret, ", and the request was unsigned"
		if !a.signedAt.IsZero() {
			e.remedy, e.detail = model.CheckSecret, skew(a)
		}
	case a.status == http.StatusTooManyRequests:
		e.mayPass, e.general, e.remedy = true, true, model.SendSlower
	case a.status/100 == 3:
		e.remedy = model.GiveFinalURL
	case a.status/100 != 4:
		e.mayPass = true
	}
	return e
}

// skew tells how far the handler's clock is from the signature's time, if it is far.
func skew(a answer) string {
	theirs, err := http.ParseTime(a.header.Get("Date"))
	ahead := theirs.Sub(a.signedAt).Round(time.Minute)
	switch {
	case err != nil || ahead.Abs() < notableSkew:
		return ""
	case ahead > 0:
		return fmt.Sprintf(", and its clock is %s ahead of the signature's", model.RoundAge(ahead))
	}
	return fmt.Sprintf(", and its clock is %s behind the signature's", model.RoundAge(-ahead))
}

func (e *DeliveryError) Error() string {
	seq := model.Sequence(e.Sequence)
	switch {
	case e.Status == nil:
		return fmt.Sprintf("event %s got no reply: %s%s", seq, e.Reply, e.detail)
	case *e.Status/100 == 3:
		return fmt.Sprintf("event %s was redirected (%d), and redirects are not followed", seq, *e.Status)
	}
	return fmt.Sprintf("the handler answered event %s with %d %q%s", seq, *e.Status, e.Reply, e.detail)
}

// Unwrap makes it a refusal where no retry helps, so that following ends too.
func (e *DeliveryError) Unwrap() error {
	if e.mayPass {
		return nil
	}
	return apply.ErrRefused
}

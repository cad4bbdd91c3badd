package health

import (
	"time"

	"loomwatch/model"
)

// Contact is how far loomwatch is in touch with Doorloom. The verdict and every
// screen go by it.
type Contact uint8

// The states of contact.
const (
	Live            Contact = iota
	Shared                  // offline, and another process keeps the archive fresh
	Delayed                 // a poll is overdue, though the last one still stands for the present
	Silent                  // no request has failed, but the last good poll is too old
	Abandoned               // offline, and the archive is out of date
	Connecting              // no reply has proved whose feed it is yet
	FromFiles               // there is nobody to be in touch with
	Unreachable             // requests fail
	RateLimited             // Doorloom answers 429
	KeyRejected             // Doorloom answers 401
	WrongKey                // the key does not read the integration that is meant
	ArchiveUnusable         // what is read can't be stored, or what is stored can't be read
)

// Failing reports whether the latest attempt ended in an error.
func (c Contact) Failing() bool { return c >= Unreachable }

// KeyIsUseless reports whether only another key can restore contact.
func (c Contact) KeyIsUseless() bool { return c == KeyRejected || c == WrongKey }

// Current reports whether the last poll stands for the present.
func (c Contact) Current() bool { return c <= Delayed }

func (a *Assessment) contact() Contact {
	link := a.Connection
	switch {
	case a.Snapshot.FromFiles:
		return FromFiles
	case link.ErrorKind == model.KeyRejected:
		return KeyRejected
	case link.ErrorKind == model.WrongKey:
		return WrongKey
	case link.ErrorKind == model.RateLimited:
		return RateLimited
	case link.ErrorKind == model.Storage:
		return ArchiveUnusable
	case link.ErrorKind != model.NoError:
		return Unreachable
	case !link.Online && a.Fresh:
		return Shared
	case !link.Online:
		return Abandoned
	case !link.Verified:
		return Connecting
	case !a.Fresh:
		return Silent
	case a.PollAge > 2*link.PollEvery+2*time.Second:
		return Delayed
	}
	return Live
}

// One failed request is routine, and must not flip the verdict.
const errorGrace = 5 * time.Second

// contactForVerdict is Contact, but overlooks an error that has only just begun.
func (a *Assessment) contactForVerdict() Contact {
	link := a.Connection
	if a.Contact.Failing() && !a.Contact.KeyIsUseless() && a.Fresh && link.Verified && a.Now.Sub(link.Since) < errorGrace {
		return Live
	}
	return a.Contact
}

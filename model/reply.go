package model

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Limits on input, far above real use: a real envelope is a few kilobytes.
const (
	MaxEnvelope = 4 << 20
	MaxReply    = 64 << 20
	MaxRows     = 100_000 // in one page; Doorloom sends 200
	MaxNesting  = 10000   // fixed by the JSON library
)

// PageSize is the most rows that the API gives at once.
const PageSize = 200

// ErrLimit marks input that is past a stated limit.
var ErrLimit = errors.New("over the limit")

// Row is one element of a replay page, as it is stored.
type Row struct {
	Sequence    int64
	Status      Status
	StatusText  string    // as sent
	DeliveredAt string    // as sent; "" for null
	ReadAt      time.Time // when the request for it began; zero for a saved file
	Envelope    []byte    // exact bytes
}

// Record is a row with its envelope decoded.
type Record struct {
	Row
	Event Event
}

// Decode reads the row's envelope.
func (r Row) Decode() Record { return Record{r, Decode(r.Envelope)} }

// Odd is every oddity of the row and its envelope.
func (r *Record) Odd() Oddities {
	e := Event{Odd: r.Event.Odd}
	e.mark(OddSequence, r.Event.Sequence != r.Sequence && r.Event.Odd&OddEnvelope == 0)
	e.mark(OddStatus, r.Status == OtherStatus)
	e.mark(OddDeliveredAt, r.DeliveredAt != "" && ParseStamp(r.DeliveredAt) == 0)
	return e.Odd
}

// HasNewerStatus reports whether r's status should replace that of held: a final
// status is never overwritten, a known one beats none, and otherwise the later
// request wins.
func (r Row) HasNewerStatus(held Row) bool {
	switch {
	case held.Status.Final() || r.Status == NoStatus:
		return false
	case r.Status.Final() || held.Status == NoStatus:
		return true
	case r.ReadAt.IsZero():
		// Saved files have no order, but a dead event never opens again.
		return held.Status != Dead
	}
	return Later(r.ReadAt, held.ReadAt)
}

// Later reports whether a request begun at t is no older than one begun at
// held. No request lasts minutes, so a held time that far ahead only shows that
// the clock was set back, and must not freeze the archive until it catches up.
func Later(t, held time.Time) bool { return !t.Before(held) || held.Sub(t) > 2*time.Minute }

// MarkRead notes that the API gave this row to a request begun at t. Only a
// saved file can lack a status: from the API, "unknown" is one more odd word.
func (r *Row) MarkRead(t time.Time) {
	r.ReadAt = t
	if r.Status == NoStatus {
		r.Status = OtherStatus
	}
}

// Page is one reply of the replay feed.
type Page struct {
	Records       []Record
	Size          int // of the body, which the records keep in memory
	Success       bool
	Message       string
	Errors        Object // Laravel's field bag, on a 422
	HasRows       bool   // data is an array
	HasCursor     bool   // cursor gives latest_sequence
	Next          int64
	HasMore       bool
	Head          int64
	RetentionDays int
	Unnumbered    int // rows left out because they give no sequence at all
}

// DecodePage reads a reply in one pass. Records hold slices of body. Odd rows
// are kept; the errors are broken JSON and ErrLimit.
func DecodePage(body []byte) (Page, error) {
	p := Page{Size: len(body), Success: true}
	err := scan(body, func(s *scanner) {
		s.object(func(name []byte) {
			switch string(name) {
			case "success":
				p.Success = s.value().True()
			case "message":
				p.Message = s.value().Text()
			case "errors":
				p.Errors = s.value().Object()
			case "cursor":
				p.readCursor(s.value().Object())
			case "data":
				p.Records, p.Unnumbered = make([]Record, 0, min(len(body)/256, PageSize)), 0
				p.HasRows = s.array(func() { p.add(s) }).Kind() == '['
			default:
				s.value()
			}
		})
	})
	return p, nestingLimit(err)
}

func (p *Page) readCursor(c Object) {
	p.Head, p.HasCursor = c.Get("latest_sequence").integer()
	p.HasCursor = p.HasCursor && p.Head >= 0
	p.Next = c.Get("next_after_sequence").Int()
	p.HasMore = c.Get("has_more").True()
	p.RetentionDays = int(min(max(c.Get("retention_days").Int(), 0), 36500))
}

func (p *Page) add(s *scanner) {
	switch r := s.record(); {
	case len(p.Records) == MaxRows:
		s.err = fmt.Errorf("the page is %w of %s rows", ErrLimit, Number(MaxRows))
	case r.Sequence > 0:
		p.Records = append(p.Records, r)
	default:
		p.Unnumbered++
	}
}

// DecodeRow reads one element of a page's data. A row that gives no sequence
// comes back with Sequence 0.
func DecodeRow(row []byte) (Record, error) {
	var r Record
	err := scan(row, func(s *scanner) { r = s.record() })
	return r, nestingLimit(err)
}

func (s *scanner) record() Record {
	r := Record{Event: Event{Odd: OddEnvelope}}
	s.object(func(name []byte) {
		switch string(name) {
		case "sequence":
			r.Sequence = s.value().Int()
		case "status":
			r.StatusText = s.value().Text()
		case "delivered_at":
			r.DeliveredAt = s.value().Text()
		case "event":
			r.Event, r.Envelope = s.event(nil)
		default:
			s.value()
		}
	})
	if r.Sequence <= 0 {
		r.Sequence = max(r.Event.Sequence, 0)
	}
	r.Status = ParseStatus(r.StatusText)
	if s.err == nil && len(r.Envelope) > MaxEnvelope {
		s.err = fmt.Errorf("the envelope of event %d is %w of %d MiB", r.Sequence, ErrLimit, MaxEnvelope>>20)
	}
	return r
}

// nestingLimit renames the library's depth error, which has no exported value
// and whose own text spells out the whole path.
func nestingLimit(err error) error {
	if cause := errors.Unwrap(err); cause != nil && strings.Contains(cause.Error(), "max depth") {
		return fmt.Errorf("JSON nesting is %w of %d levels", ErrLimit, MaxNesting)
	}
	return err
}

package file

import (
	"bytes"
	"errors"
	"fmt"

	"loomwatch/model"
)

// Summary is what a file held besides its events.
type Summary struct {
	Records       int      // those emitted, duplicates included
	Embedded      int      // events found inside other text or JSON, whether emitted or skipped
	Torn          int      // places where an event was lost, a cut-off end included
	Head          int64    // the highest latest_sequence of any page; 0 without one
	RetentionDays int      // 0 when unknown
	Warnings      []string // each names the file
}

// ErrNoEvents marks text that was read to its end and has no event.
var ErrNoEvents = errors.New("no events")

type noEvents string

func (e noEvents) Error() string      { return string(e) }
func (noEvents) Is(target error) bool { return target == ErrNoEvents }

// tally is what a read has met so far.
type tally struct {
	Summary
	begun   bool // there is more than white space
	pages   int
	refused oddity // error replies
	foreign oddity // lines and values that have nothing of an event
	torn    oddity // those that have part of one
	copied  oddity // events that had COPY's escapes taken off
	doubled oddity // those that may have them still
	cutAt   string // where the file ends, if that is in the middle of something
	opening []byte // the start of the first foreign line
}

// oddity counts things that were stepped over, and describes the first.
type oddity struct {
	count int
	first string
}

func (o *oddity) add(n int, describe func() string) {
	if o.count == 0 && n > 0 {
		o.first = describe()
	}
	o.count += n
}

func (t *tally) summary(name string) Summary {
	s := t.Summary
	warn := func(format string, args ...any) {
		s.Warnings = append(s.Warnings, name+": "+fmt.Sprintf(format, args...))
	}
	s.Torn = t.torn.count
	switch {
	case t.cutAt != "":
		s.Torn++
		warn("the file is cut off at %s; the whole events before that were read", t.cutAt)
	case t.pages > 0 && t.Records+t.Embedded == 0:
		warn("the saved page has no events")
	}
	if n := t.refused.count; n > 0 {
		warn("skipped %s (%s); events may be missing there", plural(n, "error reply", "error replies"), t.refused.first)
	}
	if n := t.copied.count; n > 0 {
		warn("read %s as PostgreSQL COPY text, in which backslashes are doubled (first at %s)", plural(n, "event", "events"), t.copied.first)
	}
	if n := t.doubled.count; n > 0 {
		warn("every backslash is doubled in %s (first at %s); if this is PostgreSQL COPY text, names and notes "+
			"are misread, so export it again as CSV", plural(n, "event", "events"), t.doubled.first)
	}
	torn := fmt.Sprintf("%s (first at %s)", plural(t.torn.count, "torn or unreadable event", "torn or unreadable events"), t.torn.first)
	foreign := fmt.Sprintf("%s with no event (first at %s)", plural(t.foreign.count, "line or value", "lines or values"), t.foreign.first)
	switch {
	case t.torn.count > 0 && t.foreign.count > 0:
		warn("skipped %s and %s", torn, foreign)
	case t.torn.count > 0:
		warn("skipped %s", torn)
	case t.foreign.count > 0:
		warn("skipped %s", foreign)
	}
	return s
}

const expected = "save replay pages, their rows or envelopes as JSON"

// whyNoEvents names what the file is instead, where that is easy to see. It is nil
// for a file that has events, or had them until it was cut off.
func (t *tally) whyNoEvents() error {
	separators := 0
	for _, separator := range []string{",", ";", "\t"} {
		separators = max(separators, bytes.Count(t.opening, []byte(separator)))
	}
	switch {
	case t.Records+t.Embedded+t.pages > 0:
		return nil
	case t.refused.count > 0:
		return noEvents(fmt.Sprintf("this is an error reply, not events (%s); mend the request and save it again", t.refused.first))
	case t.cutAt != "":
		return nil
	case !t.begun:
		return noEvents("the file is empty")
	case bytes.HasPrefix(t.opening, []byte("<")):
		return noEvents("this is HTML or XML, perhaps an error or sign-in page (check the URL and send Accept: application/json)")
	case t.torn.count > 0:
		return noEvents(fmt.Sprintf("the file holds no whole event, and the one at %s is torn or not JSON; %s", t.torn.first, expected))
	case separators >= 2 && !bytes.ContainsAny(t.opening, "{["):
		return noEvents("this looks like CSV, and no cell holds an envelope; " + expected)
	}
	return noEvents("the file holds no events; " + expected +
		". Inside other text or JSON, an envelope needs id, type, sequence and integration.id")
}

// notText refuses a file that starts with control characters, as compressed data and
// databases do. Searching it could find some of its events, and pass for having found all.
func notText(start []byte) error {
	start = bytes.TrimRight(start[:min(len(start), 512)], "\x00")
	binary := func(r rune) bool { return r < '\a' || r > '\r' && r < 0x1a }
	switch {
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return model.WithRemedy(errors.New("this is a zip archive or a spreadsheet, not text"), model.UnpackFile)
	case bytes.ContainsFunc(start, binary):
		return model.WithRemedy(errors.New("this is not text in UTF-8, or in UTF-16 with a byte-order mark"), model.UnpackFile)
	}
	return nil
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

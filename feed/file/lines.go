package file

import (
	"bytes"

	"loomwatch/model"
)

// readLine consumes a line that is not just events, with the further lines that a value
// or a cell in it runs over, and takes the events embedded there.
func (d *reader) readLine() error {
	if !d.tally.begun {
		if err := notText(d.rest()); err != nil {
			return err
		}
	}
	var found finds
	n, err := d.measure(func(p passage) (int, bool) {
		found = finds{framer: &d.framer}
		return found.inLine(p, 0)
	})
	if err != nil {
		return err
	}
	line := d.rest()[:n]
	if brackets := len(bytes.Trim(line, space+"[],")) == 0; !brackets {
		d.account(found, line)
	}
	d.passLine(n)
	return nil
}

// skipBroken consumes a value that is not valid JSON, of which salvaged bytes have
// been read. open says that the text ended before the value did.
func (d *reader) skipBroken(salvaged int, open bool) error {
	n, err := d.measure(func(p passage) (int, bool) {
		end, known := p.endOfBroken(0)
		if known && end < salvaged {
			return p.endOfLine(salvaged)
		}
		return end, known
	})
	if err != nil {
		return err
	}
	if open && len(bytes.TrimLeft(d.rest()[n:], debris)) == 0 {
		return errCut
	}
	d.tally.torn.add(1, d.here)
	d.passLine(n)
	return nil
}

// measure extends the window until find can tell the length of what comes next.
func (d *reader) measure(find func(passage) (n int, known bool)) (int, error) {
	for {
		if n, known := find(passage{d.rest(), d.indent, d.ended()}); known {
			return n, nil
		}
		if len(d.rest()) > model.MaxReply {
			return 0, d.tooLong("line")
		}
		d.more()
	}
}

// passLine moves to a line's end. Brackets that opened on that line were no array's.
func (d *reader) passLine(n int) { d.at, d.depth, d.lastEnd = d.at+n, d.lineDepth, 0 }

// account takes what was found in text, or counts the text as skipped.
func (d *reader) account(found finds, text []byte) {
	d.addEmbedded(found.records)
	d.tally.copied.add(found.copied, d.here)
	switch {
	case found.torn:
		d.tally.torn.add(1, d.here)
	case len(found.records) == 0:
		if d.tally.foreign.count == 0 {
			d.tally.opening = bytes.Clone(text[:min(len(text), 200)])
		}
		d.tally.foreign.add(1, d.here)
	}
}

func (d *reader) addEmbedded(records []model.Record) {
	d.tally.Embedded += len(records)
	if !d.SkipEmbedded {
		for _, r := range records {
			d.add(r)
		}
	}
}

// passage is text from somewhere in a line onwards. Its methods give offsets in it, and
// whether it is long enough for them to be known.
type passage struct {
	text   []byte
	indent int  // of its first line
	whole  bool // no more text follows
}

// endOfLine is the first line feed at or after from.
func (p passage) endOfLine(from int) (end int, known bool) {
	if i := bytes.IndexByte(p.text[from:], '\n'); i >= 0 {
		return from + i, true
	}
	return len(p.text), p.whole
}

// endOfBroken is the end of what a broken object at from costs: its line or, if it is
// pretty-printed, also the lines that are indented under it, and its closing brace.
// Where its parser stopped is no guide. In these three lines, that takes event 2 for
// the data of event 1, and fails only at event 3:
//
//	{"sequence":1,"data":
//	{"sequence":2,"data":{}}
//	{"sequence":3,"data":{}}
func (p passage) endOfBroken(from int) (end int, known bool) {
	end, known = p.endOfLine(from)
	if pretty := len(bytes.TrimSpace(p.text[from+1:end])) == 0; !pretty {
		return end, known
	}
	for known && end < len(p.text) {
		next, whole := p.endOfLine(end + 1)
		line := p.text[end+1 : next]
		content := bytes.TrimLeft(line, space)
		switch under := len(line)-len(content) > p.indent; {
		case under || len(content) == 0:
			end, known = next, whole
		case content[0] == '}':
			return next - len(content) + 1, true
		default:
			return end, true
		}
	}
	return end, known
}

package file

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"loomwatch/model"
)

// maxWrapping is how many objects, arrays and strings an embedded event may stand in.
// Each level reads its text again.
const maxWrapping = 32

var (
	sequenceName = []byte("sequence")
	// A name that only events have, however it is quoted.
	eventName = regexp.MustCompile(`\b(sequence|occurred_at|doorloom_id)[\\"']*\s*(:|=>)`)
	// A line of a pretty-printed event that is cut off from the others, as by a log's prefix on each.
	loneSequence = regexp.MustCompile(`["']sequence\\*["']\s*(:|=>)\s*\d`)
	// An object that breaks within its first name, or starts as an envelope, a row or a page does.
	eventStart = regexp.MustCompile(`^\{\s*"((id|sequence|success)"|\w*"?\s*$)`)
)

// finds is the outcome of a search for embedded events. Text is searched for objects,
// and objects and arrays for strings, which are text again. An event ends the descent,
// so nothing that a guest typed can pass for one.
type finds struct {
	framer  *jsontext.Decoder
	records []model.Record
	torn    bool // part of an event was seen
	copied  int  // records that were in cells of COPY text
}

// inLine searches a passage's first line, and gives its end. That is on a later line
// if an object or a cell runs on.
func (f *finds) inLine(p passage, level int) (end int, known bool) {
	before, braces := len(f.records), 0
	end, known = p.endOfLine(0)
	firstName := bytes.Index(p.text[:end], []byte(`":`))
	if line := p.text[:end]; known && !bytes.ContainsAny(line, "{}") && bytes.Contains(line, sequenceName) {
		f.torn = f.torn || loneSequence.Match(line)
	}
	for at := 0; known; {
		i := bytes.IndexAny(p.text[at:end], "{}")
		if i < 0 {
			break
		}
		at += i
		next := at + 1
		cell, endOfCell := f.copiedCell(p.text[:end], at)
		switch spelled := spellingOf(p.text[at:]); {
		case cell != nil:
			had := len(f.records)
			f.inValue(cell, level+1)
			f.copied, next = f.copied+len(f.records)-had, endOfCell
		case spelled != notJSON:
			next, known = f.inObject(p, at, spelled, level)
		case p.text[at] == '{':
			braces++
			// It may be an event as another language prints it, such as {'id': …, 'sequence': 7}.
			fields := p.text[next:end]
			if brace := bytes.IndexAny(fields, "{}"); brace >= 0 {
				fields = fields[:brace]
			}
			f.torn = f.torn || eventName.Match(fields)
		case braces > 0:
			braces--
		case firstName >= 0 && firstName < at:
			// The line is the tail of an object, so what was found may have been inside an event.
			f.records, f.torn = f.records[:before], true
			return end, true
		}
		at = next
		if known && at > end {
			end, known = p.endOfLine(at)
		}
	}
	return end, known
}

// inObject searches the object that starts at an offset, and gives the end of what it used.
func (f *finds) inObject(p passage, at int, spelled spelling, level int) (end int, known bool) {
	if spelled == plainJSON {
		value, err := firstValue(f.framer, p.text[at:])
		if err == nil {
			f.inValue(value, level)
			return at + len(value), true
		}
		if unfinished(err) && !p.whole {
			return 0, false
		}
		end, known = p.endOfBroken(at)
		broken := p.text[at:end]
		f.torn = f.torn || eventStart.Match(broken) || eventName.Match(broken)
		return end, known
	}
	text, n, closed := spelled.unquote(p.text[at:])
	if !closed && !p.whole {
		return 0, false
	}
	if bytes.IndexByte(p.text[at:at+n], '\n') >= 0 {
		// A cell that was torn has run on into the next row, which must not be lost with it.
		if _, err := firstValue(f.framer, text); err != nil {
			f.torn = true
			return p.endOfBroken(at)
		}
	}
	f.inText(text, level+1)
	return at + n, true
}

// inText searches all the lines of a string or a cell.
func (f *finds) inText(text []byte, level int) {
	if level > maxWrapping {
		f.torn = f.torn || bytes.Contains(text, sequenceName)
		return
	}
	for len(text) > 0 {
		end, _ := f.inLine(passage{text: text, whole: true}, level)
		text = text[min(end+1, len(text)):]
	}
}

// inValue searches valid JSON.
func (f *finds) inValue(value model.Value, level int) {
	switch kind := value.Kind(); {
	case kind == '"' && (bytes.IndexByte(value, '{') >= 0 || bytes.Contains(value, sequenceName)):
		f.inText([]byte(value.Text()), level+1)
	case kind != '{' && kind != '[':
	case level > maxWrapping:
		f.torn = f.torn || bytes.Contains(value, sequenceName)
	case kind == '{' && bytes.Contains(value, sequenceName):
		f.inPossibleEvent(value, level)
	default:
		f.inParts(value, level)
	}
}

// inPossibleEvent takes an object that is an envelope or a row, and searches any other.
func (f *finds) inPossibleEvent(object model.Value, level int) {
	e := model.Decode(object)
	if complete := e.ID != "" && e.TypeName != "" && e.Sequence > 0 && e.Integration.ID != 0; complete {
		if len(object) > model.MaxEnvelope {
			f.torn = true
			return
		}
		f.records = append(f.records, model.Record{Row: model.Row{Sequence: e.Sequence, Envelope: object}, Event: e})
		return
	}
	inside := finds{framer: f.framer}
	inside.inParts(object, level)
	if unnumbered := e.TypeName != "" && e.Integration.ID != 0 && e.Data != nil; unnumbered || isEnvelope(&e) {
		// Either an event that lacks a field, or a table's row that repeats some of its event's.
		inside.records = slices.DeleteFunc(inside.records, func(r model.Record) bool { return r.Sequence != e.Sequence })
		inside.torn = len(inside.records) == 0
	}
	if len(inside.records) == 1 && inside.records[0].Sequence == e.Sequence {
		if row, err := model.DecodeRow(object); err == nil && model.Value(row.Envelope).Kind() != 0 {
			row.Envelope, row.Event = inside.records[0].Envelope, inside.records[0].Event
			inside.records[0] = row
		}
	}
	f.records, f.torn = append(f.records, inside.records...), f.torn || inside.torn
}

// inParts searches the names and values of an object, or the items of an array.
func (f *finds) inParts(container model.Value, level int) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(container), model.Lenient)
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		var part jsontext.Value
		part, err = dec.ReadValue()
		end := int(dec.InputOffset())
		f.inValue(container[end-len(part):end:end], level+1)
	}
}

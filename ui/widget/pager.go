package widget

import (
	"regexp"
	"sort"
	"strings"

	"loomwatch/ui/text"
)

const mostMatches = 10_000

// Pager is a document wrapped to a width.
type Pager struct {
	text.Doc
	Lines [][2]int // where each starts and ends in Text
}

// NewPager breaks at the width, not at words, so that every byte keeps its place.
// Only a number moves to the next line whole.
func NewPager(doc text.Doc, width int) Pager {
	p, start := Pager{Doc: doc}, 0
	for line := range strings.Lines(doc.Text) {
		rest, at := strings.TrimSuffix(line, "\n"), start
		for {
			n := text.Break(rest, max(width, 2))
			if n == 0 {
				n = text.Prefix(rest, max(width, 2))
			}
			p.Lines = append(p.Lines, [2]int{at, at + n})
			rest, at = rest[n:], at+n
			if rest == "" {
				break
			}
		}
		start += len(line)
	}
	return p
}

// Find lists where the terms occur, in any letter case and across wrapped lines.
func (p Pager) Find(terms ...string) [][]int {
	if pattern := AnyOf(terms...); pattern != nil {
		return pattern.FindAllStringIndex(p.Text, mostMatches)
	}
	return nil
}

// AnyOf matches any of the terms, in any letter case. It is nil if there is none.
func AnyOf(terms ...string) *regexp.Regexp {
	var quoted []string
	for _, term := range terms {
		if term != "" {
			quoted = append(quoted, regexp.QuoteMeta(term))
		}
	}
	pattern, err := regexp.Compile("(?i)" + strings.Join(quoted, "|"))
	if len(quoted) == 0 || err != nil {
		return nil
	}
	return pattern
}

// MarkMatches highlights a pattern, which may be nil, in a line that has colours of its own.
func (t *Theme) MarkMatches(line string, pattern *regexp.Regexp) string {
	if pattern == nil {
		return line
	}
	var marked strings.Builder
	var look string // the sequences in force
	for {
		plain, rest, more := strings.Cut(line, "\x1b")
		marked.WriteString(pattern.ReplaceAllStringFunc(plain, func(match string) string { return (t.match + t.Inverse).Of(match) + look }))
		if !more {
			return marked.String()
		}
		end := strings.IndexByte(rest, 'm') + 1
		sequence := "\x1b" + rest[:end]
		marked.WriteString(sequence)
		look, line = look+sequence, rest[end:]
	}
}

// LineOf is the line that holds a byte of the text.
func (p Pager) LineOf(offset int) int {
	return sort.Search(len(p.Lines), func(i int) bool { return p.Lines[i][1] > offset })
}

// Draw colours the lines in view and marks the matches, the current one most.
func (p Pager) Draw(t *Theme, top, height int, matches [][]int, current int) []string {
	var drawn []string
	for _, span := range p.Lines[min(top, len(p.Lines)):min(top+height, len(p.Lines))] {
		var line LineBuilder
		m := sort.Search(len(matches), func(i int) bool { return matches[i][1] > span[0] })
		for i := span[0]; i < span[1]; i++ {
			if m < len(matches) && i >= matches[m][1] {
				m++
			}
			look := t.class[p.Classes[i]]
			if m < len(matches) && i >= matches[m][0] {
				look = t.Inverse
				if m == current {
					look = t.match + t.Inverse
				}
			}
			line.Add(look, p.Text[i:i+1])
		}
		drawn = append(drawn, line.String())
	}
	return drawn
}

package ui

import (
	"regexp"
	"sort"
	"strings"

	"loomwatch/ui/text"
)

const mostMatches = 10_000

// page is a document wrapped to a width.
type page struct {
	text.Doc
	lines [][2]int // where each starts and ends in Text
}

// wrap breaks at the width, not at words, so that every byte keeps its place.
func wrap(doc text.Doc, width int) page {
	p, start := page{Doc: doc}, 0
	for line := range strings.Lines(doc.Text) {
		rest, at := strings.TrimSuffix(line, "\n"), start
		for {
			n := text.Prefix(rest, max(width, 2))
			p.lines = append(p.lines, [2]int{at, at + n})
			if rest, at = rest[n:], at+n; rest == "" {
				break
			}
		}
		start += len(line)
	}
	return p
}

// find lists where a term occurs, in any letter case and across wrapped lines.
func (p page) find(term string) [][]int {
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(term))
	if term == "" || err != nil {
		return nil
	}
	return pattern.FindAllStringIndex(p.Text, mostMatches)
}

// lineOf is the line that holds a byte of the text.
func (p page) lineOf(offset int) int {
	return sort.Search(len(p.lines), func(i int) bool { return p.lines[i][1] > offset })
}

// draw colours the lines in view and marks the matches, the current one most.
func (p page) draw(t *theme, top, height int, matches [][]int, current int) []string {
	var drawn []string
	for _, span := range p.lines[min(top, len(p.lines)):min(top+height, len(p.lines))] {
		var line cells
		m := sort.Search(len(matches), func(i int) bool { return matches[i][1] > span[0] })
		for i := span[0]; i < span[1]; i++ {
			if m < len(matches) && i >= matches[m][1] {
				m++
			}
			look := t.class[p.Classes[i]]
			if m < len(matches) && i >= matches[m][0] {
				if look = t.inverse; m == current {
					look = t.match + t.inverse
				}
			}
			line.add(look, p.Text[i:i+1])
		}
		drawn = append(drawn, line.String())
	}
	return drawn
}

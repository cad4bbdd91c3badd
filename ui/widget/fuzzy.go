package widget

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sahilm/fuzzy"
)

// FindLabels ranks labels by a fuzzy pattern; an empty one keeps all, in order.
// A label with the pattern as a whole word comes first: VILLA-9 before VILLA-91.
func FindLabels(pattern string, labels []string) fuzzy.Matches {
	pattern = strings.TrimSpace(pattern)
	if pattern == "" {
		all := make(fuzzy.Matches, len(labels))
		for i, label := range labels {
			all[i] = fuzzy.Match{Str: label, Index: i}
		}
		return all
	}
	matches := fuzzy.FindNoSort(strings.ReplaceAll(pattern, " ", ""), labels)
	for i, m := range matches {
		// The library takes a point off for each unmatched byte, which would
		// punish a property for having a name. Only the word that matched counts.
		last := m.MatchedIndexes[len(m.MatchedIndexes)-1]
		if end := strings.IndexByte(m.Str[last:], ' '); end >= 0 {
			matches[i].Score += len(m.Str) - last - end
		}
		for word := range strings.FieldsSeq(m.Str) {
			if strings.EqualFold(word, pattern) {
				matches[i].Score += 1 << 30
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b fuzzy.Match) int { return cmp.Compare(b.Score, a.Score) })
	return matches
}

// Highlight marks the matched letters of the part of a label that starts at offset.
func (t *Theme) Highlight(part string, offset int, matched []int, base Style) string {
	var line LineBuilder
	for i, r := range part {
		look := base
		if slices.Contains(matched, offset+i) {
			look = t.match
		}
		line.Add(look, part[i:i+utf8.RuneLen(r)])
	}
	return line.String()
}

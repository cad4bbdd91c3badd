package model

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Age spells a duration in its two largest units, such as "6m12s" or "3d4h".
func Age(d time.Duration) string {
	large, small, _ := ageParts(d)
	return large + small
}

// RoughAge spells a duration in its largest unit, such as "6m".
func RoughAge(d time.Duration) string {
	large, _, _ := ageParts(d)
	return large
}

// RoundAge is Age without a second unit that is zero.
func RoundAge(d time.Duration) string {
	if _, _, round := ageParts(d); round {
		return RoughAge(d)
	}
	return Age(d)
}

func ageParts(d time.Duration) (large, small string, round bool) {
	s := int64(max(d, 0) / time.Second)
	switch {
	case s < 60:
		return fmt.Sprintf("%ds", s), "", true
	case s < 3600:
		return fmt.Sprintf("%dm", s/60), fmt.Sprintf("%02ds", s%60), s%60 == 0
	case s < secondsPerDay:
		return fmt.Sprintf("%dh", s/3600), fmt.Sprintf("%02dm", s%3600/60), s%3600 < 60
	}
	return fmt.Sprintf("%dd", s/secondsPerDay), fmt.Sprintf("%dh", s%secondsPerDay/3600), s%secondsPerDay < 3600
}

// Number spells a count with thousands separators.
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Sequence spells a sequence or a cursor. It has no separators, so that it can be
// pasted into a query, where a comma means or.
func Sequence(n int64) string { return strconv.FormatInt(n, 10) }

var sequenceText = regexp.MustCompile(`^(\d+|\d{1,3}(,\d{3})+)$`)

// ParseSequence reads a sequence or a cursor, with or without thousands separators.
func ParseSequence(text string) (int64, bool) {
	text = strings.TrimSpace(text)
	n, err := strconv.ParseInt(strings.ReplaceAll(text, ",", ""), 10, 64)
	return n, err == nil && sequenceText.MatchString(text)
}

// Count spells "1 event" or "1,204 events".
func Count[N int | int64](n N, noun string) string {
	return Number(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

// Gap says what became of events that are a gap, wherever that is told.
func Gap(events fmt.Stringer) string { return events.String() + " expired before they were read" }

// Nearest is the candidate most like typed, and whether it is like enough to be
// a slip or an abbreviation. The first wins a tie.
func Nearest(typed string, candidates []string) (best string, alike bool) {
	typed = strings.ToLower(typed)
	length := utf8.RuneCountInString(typed)
	least := -1
	for _, candidate := range candidates {
		folded := strings.ToLower(candidate)
		distance := 1
		if length < 2 || !strings.HasPrefix(folded, typed) {
			distance = levenshtein.ComputeDistance(typed, folded)
		}
		if least < 0 || distance < least {
			best, least = candidate, distance
		}
	}
	return best, least >= 0 && least <= max(min(length/2, 2), length/3)
}

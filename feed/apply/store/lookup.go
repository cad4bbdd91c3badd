package store

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"loomwatch/model"
)

// maxListed is the length of one IN list.
const maxListed = 500

// covered lists the claims, given in sequence order, for all of whose keys the
// store has that sequence or a newer one. It asks only about those between the
// floor and the newest event ever written, so catching up costs no reads.
func covered(on *session, now state, claims []claim) (model.Ranges, error) {
	inDoubt := func(c claim) bool {
		return c.sequence > now.floor && c.sequence <= now.newest.sequence && c.Nights.Count > 0
	}
	stored := grid[int64]{}
	var questions [model.NumTypes]question
	for _, c := range claims {
		if inDoubt(c) {
			questions[c.Type].add(c)
			for range stored.cells(c.Keys) { // makes room for the answers
			}
		}
	}
	for typ, question := range questions {
		if err := question.ask(on, model.Type(typ), stored); err != nil {
			return nil, err
		}
	}
	var set model.Ranges
	for _, c := range claims {
		held := c.sequence <= now.floor
		if inDoubt(c) {
			for sequence := range stored.cells(c.Keys) {
				held = *sequence >= c.sequence
				if !held {
					break
				}
			}
		}
		if held {
			set = set.Extended(c.sequence)
		}
	}
	return set, nil
}

// question bounds the rows of one type that could cover some claims.
type question struct {
	subjects    map[int64]bool
	first, last model.Night
	oldest      int64
}

func (n *question) add(c claim) {
	if n.subjects == nil {
		*n = question{map[int64]bool{}, c.Nights.First, c.Nights.Last(), c.sequence}
	}
	n.subjects[subjectOf(c.Stream)] = true
	n.first, n.last = min(n.first, c.Nights.First), max(n.last, c.Nights.Last())
}

// ask reads those rows' sequences. Its statements hold only numbers, dates and
// our own type names, never feed text.
func (n *question) ask(on *session, typ model.Type, stored grid[int64]) error {
	t := tableOf(typ)
	night, where := "''", fmt.Sprintf("sequence >= %d", n.oldest)
	if t != bookingsTable {
		where += fmt.Sprintf(" AND type = '%s'", typ)
	}
	if t == nightsTable {
		night = "CAST(night AS CHAR(10))"
		where += fmt.Sprintf(" AND night BETWEEN '%s' AND '%s'", n.first, n.last)
	}
	var subject, sequence int64
	var date string
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(n.subjects)), maxListed) {
		query := fmt.Sprintf("SELECT %[1]s, %[2]s, sequence FROM %[3]s WHERE %[1]s IN %[4]s AND %[5]s",
			t.key[0], night, t.name, sqlList(chunk), where)
		err := on.eachRow(t.reading(), query, []any{&subject, &date, &sequence}, func() {
			k := key{Stream: model.Stream{Type: typ, Subject: uint64(subject)}}
			if t == nightsTable {
				k.night, _ = model.ParseNight(date)
			}
			stored.update(k, sequence)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func sqlList(numbers []int64) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.FormatInt(n, 10)
	}
	return "(" + strings.Join(texts, ",") + ")"
}

package target

import (
	"cmp"
	"slices"
)

// Reply is one answer of a handler, and how many events got it.
type Reply struct {
	Status int    `json:"status"`
	Body   string `json:"body"` // its start, unescaped
	Count  int64  `json:"count"`
}

// OtherBodies is the Body of the replies that are counted together. A handler that
// quotes each event's id would otherwise make the tally as long as the run.
const OtherBodies = "…"

const maxDistinctReplies = 20

// Replies is a tally, the commonest first.
type Replies []Reply

// with adds replies to the tally.
func (tally Replies) with(more ...Reply) Replies {
	tally = slices.Clone(tally)
	for _, reply := range more {
		same := func(r Reply) bool { return r.Status == reply.Status && r.Body == reply.Body }
		if len(tally) >= maxDistinctReplies && !slices.ContainsFunc(tally, same) {
			reply.Body = OtherBodies
		}
		if i := slices.IndexFunc(tally, same); i >= 0 {
			tally[i].Count += reply.Count
		} else {
			tally = append(tally, reply)
		}
	}
	slices.SortStableFunc(tally, func(a, b Reply) int { return cmp.Compare(b.Count, a.Count) })
	return tally
}

package cli

import (
	"context"
	"fmt"
	"time"

	"loomwatch/feed/monitor"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
	"loomwatch/ui/text"
)

// How long events waits for the later events of the bookings that it lists. A whole table
// needs them for its marks. A limit asks for a quick answer, and an export needs only a note.
const (
	patienceForMarks = 30 * time.Second
	briefPatience    = 2 * time.Second
)

// lookPast finds what the listed events do not tell by themselves: marks for a table's
// rows, and caveats for stderr.
func (e events) lookPast(ctx context.Context, m *monitor.Monitor, found *monitor.Found,
	listed index.Selection) (marks map[int64]state.Since, caveats []string, err error) {
	if listed.Len() == 0 {
		return nil, nil, nil
	}
	format, patience := text.Format(e.format), briefPatience
	if format == text.Table && e.limit < 0 && !e.follow {
		patience = patienceForMarks
	}
	stop := progress{monitor: m, measure: download(m), advice: queryAdvice}.show()
	later, err := m.FetchLaterBookings(ctx, found, listed, patience)
	stop()
	if err != nil {
		return nil, nil, err
	}
	caveats = laterUnknown(later)
	if format == text.Table {
		marks, err = state.Outdated(ctx, later.Snapshot, found.Reader, listed.Entries(), later.Unread)
		return marks, caveats, err
	}
	within := model.Everything
	if listed.Len() < found.Len() {
		within.From = listed.At(0).Sequence
	}
	superseded := format == text.JSONL && found.Filter.HidesSuperseded(within)
	return nil, append(caveats, text.LeftOut(superseded, state.LeftBehind(later.Snapshot, listed.Entries()))...), nil
}

// laterUnknown names the sequences in which a listed booking may have changed unseen.
func laterUnknown(later monitor.LaterBookings) (lines []string) {
	say := func(sequences model.Ranges, why string) {
		if len(sequences) > 0 {
			lines = append(lines, fmt.Sprintf("Later changes to these bookings may be missing: events %s %s.", sequences, why))
		}
	}
	say(later.Unread, "are unread. `loomwatch sync` reads them")
	say(later.Snapshot.Gaps().Within(later.Range), "expired before they were read")
	say(later.Snapshot.NotInFiles().Within(later.Range), "are not in the saved files")
	return lines
}

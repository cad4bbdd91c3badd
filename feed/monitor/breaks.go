package monitor

import (
	"slices"

	"loomwatch/model"
)

// recordOverruns keeps in the archive which cursors were past the head, so that the
// alarm outlasts the process and the feed's growth.
func (m *Monitor) recordOverruns(v *View) {
	for _, c := range v.Lags {
		before, kept := v.Snapshot.Breaks.OverrunOf(c.Source)
		now, keep := c.Overrun(v.Snapshot)
		if keep == kept && (!keep || now == before) || v.Snapshot.FromFiles {
			continue
		}
		// Someone who can't write the archive still sees a cursor that is ahead now.
		_ = v.archive.ChangeBreaks(func(b *model.Breaks) {
			b.Overruns = slices.DeleteFunc(b.Overruns, func(o model.Overrun) bool { return o.Source == c.Source })
			if keep {
				b.Overruns = append(b.Overruns, now)
			}
		})
		m.notify()
	}
}

// AckBreaks takes resets, and the events that consumers have skipped, out of the verdict,
// or with undo puts them back. It returns those that it changed.
func (m *Monitor) AckBreaks(v *View, note string, undo bool) (changed model.Breaks, err error) {
	seen := v.Snapshot.Breaks
	if len(seen.Resets)+len(seen.Overruns) == 0 {
		return changed, nil
	}
	var ack model.Acknowledgement
	if !undo {
		ack = model.Acknowledgement{Who: m.config.Who, At: v.Now, Note: note}
	}
	defer m.notify()
	err = v.archive.ChangeBreaks(func(b *model.Breaks) {
		for i, r := range b.Resets {
			if r.Acked.Given() == undo {
				b.Resets[i].Acked, changed.Resets = ack, append(changed.Resets, r)
			}
		}
		for i, o := range b.Overruns {
			// One that is still past the head goes on skipping events.
			if o.Acked.Given() == undo && o.Cursor <= v.Snapshot.Head {
				b.Overruns[i].Acked, changed.Overruns = ack, append(changed.Overruns, o)
			}
		}
	})
	return changed, err
}

// sourceOf tells a consumer from another of the same name, and gives away no password.
func sourceOf(name, source string) string { return subject("cursor", name, source) }

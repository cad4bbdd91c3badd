package monitor

import (
	"context"
	"time"

	"loomwatch/model"
	"loomwatch/model/query"
)

// ProveRepair verifies again after the given events were re-sent, until each difference
// that they should mend is gone or the warning age has passed. before is the view from
// before the re-send.
func (m *Monitor) ProveRepair(ctx context.Context, before *View, resent model.Ranges) (*model.Repair, error) {
	open := map[model.ValueKey]bool{}
	if known := before.Snapshot.Verification; known != nil {
		for _, d := range known.Differences {
			if resent.Contains(d.Sequence) && !d.Over(model.Tonight(before.Now)) {
				open[d.Key] = true
			}
		}
	}
	repair, deadline := new(model.Repair), time.Now().Add(before.Limits.Warn)
	for pause := time.Second / 2; ; pause = min(2*pause, verifyAgainAfter) {
		// Stamps are whole seconds, so one more makes sure that nothing is recent any longer.
		last := time.Now().After(deadline.Add(time.Second))
		result, err := m.Verify(ctx, new(query.Query))
		if err != nil {
			return nil, err
		}
		repair.Remaining = nil
		differing := map[model.ValueKey]bool{}
		for _, d := range result.Differences {
			if open[d.Key] {
				repair.Remaining, differing[d.Key] = append(repair.Remaining, d), true
			}
		}
		for key := range open {
			if result.Decided[key] && !differing[key] {
				repair.Mended++
				delete(open, key)
			}
		}
		repair.Left, repair.Unchecked = len(repair.Remaining), len(open)-len(repair.Remaining)
		if len(open) == 0 || last {
			return repair, nil
		}
		if err := sleep(ctx, min(pause, time.Until(deadline)+2*time.Second)); err != nil {
			return nil, err
		}
	}
}

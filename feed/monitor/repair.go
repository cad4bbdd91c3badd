package monitor

import (
	"context"
	"errors"
	"time"

	"loomwatch/model"
	"loomwatch/model/query"
	"loomwatch/model/state"
)

// ProveRepair verifies again after the given events were re-sent, until none of their
// values differs or the warning age has passed. before is the view from before the re-send.
func (m *Monitor) ProveRepair(ctx context.Context, before *View, resent model.Ranges) (*model.Repair, error) {
	check := state.NewRepairCheck(before.Snapshot.Verification, resent, model.Tonight(before.Now))
	deadline := time.Now().Add(before.Limits.Warn)
	for pause := time.Second / 2; ; pause = min(2*pause, verifyAgainAfter) {
		// Stamps are whole seconds, so one more makes sure that nothing is recent any longer.
		last := time.Now().After(deadline.Add(time.Second))
		result, err := m.Verify(ctx, new(query.Query))
		if nothing, ok := errors.AsType[*state.NothingCompared](err); ok && len(nothing.Awaited) > 0 {
			result, err = &Verified{Outcome: nothing.Outcome, Snapshot: m.Snapshot()}, nil
		}
		if err != nil {
			return nil, err
		}
		waiting := check.Take(result.Outcome, result.Snapshot.Verification)
		if !waiting || last {
			return &check.Repair, nil
		}
		if err := sleep(ctx, min(pause, time.Until(deadline)+2*time.Second)); err != nil {
			return nil, err
		}
	}
}

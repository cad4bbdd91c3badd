package cli

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
)

func TestOneVerdictIsNotLoggedAgainAndAgain(t *testing.T) {
	var out strings.Builder
	changes := changeLog{log: slog.New(slog.NewTextHandler(&out, nil))}
	for second := range 3600 {
		a := &health.Assessment{Facts: health.Facts{Snapshot: index.NewSnapshot(), Now: time.Unix(1e9+int64(second), 0)}}
		a.Verdict = health.Verdict{Level: health.Critical, Reasons: []health.Reason{{Level: health.Critical, Cause: health.EndpointRefusing}}}
		if second%15 > 7 {
			a.Verdict.Reasons = append(a.Verdict.Reasons, health.Reason{Level: health.Unknown, Cause: health.OldStatuses})
		}
		if second%40 == 39 {
			a.Connection.ErrorKind = model.Unreachable
		}
		changes.observe(t.Context(), a)
	}
	if lines := strings.Count(out.String(), "\n"); lines != 2 {
		t.Errorf("%d lines for two causes:\n%.1000s", lines, &out)
	}
}

package archive

import (
	"testing"

	"loomwatch/model"
	"loomwatch/model/health"
)

func TestAThrowawayHandsOverItsCursorsAndActions(t *testing.T) {
	first, err := Throwaway(model.Feed{})
	must(t, err)
	defer func() { must(t, first.Close()) }()
	ack := func(seq int64) model.Action {
		return model.Action{Kind: model.Acked, Sequences: model.Ranges{{From: seq, To: seq}}, At: noon}
	}
	heir := open(t, Dir(t.TempDir()))
	must(t, heir.SetWebhookCursor("both", 3))
	must(t, first.SetWebhookCursor("both", 9))
	must(t, first.SetWebhookCursor("early", 5))
	must(t, first.Record(ack(1)))

	must(t, first.HandOver(heir))
	must(t, first.SetWebhookCursor("late", 7))
	must(t, first.Record(ack(2)))

	for target, want := range map[string]int64{"both": 3, "early": 5, "late": 7} {
		if got, _, err := heir.WebhookCursor(target); got != want || err != nil {
			t.Errorf("%s is at %d, not %d: %v", target, got, want, err)
		}
	}
	if acked := health.EvidenceFrom(heir.Snapshot().Actions).Acknowledged; acked.Len() != 2 {
		t.Errorf("acknowledged: %v", acked)
	}
}

package monitor

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/health"
)

// saved is rows as JSON Lines with one status, or bare envelopes with none.
func saved(rows []sim.Row, status string) string {
	var text []byte
	for _, row := range rows {
		if status == "" {
			text = fmt.Appendf(text, "%s\n", row.Envelope)
		} else {
			text = fmt.Appendf(text, `{"sequence":%d,"status":%q,"event":%s}`+"\n", row.Sequence, status, row.Envelope)
		}
	}
	return string(text)
}

func TestSavedFilesMergeInAnyOrderAndAFinalStatusWins(t *testing.T) {
	story(t, sim.Config{Events: 700}, func(d *desk) {
		rows := d.doorloom.Rows()
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		d = d.open(Config{
			Files: []string{d.write("a.jsonl", saved(rows[:300], "delivered")+saved(rows[:400], "failed")), "-"},
			Stdin: strings.NewReader(saved(rows[:600], "")),
		})
		v := d.View()
		d.same("mix", v.Snapshot.Mix(), model.Mix{model.Delivered: 300, model.Failed: 100, model.NoStatus: 200})
		d.same("holes called gaps or unread", len(v.Gaps)+len(v.Unread), 0)
		d.same("not live", v.Verdict.Has(health.NotLive), true)
		r, err := d.Lookup(d.Context(), model.Sequence(rows[0].Sequence))
		d.ok(err)
		d.same("envelope", string(r.Envelope), string(rows[0].Envelope))
		_, err = d.Ack(v, v.Risk.Sequences, "", false)
		d.same("an acknowledgement is refused", IsUsage(err), true)
		d.same("requests", len(d.doorloom.Requests()), 0)
	})
}

func TestBareEnvelopesClaimNothingAboutDelivery(t *testing.T) {
	story(t, quiet, func(d *desk) {
		text := saved(d.doorloom.Rows(), "")
		d = d.open(Config{Files: []string{d.write("cut.jsonl", text[:len(text)-40])}})
		v := d.View()
		d.same("events before the cut", v.Snapshot.Len(), int64(49))
		d.same("warnings", len(d.Warnings()), 1)
		d.same("knows statuses", v.KnowsStatuses(), false)
		d.same("level", v.Verdict.Level, health.Unknown)
	})
}

func TestFilesFromDifferentFeedsAreNotMixed(t *testing.T) {
	story(t, quiet, func(d *desk) {
		ours := saved(d.doorloom.Rows(), "")
		for name, other := range map[string]sim.Config{
			"another integration": {Seed: 1, Events: 5, Expired: 900, IntegrationID: 13},
			"a reset feed":        {Seed: 2, Events: 5},
		} {
			theirs := saved(sim.New(other).Rows(), "")
			for _, files := range [][]string{{d.write("a", ours), d.write("b", theirs)}, {d.write("both", ours+theirs)}} {
				if _, err := Open(d.Context(), Config{Files: files}); err == nil || !strings.Contains(err.Error(), "open such files separately") {
					d.Errorf("%s in %d files: %v", name, len(files), err)
				}
			}
		}
	})
}

func TestTheScreenAppliesNothingFoundInALog(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.open(Config{Files: []string{d.write("app.log", "rejected: "+saved(d.doorloom.Rows()[:1], ""))}})
		d.same("events shown", d.Snapshot().Len(), int64(1))
		store, err := d.Target(d.write("store.db", ""))
		d.ok(err)
		_, err = d.Apply(d.Context(), store, Job{})
		d.same("remedy", model.RemedyFor(err), model.TrustEmbedded)
	})
}

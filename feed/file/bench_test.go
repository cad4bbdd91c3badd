package file

import (
	"fmt"
	"strings"
	"testing"

	"loomwatch/feed/sim"
	"loomwatch/model"
)

func BenchmarkRead(b *testing.B) {
	rows := sim.New(sim.Config{Seed: 1, Events: 50_000}).Rows()
	bare := func(i int) string { return string(rows[i-1].Envelope) }
	row := func(i int) string { return fmt.Sprintf(`{"sequence":%d,"status":"delivered","event":%s}`, i, bare(i)) }
	pages := list(len(rows)/200, func(n int) string {
		return page(list(200, func(i int) string { return row((n-1)*200 + i) }, ","))
	}, "")
	for _, c := range [][2]string{{"rows", list(len(rows), row, "\n")}, {"envelopes", "[" + list(len(rows), bare, ",") + "]"}, {"pages", pages}} {
		b.Run(c[0], func(b *testing.B) {
			b.SetBytes(int64(len(c[1])))
			for b.Loop() {
				if _, err := Read("-", strings.NewReader(c[1]), func([]model.Record) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("decoder alone", func(b *testing.B) {
		b.SetBytes(int64(len(pages)))
		for b.Loop() {
			for _, r := range rows {
				model.Decode(r.Envelope)
			}
		}
	})
}

package query

import (
	"testing"

	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/index"
)

// repeated makes a million events of a few blocks. It copies their envelopes
// as the archive would unpack them, so what is left is the time of matching.
type repeated struct {
	index.Reader
	blocks [][][]byte
}

func (r repeated) Envelopes(block int64, into *index.Envelopes) error {
	into.Data = into.Data[:0]
	for slot, envelope := range r.blocks[block%int64(len(r.blocks))] {
		into.Data = append(into.Data, envelope...)
		into.BySlot[slot] = into.Data[len(into.Data)-len(envelope):]
	}
	return nil
}

func BenchmarkSearchAMillion(b *testing.B) {
	const distinct, blocks = 100, 5000
	a, reader := newArchive(), repeated{blocks: make([][][]byte, distinct)}
	var records []model.Record
	for i, r := range sim.New(sim.Config{Seed: 1, Properties: 500, Events: distinct * index.BlockSize}).Rows() {
		records = append(records, model.Row{Sequence: r.Sequence, Status: model.ParseStatus(r.Status), Envelope: r.Envelope}.Decode())
		reader.blocks[i/index.BlockSize] = append(reader.blocks[i/index.BlockSize], r.Envelope)
	}
	a.put(records...)
	var copies []*index.Block
	for n := distinct; n < blocks; n++ {
		original := a.Blocks[n%distinct]
		copies = append(copies, index.NewBlock(int64(n), append([]index.Header(nil), original.Headers...), original.Aliases))
	}
	a.Snapshot = a.With(copies...)

	for _, text := range []string{"", "property:villa-9 type:rates", "night:13 Oct", "since:2000-01-01", "booking:55", "sharma", "date_", "आशा", "9876543210"} {
		run := func(previous *Result) (result *Result) {
			result, err := a.bind(b, text).Search(b.Context(), reader, previous, nil)
			if err != nil {
				b.Fatal(err)
			}
			return result
		}
		for i, previous := range []*Result{nil, run(nil)} {
			b.Run([]string{"first/", "again/"}[i]+text, func(b *testing.B) {
				for b.Loop() {
					run(previous)
				}
			})
		}
	}
}

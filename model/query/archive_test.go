package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// now is late evening in New York, when it is already 11 October in India.
var now = time.Date(2026, 10, 10, 21, 0, 0, 0, time.FixedZone("EDT", -4*3600))

// event is what a test says about an event. Its zero fields have defaults.
type event struct {
	seq, property, master int64
	typ, status, alias    string
	at                    time.Time
	from, to              string // the window, or check_in and check_out
	booking, external     string
	note                  string // as JSON spells it, without the quotes
}

func (e event) record() model.Record {
	window, data := "null", fmt.Sprintf(`"note":"%s"`, e.note)
	if e.typ == "booking.changed" {
		data += fmt.Sprintf(`,"id":%q,"external_booking_id":%q,"check_in":%q,"check_out":%q`, e.booking, e.external, e.from, e.to)
	} else if e.from != "" {
		window = fmt.Sprintf(`{"from":%q,"to":%q}`, e.from, e.to)
	}
	envelope := fmt.Appendf(nil, `{"type":%q,"version":"2026-09","sequence":%d,"occurred_at":%q,"property":{"doorloom_id":%d,"external_id":%q,"master_property_id":%d},"window":%s,"data":{%s}}`,
		cmp.Or(e.typ, "inventory.changed"), e.seq, e.at.Format(time.RFC3339), e.property, e.alias, cmp.Or(e.master, e.property), window, data)
	return model.Row{Sequence: e.seq, Status: model.ParseStatus(cmp.Or(e.status, "delivered")), Envelope: envelope}.Decode()
}

// archive is a store in memory.
type archive struct {
	*index.Snapshot
	blocks     map[int64]map[int64]model.Record
	identities map[model.Identity]uint32
	reads      atomic.Int64
}

// newArchive numbers the events that have no sequence.
func newArchive(events ...event) *archive {
	a := &archive{Snapshot: index.NewSnapshot(), blocks: map[int64]map[int64]model.Record{}, identities: map[model.Identity]uint32{{}: 0}}
	records := make([]model.Record, len(events))
	for i, e := range events {
		e.seq = cmp.Or(e.seq, int64(i+1))
		records[i] = e.record()
	}
	a.put(records...)
	return a
}

func (a *archive) put(records ...model.Record) {
	changed := map[int64]bool{}
	for _, r := range records {
		number := index.BlockOf(r.Sequence)
		if changed[number] = true; a.blocks[number] == nil {
			a.blocks[number] = map[int64]model.Record{}
		}
		a.blocks[number][r.Sequence] = r
	}
	var blocks []*index.Block
	identities := a.Identities
	for _, number := range slices.Sorted(maps.Keys(changed)) {
		var headers []index.Header
		var aliases []index.BookingAlias
		for _, seq := range slices.Sorted(maps.Keys(a.blocks[number])) {
			r := a.blocks[number][seq]
			if _, seen := a.identities[r.Event.Identity]; !seen {
				a.identities[r.Event.Identity] = uint32(len(identities))
				identities = append(identities, r.Event.Identity)
			}
			headers, aliases = append(headers, index.NewHeader(&r, a.identities[r.Event.Identity])), append(aliases, index.BookingAliases(&r.Event)...)
		}
		blocks = append(blocks, index.NewBlock(number, headers, aliases))
	}
	next := *a.With(blocks...)
	next.Identities = identities
	a.Snapshot = &next
}

func (a *archive) Rows(int64) ([]model.Row, error) { panic("a search needs no rows") }

func (a *archive) Envelopes(block int64, into *index.Envelopes) error {
	a.reads.Add(1)
	for seq, r := range a.blocks[block] {
		into.BySlot[index.SlotOf(seq)] = r.Envelope
	}
	return nil
}

func (a *archive) bind(t testing.TB, text string, atRisk ...model.Range) *Filter {
	t.Helper()
	q, err := Parse(text, now)
	if err != nil {
		t.Fatal(err)
	}
	f, err := q.Bind(a.Snapshot, atRisk)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (a *archive) search(t testing.TB, text string, previous *Result) *Result {
	t.Helper()
	result, err := a.bind(t, text).Search(context.Background(), a, previous, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func sequences(s index.Selection) []int64 {
	var list []int64
	for e := range s.Entries() {
		list = append(list, e.Sequence)
	}
	return list
}

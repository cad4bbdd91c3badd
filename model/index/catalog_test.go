package index_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/index"
	"loomwatch/model/storytest"
)

func TestTheCatalogFollowsARenamedProperty(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		mine := func(e storytest.Told) bool { return e.Property == 902 && e.Kind != model.Ping }
		alias, former, mix := story.Last(mine).Alias, map[string]bool{}, model.Mix{}
		for _, e := range story.Events {
			if mine(e) {
				mix[e.Status]++
				former[e.Alias] = true
			}
		}
		delete(former, alias)
		delete(former, "")
		p := index.NewCatalog(story.Snapshot()).Get(902)
		expect.Same(t, "alias", p.Alias, alias)
		expect.Same(t, "former aliases", slices.Sorted(slices.Values(p.FormerAliases)), slices.Sorted(maps.Keys(former)))
		expect.Same(t, "events, open, dead", []int64{int64(p.Events), int64(p.Open), int64(p.Dead)}, []int64{mix.Total(), mix[model.Pending] + mix[model.Failed], mix[model.Dead]})
	})
}

func TestAnEarlierCensusGivesTheSameCatalog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := storytest.Stories(t)
		whole := story.Snapshot()
		// Some events are missing from each, and some have had another status.
		version := func(label string) *index.Snapshot {
			missing, waiting := story.Some(t, "missing "+label), story.Some(t, "waiting "+label)
			if rapid.Bool().Draw(t, "whole "+label) {
				missing = nil
			}
			s := whole
			for _, b := range whole.Blocks {
				var headers []index.Header
				for e := range whole.Only(model.RangesOf(index.BlockRange(b.Number)).Minus(missing)).Entries() {
					headers = append(headers, *e.Header)
					if waiting.Contains(e.Sequence) {
						headers[len(headers)-1].Status = model.Pending
					}
				}
				if !slices.Equal(headers, b.Headers) {
					s = s.With(index.NewBlock(b.Number, headers, nil))
				}
			}
			return s.With()
		}
		earlier, s := version("earlier"), version("now")
		want := index.NewCatalog(s)
		s.Counted = index.Counted{Blocks: earlier.Blocks, Census: make(index.Census, len(earlier.Identities))}
		for _, b := range earlier.Blocks {
			s.Counted.Census.Add(b)
		}
		for range 2 { // the census is only read
			expect.Same(t, "catalogue", index.NewCatalog(s), want)
		}
	})
}

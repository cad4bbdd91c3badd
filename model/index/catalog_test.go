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

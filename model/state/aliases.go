package state

import (
	"slices"
	"strings"
)

// aliases finds a property by any alias that it has had, whatever the letter case.
type aliases struct {
	present, former map[string][]int64
}

func newAliases(g *Grid) aliases {
	a := aliases{map[string][]int64{}, map[string][]int64{}}
	for _, id := range g.Snapshot.Identities {
		p := g.properties[id.Property]
		if id.Alias == "" || p == nil {
			continue
		}
		names := a.former
		if id.Alias == p.Alias {
			names = a.present
		}
		for _, name := range []string{id.Alias, foldAlias(id.Alias)} {
			if !slices.Contains(names[name], id.Property) {
				names[name] = append(names[name], id.Property)
			}
		}
	}
	return a
}

// foldAlias can't collide with an alias as it is spelled.
func foldAlias(alias string) string { return "\x00" + strings.ToLower(strings.TrimSpace(alias)) }

// find gives the one property that goes by a name, or 0. A present alias wins over a former one.
func (a aliases) find(name string) int64 {
	for _, ids := range [...][]int64{a.present[name], a.former[name], a.present[foldAlias(name)], a.former[foldAlias(name)]} {
		if len(ids) == 1 {
			return ids[0]
		}
		if len(ids) > 1 {
			break
		}
	}
	return 0
}

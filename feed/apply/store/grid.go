package store

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"loomwatch/model"
)

const pageBits = 4

// key is one row of a store.
type key struct {
	model.Stream
	night model.Night
}

// grid maps keys to values. It keeps neighbouring nights together, so that a
// window costs one or two map look-ups and sorting handles pages, not rows.
type grid[V comparable] map[key]*[1 << pageBits]V

// cells yields the place of each key's value, adding those that are missing.
func (g grid[V]) cells(k model.Keys) iter.Seq[*V] {
	return func(yield func(*V) bool) {
		var page *[1 << pageBits]V
		for night := k.Nights.First; night < k.Nights.End(); night++ {
			slot := night & (1<<pageBits - 1)
			if page == nil || slot == 0 {
				first := key{k.Stream, night - slot}
				page = g[first]
				if page == nil {
					page = new([1 << pageBits]V)
					g[first] = page
				}
			}
			if !yield(&page[slot]) {
				return
			}
		}
	}
}

// update sets a value, unless nothing near it was ever asked for.
func (g grid[V]) update(k key, v V) {
	slot := k.night & (1<<pageBits - 1)
	if page := g[key{k.Stream, k.night - slot}]; page != nil {
		page[slot] = v
	}
}

// sorted yields the values that are set, in the order of the tables' primary keys.
func (g grid[V]) sorted() iter.Seq2[key, V] {
	pages := slices.SortedFunc(maps.Keys(g), func(a, b key) int {
		if a.Subject != b.Subject {
			return cmp.Compare(subjectOf(a.Stream), subjectOf(b.Stream))
		}
		return cmp.Or(strings.Compare(a.Type.String(), b.Type.String()), cmp.Compare(a.night, b.night))
	})
	return func(yield func(key, V) bool) {
		var unset V
		for _, first := range pages {
			for i, v := range g[first] {
				if v != unset && !yield(key{first.Stream, first.night + model.Night(i)}, v) {
					return
				}
			}
		}
	}
}

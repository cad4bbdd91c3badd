package health

import (
	"iter"

	"loomwatch/model"
)

// keyPage is 32 neighbouring keys of a stream. Passes over the whole index keep
// their state by page, and only for the pages of undelivered events.
type keyPage struct {
	model.Stream
	page model.Night
}

// pagesOf yields each page that the keys lie on, with their nights there.
func pagesOf(k model.Keys) iter.Seq2[keyPage, model.Span] {
	return func(yield func(keyPage, model.Span) bool) {
		for page := k.Nights.First >> 5; page <= k.Nights.Last()>>5; page++ {
			if !yield(keyPage{k.Stream, page}, k.Nights.Intersect(model.Span{First: page << 5, Count: 32})) {
				return
			}
		}
	}
}

// nightMask has a bit for each night of a span that lies on one page.
func nightMask(s model.Span) uint32 { return uint32(1<<s.Count-1) << (s.First & 31) }

// pageFilter is a counting Bloom filter. It spares most of a million events a map
// lookup when only a few pages matter.
type pageFilter [1 << 15]int32

func (f *pageFilter) slot(p keyPage) *int32 {
	return &f[(p.Subject<<20+uint64(p.page)<<3+uint64(p.Type))*0x9e3779b97f4a7c15>>(64-15)]
}

func (f *pageFilter) add(p keyPage, n int32) { *f.slot(p) += n }
func (f *pageFilter) mayHave(p keyPage) bool { return *f.slot(p) != 0 }

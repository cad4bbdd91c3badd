package health

import (
	"iter"

	"loomwatch/model"
	"loomwatch/model/index"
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

// pageFilter is a counting Bloom filter of pages, and of their streams. When only a few
// pages matter, it spares most of a million events the working out of their keys.
type pageFilter struct {
	counts [1 << 15]int32
	total  int32
}

// anyPage stands for a whole stream.
const anyPage = -1

func (f *pageFilter) slot(p keyPage) *int32 {
	return &f.counts[(p.Subject<<20+uint64(p.page)<<3+uint64(p.Type))*0x9e3779b97f4a7c15>>(64-15)]
}

func (f *pageFilter) add(p keyPage, n int32) {
	*f.slot(p) += n
	*f.slot(keyPage{p.Stream, anyPage}) += n
	f.total += n
}

func (f *pageFilter) mayHave(p keyPage) bool { return *f.slot(p) != 0 }

// sift marks those of a block's events that may have a key on one of the pages, or all of
// them if the block is to be taken whole. It misses an event that is its own key, as no
// other can share that. While there are no pages, it does not touch the headers.
func (f *pageFilter) sift(s *index.Snapshot, b *index.Block, whole bool) (marks index.Bits) {
	if whole {
		return index.FirstBits(len(b.Headers))
	}
	if f.total == 0 {
		return marks
	}
	for i := range b.Headers {
		h := &b.Headers[i]
		if f.mayHave(keyPage{model.StreamOf(h.Type, s.PropertyOf(h), h.Booking), anyPage}) {
			marks.Set(i)
		}
	}
	return marks
}

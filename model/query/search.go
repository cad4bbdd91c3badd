package query

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Result is a search's matches, with what it learnt on the way. It is immutable.
type Result struct {
	index.Selection
	kinds  kinds
	text   expression
	values *valueTest
	memos  []memo // in block order
}

// memo is what is known of one block. It holds nothing that depends on the
// clock or on other blocks, so it is true for as long as the block is in use.
type memo struct {
	block        *index.Block
	kinds        index.Bits // events of the wanted types and statuses
	hits, misses index.Bits // events known to match the text, and known not to
}

const (
	// partialEvery spaces the reports after the first, which is made at once.
	partialEvery = 50 * time.Millisecond
	// headerBatch is how many blocks' headers are worth a turn of a worker.
	headerBatch = 128
)

// Search finds the matches. r is read only for a query with text or conditions.
//
// previous, if not nil, is any earlier result from the same archive; whatever
// in it still holds is not worked out again. partial, if not nil, is called on
// the caller's goroutine with the newest matches so far, while envelopes are
// being read.
func (f *Filter) Search(ctx context.Context, r index.Reader, previous *Result, partial func(index.Selection)) (*Result, error) {
	values, err := f.valueTest(ctx, r)
	if err != nil {
		return nil, err
	}
	blocks := f.blocks()
	result := &Result{kinds: f.kinds, text: f.query.text, values: values, memos: make([]memo, len(blocks))}
	parts := make([]index.Part, len(blocks))
	recall := result.recaller(previous)
	err = model.Parallel(ctx, (len(blocks)+headerBatch-1)/headerBatch, func(batch int) error {
		for i := batch * headerBatch; i < min((batch+1)*headerBatch, len(blocks)); i++ {
			result.memos[i] = recall(blocks[i])
			parts[i] = index.Part{Block: blocks[i], Bits: f.narrow(blocks[i], result.memos[i].kinds)}
		}
		return nil
	})
	if err == nil && (f.query.HasText() || values != nil) {
		err = result.searchText(ctx, r, parts, partial)
	}
	if err != nil {
		return nil, err
	}
	result.Selection = index.NewSelection(parts)
	return result, nil
}

// recaller gives a function that starts a block's memo from the previous one.
// Text that grew keeps its misses, and text that shrank keeps its hits.
func (r *Result) recaller(previous *Result) func(*index.Block) memo {
	if previous == nil {
		previous = new(Result)
	}
	sameKinds, keepHits, keepMisses := previous.kinds == r.kinds, previous.text.implies(r.text), r.text.implies(previous.text)
	if !r.values.sameAs(previous.values) {
		keepHits, keepMisses = false, false
	}
	return func(b *index.Block) memo {
		m, old := memo{block: b}, previous.memoOf(b)
		if old != nil && sameKinds {
			m.kinds = old.kinds
		} else {
			m.kinds = r.kinds.in(b)
		}
		if old != nil && keepHits {
			m.hits = old.hits
		}
		if old != nil && keepMisses {
			m.misses = old.misses
		}
		return m
	}
}

func (r *Result) memoOf(b *index.Block) *memo {
	if len(r.memos) == 0 {
		return nil
	}
	// Archives seldom have holes, so a block's number usually gives its place.
	i := b.Number - r.memos[0].block.Number
	if i < 0 || i >= int64(len(r.memos)) || r.memos[i].block.Number != b.Number {
		place, _ := slices.BinarySearchFunc(r.memos, b.Number, func(m memo, number int64) int { return cmp.Compare(m.block.Number, number) })
		i = int64(min(place, len(r.memos)-1))
	}
	if r.memos[i].block != b {
		return nil
	}
	return &r.memos[i]
}

// searchText narrows parts to the events that match the text.
func (r *Result) searchText(ctx context.Context, reader index.Reader, parts []index.Part, partial func(index.Selection)) error {
	var unread []int // places in parts, newest first
	for i := len(parts) - 1; i >= 0; i-- {
		if m := &r.memos[i]; andNot(parts[i].Bits, or(m.hits, m.misses)) != (index.Bits{}) {
			unread = append(unread, i)
		} else {
			parts[i].Bits = and(parts[i].Bits, m.hits)
		}
	}
	if len(unread) == 0 {
		return nil
	}
	finished := make(chan int, len(unread))
	var err error
	go func() {
		defer close(finished)
		err = model.Parallel(ctx, len(unread), func(n int) error {
			i := unread[n]
			if err := r.memos[i].read(reader, r, parts[i].Bits); err != nil {
				return err
			}
			parts[i].Bits = and(parts[i].Bits, r.memos[i].hits)
			finished <- n
			if partial != nil {
				runtime.Gosched() // with every core busy, the reporter would wait for a time slice
			}
			return nil
		})
	}()
	report(parts, unread, finished, partial)
	return err
}

// report follows the workers until they stop. It passes on only an unbroken run
// of the newest parts, so that rows on the screen never get others put between them.
func report(parts []index.Part, unread []int, finished <-chan int, partial func(index.Selection)) {
	done := make([]bool, len(unread))
	next, settled := 0, len(parts) // parts[settled:] are final
	fresh := false
	var pause <-chan time.Time
	for {
		select {
		case n, running := <-finished:
			if !running {
				return
			}
			for done[n] = true; next < len(done) && done[next]; {
				next++
			}
		case <-pause:
			pause = nil
		}
		if partial == nil || next == len(unread) {
			continue
		}
		for ; settled > unread[next]+1; settled-- {
			fresh = fresh || parts[settled-1].Bits != index.Bits{}
		}
		if fresh && pause == nil {
			partial(index.NewSelection(parts[settled:]))
			fresh, pause = false, time.After(partialEvery)
		}
	}
}

// workspace is the memory that one block's search needs.
type workspace struct {
	envelopes index.Envelopes
	decoder
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// read settles the wanted events that the memo does not know yet.
func (m *memo) read(r index.Reader, search *Result, wanted index.Bits) error {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.envelopes.BySlot = [index.BlockSize][]byte{}
	if err := r.Envelopes(m.block.Number, &w.envelopes); err != nil {
		return fmt.Errorf("searching events %s: %w", index.BlockRange(m.block.Number), err)
	}
	wanted = andNot(wanted, or(m.hits, m.misses))
	for i := range m.block.Headers {
		if !wanted.Has(i) {
			continue
		}
		h := &m.block.Headers[i]
		envelope := w.envelopes.BySlot[h.Slot]
		if (len(search.text) == 0 || search.text.matches(w.decode(envelope))) && search.values.passes(h, envelope) {
			m.hits.Set(i)
		} else {
			m.misses.Set(i)
		}
	}
	return nil
}

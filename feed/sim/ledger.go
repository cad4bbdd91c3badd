package sim

import "slices"

// status indexes ledger.statusNames, to which SetStatus may add.
type status uint32

const (
	pending status = iota
	delivering
	delivered
	failed
	dead
	superseded
)

// chunkSize is small enough for a test to make thousands of feeds.
const chunkSize = 256 << 10

// entry is a stored row. It holds no pointers, so that ten million of them
// cost the garbage collector nothing.
type entry struct {
	occurredAt, deliveredAt instant
	chunk, start, end       uint32
	property                uint32 // 0 for a ping
	status                  status
	typ                     eventType
	pinned                  bool
}

// topic names a list of sequences; property 0 stands for all of them.
type topic struct {
	property int64
	typ      eventType
}

// ledger stores the retained rows. Envelope bytes are never changed or reused,
// so slices of them may be read after the server's lock is released.
type ledger struct {
	floor       int64 // the sequence of entries[0]
	entries     []entry
	chunks      [][]byte
	topics      map[topic][]int64
	statusNames []string
}

func newLedger(floor int64, capacity int) *ledger {
	return &ledger{
		floor:       floor,
		entries:     make([]entry, 0, capacity+capacity/8),
		topics:      map[topic][]int64{},
		statusNames: []string{"pending", "delivering", "delivered", "failed", "dead", "superseded"},
	}
}

func (l *ledger) head() int64 { return l.floor - 1 + int64(len(l.entries)) }

// entry returns nil for a sequence that is not retained.
func (l *ledger) entry(seq int64) *entry {
	if seq < l.floor || seq > l.head() {
		return nil
	}
	return &l.entries[seq-l.floor]
}

func (l *ledger) envelope(e *entry) []byte { return l.chunks[e.chunk][e.start:e.end:e.end] }

// add stores a pending row at the next sequence.
func (l *ledger) add(d draft, envelope []byte, now instant) {
	last := len(l.chunks) - 1
	if last < 0 || len(l.chunks[last])+len(envelope) > chunkSize {
		l.chunks = append(l.chunks, make([]byte, 0, chunkSize))
		last++
	}
	e := entry{occurredAt: now, typ: d.typ, chunk: uint32(last), start: uint32(len(l.chunks[last]))}
	l.chunks[last] = append(l.chunks[last], envelope...)
	e.end = uint32(len(l.chunks[last]))

	seq := l.head() + 1
	l.list(topic{0, d.typ}, seq)
	if d.property != nil {
		e.property = uint32(d.property.id)
		l.list(topic{d.property.id, d.typ}, seq)
	}
	l.entries = append(l.entries, e)
}

// list also sheds the topic's expired sequences, which spares expiry a walk
// over every topic.
func (l *ledger) list(t topic, seq int64) {
	seqs := l.topics[t]
	for len(seqs) > 0 && seqs[0] < l.floor {
		seqs = seqs[1:]
	}
	l.topics[t] = append(seqs, seq)
}

// mark records a delivery's progress, unless the row is pinned or gone.
func (l *ledger) mark(seq int64, s status, now instant) {
	if e := l.entry(seq); e != nil && !e.pinned {
		e.status = s
		if s == delivered {
			e.deliveredAt = now
		}
	}
}

func (l *ledger) pin(seq int64, name string, now instant) {
	e := l.entry(seq)
	if e == nil {
		return
	}
	if !slices.Contains(l.statusNames, name) {
		l.statusNames = append(l.statusNames, name)
	}
	s := status(slices.Index(l.statusNames, name))
	if s == delivered && e.status != delivered {
		e.deliveredAt = now
	}
	e.status, e.pinned = s, true
}

func (l *ledger) expireBefore(t instant) {
	n := 0
	for n < len(l.entries) && l.entries[n].occurredAt < t {
		n++
	}
	l.expireThrough(l.floor - 1 + int64(n))
}

func (l *ledger) expireThrough(seq int64) {
	seq = min(seq, l.head())
	if seq < l.floor {
		return
	}
	clear(l.chunks[l.entries[0].chunk:l.entry(seq).chunk])
	l.entries = l.entries[seq-l.floor+1:]
	l.floor = seq + 1
}

// scan calls visit, in order, for the rows past q.after that match q, until it
// returns false.
func (l *ledger) scan(q query, visit func(int64, *entry) bool) {
	if q.after >= l.head() {
		return
	}
	first := max(q.after+1, l.floor)
	offer := func(seq int64) bool {
		e := l.entry(seq)
		return (e.status == superseded && !q.includeSuperseded) || visit(seq, e)
	}
	if q.property == 0 && len(q.types) == 0 {
		for seq := first; l.entry(seq) != nil && offer(seq); seq++ {
		}
		return
	}

	lists := make([][]int64, 0, typeCount)
	for typ, name := range typeNames {
		if len(q.types) == 0 || slices.Contains(q.types, name) {
			seqs := l.topics[topic{q.property, eventType(typ)}]
			i, _ := slices.BinarySearch(seqs, first)
			lists = append(lists, seqs[i:])
		}
	}
	for {
		lowest := -1
		for i, seqs := range lists {
			if len(seqs) > 0 && (lowest < 0 || seqs[0] < lists[lowest][0]) {
				lowest = i
			}
		}
		if lowest < 0 || !offer(lists[lowest][0]) {
			return
		}
		lists[lowest] = lists[lowest][1:]
	}
}

package sim

import (
	"container/heap"
	"slices"
	"time"
)

// retryDelays follow each failed attempt; when they run out the event is dead.
// Doorloom publishes no schedule, so this one is a guess.
var retryDelays = [...]time.Duration{
	10 * time.Second, 30 * time.Second, 80 * time.Second,
	3 * time.Minute, 10 * time.Minute, 15 * time.Minute,
}

// retrySpan is the sum of retryDelays.
const retrySpan = 30 * time.Minute

// delivery is an event on its way to the endpoint. It runs its course even if
// its row is pinned or expires, so that neither disturbs the random stream.
type delivery struct {
	draft
	seq      int64
	due      instant
	status   status
	failures int
}

func (d *delivery) open() bool {
	return d.status == pending || d.status == delivering || d.status == failed
}

func (w *world) setStatus(d *delivery, s status) {
	d.status = s
	w.ledger.mark(d.seq, s, w.now)
}

func (w *world) schedule(d *delivery, wait time.Duration) {
	d.due = w.now.add(wait)
	heap.Push(&w.agenda, d)
}

func (w *world) startDelivery(event draft, seq int64) {
	d := &delivery{draft: event, seq: seq}
	switch {
	case d.booking != nil:
		w.supersede(&d.booking.undelivered, d)
	case d.property != nil:
		w.supersede(&d.property.undelivered[d.typ], d)
	}
	w.schedule(d, w.between(20*time.Millisecond, 1500*time.Millisecond))
}

// supersede retires the open deliveries that newer covers, and takes their
// place. Undated events all have the zero window, so they cover each other.
func (w *world) supersede(undelivered *[]*delivery, newer *delivery) {
	rest := slices.DeleteFunc(*undelivered, func(d *delivery) bool {
		if d.open() && newer.window.covers(d.window) {
			w.setStatus(d, superseded)
		}
		return !d.open()
	})
	*undelivered = append(rest, newer)
}

// stepDelivery starts or ends the attempt that is due.
func (w *world) stepDelivery() {
	d := heap.Pop(&w.agenda).(*delivery)
	switch {
	case !d.open():
	case d.status == delivering:
		w.endAttempt(d)
	case w.phase.Endpoint == QueueStuck:
		w.parked = append(w.parked, d)
	default:
		longest := 2 * time.Second
		if w.refuses(d) {
			longest = 150 * time.Millisecond // saying no is quick
		}
		w.setStatus(d, delivering)
		w.schedule(d, w.between(40*time.Millisecond, longest))
	}
}

func (w *world) endAttempt(d *delivery) {
	stray := w.strayFailures && d.failures == 0 && w.rng.IntN(200) == 0
	switch {
	case !stray && !w.refuses(d):
		w.setStatus(d, delivered)
	case d.failures < len(retryDelays):
		wait := retryDelays[d.failures]
		if w.phase.Drill {
			wait = time.Duration(float64(wait) / float64(retrySpan) * 0.8 * float64(w.phase.For))
		}
		d.failures++
		w.setStatus(d, failed)
		w.schedule(d, wait)
	default:
		w.setStatus(d, dead)
		if w.phase.Drill {
			w.casualties = append(w.casualties, d.draft)
		}
	}
}

func (w *world) refuses(d *delivery) bool {
	switch w.phase.Endpoint {
	case Refusing:
		return true
	case OneProperty:
		return d.property == w.portfolio.villa()
	case OneType:
		return d.typ == ratesChanged
	default:
		return false
	}
}

// releaseParked drains a queue that was stuck: oldest first, at 50 events a
// second, or faster if that would take more than half a minute.
func (w *world) releaseParked() {
	for i, d := range w.parked {
		pace := min(20*time.Millisecond, 30*time.Second/time.Duration(len(w.parked)))
		w.schedule(d, time.Duration(i+1)*pace)
	}
	w.parked = nil
}

// redeliver issues a new event for each one that died in a drill. The old rows
// stay dead.
func (w *world) redeliver() {
	for _, d := range w.casualties {
		w.publish(d)
	}
	w.casualties, w.redeliverAt = nil, never
}

// agenda is a heap of deliveries, soonest first.
type agenda []*delivery

func (a agenda) next() instant {
	if len(a) == 0 {
		return never
	}
	return a[0].due
}

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].due < a[j].due }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(d any)        { *a = append(*a, d.(*delivery)) }

func (a *agenda) Pop() any {
	last := len(*a) - 1
	d := (*a)[last]
	(*a)[last], *a = nil, (*a)[:last]
	return d
}

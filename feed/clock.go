package feed

import "time"

// dateSlack allows for a server that keeps its Date for a moment, and for a fleet
// whose clocks differ a little.
const dateSlack = time.Second

// serverTime gives the moment a request began on Doorloom's clock, and that clock's
// offset from this machine's.
//
// Date was written at some moment between began and ended, and cut to whole seconds,
// so a reply only bounds the offset. The known offset stands while it is within those
// bounds; a step of either clock puts it outside them at the next reply.
func serverTime(known time.Duration, date, began, ended time.Time) (at time.Time, offset time.Duration) {
	// The wall clock may be set back during a request, and the monotonic one stands
	// still while a laptop sleeps: the longer of their two measures holds.
	took := max(ended.Sub(began), ended.Round(0).Sub(began.Round(0)))
	began = ended.Round(0).Add(-took)
	least := date.Sub(ended.Round(0))
	most := least + took + time.Second
	fits := func(offset time.Duration) bool { return offset >= least-dateSlack && offset <= most+dateSlack }
	switch {
	case date.IsZero() || fits(known):
		offset = known
	case !fits(0):
		offset = (least + (most-least)/2).Round(time.Millisecond)
	}
	return began.Add(offset), offset
}

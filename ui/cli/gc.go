package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// gcPace lets about so many bytes of garbage build up, within two percentages of what is kept.
// A fixed percentage would multiply a large heap and collect a small one without pause, and
// a fixed limit would stall one that outgrew it.
type gcPace struct {
	// Garbage doubles from calm to busy while collections come within a second, since each may hold up a key.
	calm, busy, garbage uint64
	least, most         uint64
	collected           time.Time
}

// What matters is memory for a monitor that runs for days, and time for a one-shot.
var (
	collectAsMonitor = sync.OnceFunc(gcPace{calm: 4 << 20, busy: 24 << 20, least: 15, most: 400}.keep)
	collectAsOneShot = sync.OnceFunc(gcPace{calm: 48 << 20, busy: 48 << 20, least: 25, most: 400}.keep)
)

// keep sets the collector's pace now, and again after each collection.
func (p gcPace) keep() {
	if time.Since(p.collected) < time.Second {
		p.garbage = min(2*p.garbage, p.busy)
	} else {
		p.garbage = max(p.garbage/2, p.calm)
	}
	p.collected = time.Now()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	// The collector takes a heap to be at least this large.
	const smallestHeap = 4 << 20
	percent := 100 * p.garbage / max(live[0].Value.Uint64(), smallestHeap)
	debug.SetGCPercent(int(min(max(percent, p.least), p.most)))
	// Nothing refers to the new object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*int), gcPace.keep, p)
}

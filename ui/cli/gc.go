package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// gcPace lets about so many bytes of garbage build up, within two percentages of what is kept.
// A fixed percentage would multiply a large heap and collect a small one without pause, and
// a fixed limit would stall one that outgrew it.
type gcPace struct{ garbage, least, most uint64 }

// What matters is memory for a monitor that runs for days, and time for a one-shot.
const monitorGarbage, oneShotGarbage = 4 << 20, 48 << 20

var (
	collectAsMonitor = sync.OnceFunc(gcPace{monitorGarbage, 15, 400}.keep)
	collectAsOneShot = sync.OnceFunc(gcPace{oneShotGarbage, 25, 400}.keep)
)

// While events pour in, a monitor would collect many times a second, and each may hold up a key.
const busyGarbage, busyFor = 24 << 20, 10 * time.Second

var busyUntil atomic.Int64 // in Unix seconds

func collectLessForAWhile() { busyUntil.Store(time.Now().Add(busyFor).Unix()) }

// keep sets the collector's pace now, and again after each collection.
func (p gcPace) keep() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	garbage := p.garbage
	if time.Now().Unix() < busyUntil.Load() {
		garbage = max(garbage, busyGarbage)
	}
	// The collector takes a heap to be at least this large.
	const smallestHeap = 4 << 20
	percent := 100 * garbage / max(live[0].Value.Uint64(), smallestHeap)
	debug.SetGCPercent(int(min(max(percent, p.least), p.most)))
	// Nothing refers to the new object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*int), gcPace.keep, p)
}

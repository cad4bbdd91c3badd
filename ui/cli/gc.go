package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// gcPace lets about so many bytes of garbage build up, within two percentages of what is kept.
// A fixed percentage would multiply a large heap and collect a small one without pause, and
// a fixed limit would stall one that outgrew it.
type gcPace struct{ garbage, least, most uint64 }

// What matters is memory for a monitor that runs for days, and time for a one-shot.
const monitorGarbage, oneShotGarbage = 4 << 20, 48 << 20

var (
	collectAsMonitor = sync.OnceFunc(gcPace{monitorGarbage, 15, 100}.keep)
	collectAsOneShot = sync.OnceFunc(gcPace{oneShotGarbage, 25, 400}.keep)
)

// keep sets the collector's pace now, and again after each collection.
func (p gcPace) keep() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * p.garbage / max(live[0].Value.Uint64(), 1)
	debug.SetGCPercent(int(min(max(percent, p.least), p.most)))
	// Nothing refers to the new object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*int), gcPace.keep, p)
}

package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// The index has no pointers, so collecting is cheap however large it is. What
// matters is memory for a monitor that runs for days, and time for a one-shot,
// whose small heap would otherwise be collected every few pages.
const (
	monitorGCPercent = 15
	// A one-shot leaves about this many bytes of garbage, within those percentages of what it keeps.
	oneShotGarbage                   = 64 << 20
	leastGCPercent, oneShotGCPercent = 25, 400
)

// collectAsOneShot sets the collector's pace again after each collection. A fixed
// percentage would multiply a large heap, and a fixed limit would stall one that outgrew it.
var collectAsOneShot = sync.OnceFunc(paceCollector)

func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * oneShotGarbage / max(live[0].Value.Uint64(), 1)
	debug.SetGCPercent(int(min(max(percent, leastGCPercent), oneShotGCPercent)))
	// Nothing refers to the new object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}

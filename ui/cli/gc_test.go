package cli

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestAOneShotsGarbageDoesNotGrowWithItsHeap(t *testing.T) {
	awaitPercent := func(holds func(uint64) bool) {
		t.Helper()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); {
			runtime.GC()
			metrics.Read(percent)
			if holds(percent[0].Value.Uint64()) {
				return
			}
		}
		t.Fatalf("the collector stays at %d%%", percent[0].Value.Uint64())
	}
	collectAsOneShot()
	kept := make([]byte, 2*oneShotGarbage)
	awaitPercent(func(percent uint64) bool { return percent <= 50 })
	runtime.KeepAlive(kept)
	awaitPercent(func(percent uint64) bool { return percent > 100 })
}

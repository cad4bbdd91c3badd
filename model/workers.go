package model

import (
	"runtime"
)

// Workers is how many goroutines parallel work should use. A program may allow
// itself more threads than it has cores, so that its screen never waits for one.
func Workers() int { return min(runtime.NumCPU(), runtime.GOMAXPROCS(0)) }

package model

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Workers is how many goroutines parallel work should use. A program may allow
// itself more threads than it has cores, so that its screen never waits for one.
func Workers() int { return min(runtime.NumCPU(), runtime.GOMAXPROCS(0)) }

// Parallel runs jobs 0 to n-1 on every core, starting them in order.
func Parallel(ctx context.Context, n int, job func(int) error) error {
	group, running := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(n, Workers()) {
		group.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < n && running.Err() == nil; i = int(taken.Add(1)) - 1 {
				if err := job(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

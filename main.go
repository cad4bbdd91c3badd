// Command loomwatch is a terminal monitor for Doorloom's event replay feed.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"loomwatch/ui/cli"
)

func main() {
	stopping := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		stopping = append(stopping, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopping...)
	// The first signal asks for a clean stop; a later one ends the process at once.
	// One that comes straight after is an echo: timeout(1) signals us and our group.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	os.Exit(cli.Run(ctx, os.Args[1:]))
}

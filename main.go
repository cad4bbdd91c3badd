// Command loomwatch is a terminal monitor for Doorloom's event replay feed.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"loomwatch/ui/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal asks for a clean stop; a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:]))
}

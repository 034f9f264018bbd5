package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilStopped returns a context that ends when the process is told to stop. A second signal ends the process at once.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	// Ctrl-C also ends whatever the log is piped to, and the next line must not kill the node.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if signal.Ignored(syscall.SIGHUP) { // by nohup
		return ctx, stop
	}
	// A terminal that closes may send two, so these never count as a second signal.
	ctx, release := signal.NotifyContext(ctx, syscall.SIGHUP)
	return ctx, func() { release(); stop() }
}

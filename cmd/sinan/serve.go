package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime/pprof"
	"time"

	"github.com/spf13/cobra"

	"github.com/sinan-search/sinan/console"
	"github.com/sinan-search/sinan/node"
	"github.com/sinan-search/sinan/rest"
)

// drainLimit is how long requests in flight may take once the node has been told to stop.
const drainLimit = 10 * time.Second

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a node",
		Long: "Run a node, alone or in a cluster.\n\nEach flag is also a variable (--bootstrap-expect is " +
			"SINAN_BOOTSTRAP_EXPECT) and a key in the --config file.\nFlags win over variables, and variables over the file.",
		Example: "  sinan serve\n" +
			"  sinan serve --data data-2 --http 127.0.0.1:9201 --transport 127.0.0.1:9301 --seeds 127.0.0.1:9300    # joins the first",
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := readOptions(cmd.Flags(), os.Getenv)
			if err != nil {
				return err
			}
			ctx, stop := untilStopped(cmd.Context())
			defer stop()
			return serve(ctx, o)
		},
	}
	defineFlags(cmd.Flags())
	completeValues(cmd)
	return cmd
}

// serve runs a node until ctx ends.
func serve(ctx context.Context, o *options) (err error) {
	log := o.startLog()
	limitMemory(o.memory, log)
	paceCollector()
	for _, name := range strayVariables(os.Environ()) {
		log.Warn("a variable is not a setting and has no effect", "variable", name,
			"remedy", suggest(name, knownVariables(), "%s", settingsList))
	}
	if err := o.keepSecrets(log); err != nil {
		return err
	}
	if err := o.settleSecurity(log); err != nil {
		return err
	}
	https, err := o.tlsConfig(log)
	if err != nil {
		return err
	}
	if o.cpuProfile != "" {
		finish, profileErr := startProfile(o.cpuProfile)
		if profileErr != nil {
			return fmt.Errorf("cannot write a CPU profile: %w", profileErr)
		}
		defer func() { err = errors.Join(err, finish()) }()
	}
	listener, err := net.Listen("tcp", o.node.HTTP)
	if err != nil {
		return cannotListen("http", o.node.HTTP, err)
	}
	defer listener.Close()
	o.node.HTTP, o.node.Logger = listener.Addr().String(), log
	n, err := node.Start(o.node)
	if err != nil {
		return o.cannotStart(err)
	}
	server := rest.Server(n, console.Before(rest.New(n)), https)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	log.Info("serving", "url", o.scheme()+o.node.HTTP, "data", o.node.DataDir, "version", node.Version)
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	log.Info("stopping")
	n.EndWaits()
	drain, cancel := context.WithTimeout(context.Background(), drainLimit)
	defer cancel()
	server.Shutdown(drain)
	return errors.Join(err, n.Close())
}

func startProfile(path string) (finish func() error, err error) {
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return f.Close()
	}, nil
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/sinan-search/sinan/bench/internal/client"
)

// Each side has up to three ports for HTTP, at these distances from -port.
const (
	sinanHTTP      = 0
	sinanTransport = 3
	peerHTTP       = 6
)

// A rig is the tools, and the servers that are running.
type rig struct {
	ctx    context.Context
	dir    string // for binaries and data
	out    string // for the results of the stage that is running
	sinans []*exec.Cmd
	peers  int
}

func newRig(ctx context.Context) (*rig, error) {
	dir, err := os.MkdirTemp("", "sinan-suite-")
	if err != nil {
		return nil, err
	}
	r := &rig{ctx: ctx, dir: dir}
	err = r.command("go", "build", "-o", dir, "./bench/race", "./bench/ops", "./bench/scale").Run()
	if err == nil && *binary == "" {
		err = r.command("go", "build", "-pgo=auto", "-o", dir, "./cmd/sinan").Run()
	}
	if err != nil {
		r.close()
		return nil, fmt.Errorf("building the tools: %w", err)
	}
	return r, nil
}

// command leaves the standard output to the tables.
func (r *rig) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, program, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return cmd
}

func address(offset int) string { return fmt.Sprint("127.0.0.1:", *port+offset) }

// startSinans replaces Sinan's nodes with so many new and empty ones.
func (r *rig) startSinans(nodes int) error {
	r.stopSinans()
	for i := range nodes {
		name := fmt.Sprint("sinan-", i)
		cmd := r.command(cmp.Or(*binary, filepath.Join(r.dir, "sinan")), "serve", "--name", name, "--data", filepath.Join(r.dir, "data", name),
			"--http", address(sinanHTTP+i), "--transport", address(sinanTransport+i))
		if nodes > 1 {
			cmd.Args = append(cmd.Args, "--bootstrap-expect", strconv.Itoa(nodes), "--seeds", address(sinanTransport))
		}
		logged, err := os.Create(filepath.Join(r.out, name+".log"))
		if err != nil {
			return err
		}
		cmd.Stderr = logged
		if err := cmp.Or(cmd.Start(), logged.Close()); err != nil {
			return err
		}
		r.sinans = append(r.sinans, cmd)
	}
	return r.awaitSinans()
}

// awaitSinans also makes sure that what answers on the port is the node that was started.
func (r *rig) awaitSinans() error {
	server, err := client.New("http://" + address(sinanHTTP))
	if err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < time.Minute && r.ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if logged, _ := os.ReadFile(filepath.Join(r.out, "sinan-0.log")); strings.Contains(string(logged), "msg=serving") {
			_, err := server.Call("GET", fmt.Sprint("/_cluster/health?timeout=1m&wait_for_nodes=", len(r.sinans)), nil)
			return err
		}
	}
	return errors.New("no Sinan started; its log is in " + r.out)
}

func (r *rig) stopSinans() {
	for _, cmd := range r.sinans {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	r.sinans = nil
	_ = os.RemoveAll(filepath.Join(r.dir, "data"))
}

// startPeers keeps the peer's nodes, and so their compiled code, if there are so many already.
func (r *rig) startPeers(nodes int) error {
	if r.peers == nodes {
		return nil
	}
	r.stopPeers()
	if nodes == 0 {
		return nil
	}
	for i := range nodes { // stopPeers must never end a node that is somebody else's
		listener, err := new(net.ListenConfig).Listen(r.ctx, "tcp", address(peerHTTP+i))
		if err != nil {
			return err
		}
		_ = listener.Close()
	}
	r.peers = nodes
	how := "start"
	if nodes > 1 {
		how = "cluster"
	}
	err := r.command("bench/peer", how, strconv.Itoa(*port+peerHTTP), "2g").Run()
	if err != nil {
		r.stopPeers()
	}
	return err
}

func (r *rig) stopPeers() {
	for i := range r.peers {
		if err := exec.CommandContext(context.WithoutCancel(r.ctx), "bench/peer", "stop", strconv.Itoa(*port+peerHTTP+i)).Run(); err != nil {
			log.Print("stopping the peer: ", err)
		}
	}
	r.peers = 0
}

func (r *rig) peerPID() (int, error) {
	text, err := exec.CommandContext(r.ctx, "bench/peer", "pid", strconv.Itoa(*port+peerHTTP)).Output()
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

func (r *rig) close() {
	r.stopSinans()
	r.stopPeers()
	_ = os.RemoveAll(r.dir)
}

// Package node is one Sinan process: a member of the cluster, the shard copies that it holds, and the calls that
// coordinate work over the shards of every node.
//
// A Node is the whole product as a Go library, and package rest is a thin layer on it. Any call works on any node.
// Errors that users should see are apierr errors.
//
// Start reading at node.go, which wires the parts together. write.go and read.go split batches by shard for package
// replica, search.go hands over to package searching, and indices.go changes indices through the master.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/sinan-search/sinan/cluster"
	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/snowflake"
	"github.com/sinan-search/sinan/internal/vfs"
	"github.com/sinan-search/sinan/node/access"
	"github.com/sinan-search/sinan/node/pipeline"
	"github.com/sinan-search/sinan/node/ratelimit"
	"github.com/sinan-search/sinan/node/rebuild"
	"github.com/sinan-search/sinan/node/replica"
	"github.com/sinan-search/sinan/node/searching"
	"github.com/sinan-search/sinan/node/snapshot"
	"github.com/sinan-search/sinan/node/snapshot/blob"
	"github.com/sinan-search/sinan/node/stats"
	"github.com/sinan-search/sinan/node/tasks"
)

// Version is Sinan's own version.
const Version = "0.1.0"

// DefaultTimeout is how long a call waits for the cluster to form, for a master or for shards, unless told otherwise.
const DefaultTimeout = 30 * time.Second

// Config says where a node keeps its data and how it finds its cluster. See cluster.Config for the details.
type Config struct {
	DataDir         string
	Name            string   // empty means one made from the node's id
	ClusterName     string   // for display; empty means "sinan"
	Transport       string   // HOST:PORT to bind for gossip, raft and shard traffic; port 0 picks one
	Advertise       string   // what other nodes dial, if not Transport
	HTTP            string   // HOST:PORT of the REST listener, for display; the caller listens
	Seeds           []string // transport addresses of other nodes
	BootstrapExpect int
	Attributes      map[string]string
	RemoteWhitelist []string     // wildcard patterns of the HOST:PORTs that a reindex may read from
	Logger          *slog.Logger // nil means slog.Default

	Security Security

	// Snapshots is the storage that repositories may use.
	Snapshots blob.Access

	// Disk, Dial and Reaches stand in for the operating system, so that tests can break the disk and the network.
	Disk    vfs.Disk
	Dial    func(ctx context.Context, addr string) (net.Conn, error)
	Reaches func(addr string) bool
}

// A Node is safe for concurrent use.
type Node struct {
	config    Config
	started   time.Time
	cluster   *cluster.Cluster
	shards    *replica.Manager
	snapshots *snapshot.Service
	pipelines *pipeline.Service
	searcher  *searching.Service
	tasks     *tasks.Registry
	rebuilds  *rebuild.Service
	login     *access.Login // nil if there is none
	ids       *snowflake.Generator
	limiter   *ratelimit.Limiter
	meters    stats.Meters
	waits     context.Context // ends with EndWaits
	endWaits  func()
	close     func() error
}

// Start opens the data folder and joins or forms a cluster. It does not wait for other nodes; calls that need them do.
func Start(config Config) (*Node, error) {
	config.ClusterName = cmp.Or(config.ClusterName, "sinan")
	config.Logger = cmp.Or(config.Logger, slog.Default())
	c, err := cluster.Start(cluster.Config{
		DataDir: config.DataDir, Name: config.Name, Transport: config.Transport, Advertise: config.Advertise,
		HTTP: config.HTTP, Attributes: config.Attributes, Seeds: config.Seeds, BootstrapExpect: config.BootstrapExpect,
		Logger: config.Logger, Disk: config.Disk, Dial: config.Dial, Reaches: config.Reaches,
		Key: config.Security.ClusterKey, Login: config.Security.AdminPassword != "", DropLogin: config.Security.DropLogin,
	})
	if err != nil {
		return nil, err
	}
	snapshots := snapshot.New(snapshot.Config{
		Cluster: c, Access: config.Snapshots, Logger: config.Logger, Global: globalKinds, Finished: noteSnapshotRun,
	})
	pipelines := new(pipeline.Service)
	shards, err := replica.Start(replica.Config{
		Ingest: func(index string, item replica.Item) ([]byte, error) {
			return ingestUpdate(pipelines, c.State(), index, item)
		},
		Dir: filepath.Join(config.DataDir, "indices"), Disk: config.Disk, Cluster: c, Logger: config.Logger,
		Snapshots: snapshots.Image,
	})
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	n := &Node{
		config: config, started: time.Now(), cluster: c, shards: shards, snapshots: snapshots, pipelines: pipelines,
		ids: snowflake.New(time.Now),
	}
	if password := config.Security.AdminPassword; password != "" {
		n.login = access.NewLogin(n, password)
	}
	n.limiter = ratelimit.New(time.Now)
	n.searcher = searching.New(c, shards, n.lookUp, n.admitPage)
	n.tasks = tasks.New(c, &taskArchive{node: n}, config.Logger)
	n.waits, n.endWaits = context.WithCancel(context.Background())
	n.rebuilds = rebuild.New(c, shards, n.searcher.HeldIndices, config.DataDir, config.Logger)
	n.handleMembers()
	snapshots.Start(shards)
	stopDuties, stopLimits := n.startDuties(), n.startLimits()
	n.close = sync.OnceValue(func() error {
		n.EndWaits()
		stopDuties()
		stopLimits()
		snapshots.Close()
		n.tasks.Close()
		ctx, cancel := context.WithTimeout(context.Background(), DefaultTimeout)
		defer cancel()
		c.Leave(ctx)
		n.searcher.Close()
		return errors.Join(shards.Close(), c.Close())
	})
	return n, nil
}

// Close tells the master that the node is leaving, flushes its shards and unlocks the data folder.
func (n *Node) Close() error { return n.close() }

// Self returns this node's id, name and addresses.
func (n *Node) Self() state.Node { return n.cluster.Self() }

// ClusterName returns the name that this node shows for its cluster.
func (n *Node) ClusterName() string { return n.config.ClusterName }

// Logger returns the node's log.
func (n *Node) Logger() *slog.Logger { return n.config.Logger }

// State returns the cluster state as this node knows it. Its Version is 0 until the node has joined.
func (n *Node) State() *state.State { return n.cluster.State() }

// Joined returns the state once the node has one. Before that, it cannot tell whether an index exists.
func (n *Node) Joined(ctx context.Context) (*state.State, error) {
	if s := n.cluster.State(); s.Version > 0 {
		return s, nil
	}
	s, ok := n.wait(ctx, DefaultTimeout, func(s *state.State) bool { return s.Version > 0 })
	if !ok {
		return nil, apierr.New(http.StatusServiceUnavailable, "cluster_block_exception",
			"blocked by: [SERVICE_UNAVAILABLE/1/state not recovered / initialized]; this node has not joined a cluster yet")
	}
	return s, nil
}

// wait returns the first state that is good, or else the latest and false.
func (n *Node) wait(ctx context.Context, timeout time.Duration, good func(*state.State) bool) (*state.State, bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	s, err := n.cluster.Wait(ctx, good)
	return s, err == nil
}

// concurrently calls do for each task, and fail for those that return an error or panic.
func concurrently[T any](n *Node, tasks []T, do func(T) error, fail func(T, error)) {
	run := func(task T) {
		defer func() {
			if cause := recover(); cause != nil {
				n.Logger().Error("a task panicked", "cause", cause, "stack", string(debug.Stack()))
				fail(task, fmt.Errorf("internal error, logged on the node: %v", cause))
			}
		}()
		if err := do(task); err != nil {
			fail(task, err)
		}
	}
	var wg sync.WaitGroup
	for i, task := range tasks {
		if i == len(tasks)-1 {
			run(task)
		} else {
			wg.Go(func() { run(task) })
		}
	}
	wg.Wait()
}
